# make run REPO=/path/to/repo   watch a repository (ARGS="--fetch" adds flags of `landwatch up`)
# make test                     lint, types, rule tests and pytest
# make test-all                 `make test` and the three parts below
# make test-slow                the tests marked slow
# make test-oldest              the oldest Prometheus, Alertmanager and Python packages allowed
# make test-current-git         tests/git on a current git (GIT_CURRENT names one of your own)
# make bench                    the benchmarks

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
LOWEST := .venv/lowest
TOOLS := $(CURDIR)/.tools
# Python compiles what it imports, which is a small part of what pip would compile.
PIP_INSTALL := pip install --quiet --disable-pip-version-check --no-compile
# More workers than cores, because many tests wait for a server. ARGS adds pytest's own flags.
PYTEST := -m pytest -n 6 --dist worksteal $(ARGS)
# The tests use the versions in .tools, whatever else is installed.
CURRENT := PATH="$(TOOLS)/bin:$$PATH"
OLDEST := PATH="$(TOOLS)/oldest/bin:$(TOOLS)/bin:$$PATH"

# Through the environment and unexpanded, so that no character of a path means anything.
unexport REPO
export WATCHED_REPO := $(value REPO)
# The tests start landwatch hundreds of times, and each start would compile it again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help run test test-all lint test-rules test-python test-slow test-oldest test-current-git \
	tools all-tools bench python

help:
	@sed -n 's/^# make/make/p' Makefile

run: .venv/installed
	@$(BIN)/python scripts/install_tools.py run
	@case "$$WATCHED_REPO" in "~/"*) WATCHED_REPO="$$HOME/$${WATCHED_REPO#"~/"}";; esac; \
	PATH="$$PATH:$(TOOLS)/bin" exec $(BIN)/landwatch up $(ARGS) -- $${WATCHED_REPO:+"$$WATCHED_REPO"}

# In parallel, so that pip and the other downloads overlap, and then the three kinds of check.
test:
	@$(MAKE) --no-print-directory -j3 lint test-rules test-python

test-all: all-tools
	@$(MAKE) --no-print-directory --keep-going test test-slow test-oldest test-current-git

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test-rules: tools
	$(CURRENT) promtool check config rules/prometheus.yml
	$(CURRENT) promtool test rules rules/tests/*.yml

test-python: tools .venv/installed-dev
	$(CURRENT) $(BIN)/python $(PYTEST) -m "not slow"

test-slow: all-tools
	$(CURRENT) $(BIN)/python $(PYTEST) -m slow

# tests/git is left out: it depends on git, and on none of these versions.
test-oldest: all-tools $(LOWEST)/installed
	$(OLDEST) promtool check config rules/prometheus.yml
	$(OLDEST) promtool test rules rules/tests/*.yml
	$(OLDEST) $(LOWEST)/bin/python $(PYTEST) -m "not slow" --ignore tests/git

test-current-git: all-tools
	@git="$${GIT_CURRENT:-$(TOOLS)/git/bin/git}"; [ -d "$$git" ] && git="$$git/git"; \
	"$$git" version && PATH="$$(cd "$$(dirname "$$git")" && pwd):$(TOOLS)/bin:$$PATH" \
		$(BIN)/python $(PYTEST) -m "not slow" tests/git

tools: | python
	@$(PYTHON) scripts/install_tools.py test

all-tools: .venv/installed-dev
	@$(BIN)/python scripts/install_tools.py test-all

bench: tools .venv/installed-dev
	PATH="$$PATH:$(TOOLS)/bin" $(BIN)/python bench/run.py $(ARGS)

python:
	@[ -n "$(PYTHON)" ] || { echo "landwatch needs Python 3.11 or later: install it, or set PYTHON" >&2; exit 2; }

$(BIN)/pip:
	@$(MAKE) --no-print-directory python
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/$(PIP_INSTALL) -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/$(PIP_INSTALL) -c constraints.txt -e '.[dev]'
	@touch $@ .venv/installed

$(LOWEST)/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m venv $(LOWEST)
	$(BIN)/python scripts/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/$(PIP_INSTALL) -c $(LOWEST)/constraints.txt -e '.[dev]'
	@touch $@
