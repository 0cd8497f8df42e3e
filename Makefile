# make run REPO=/path/to/repo   watch a repository (ARGS="--fetch" adds flags of `landwatch up`)
# make test                     lint, types, rule tests and pytest
# make bench                    the benchmarks

PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
BIN := .venv/bin
export PATH := $(PATH):$(CURDIR)/.tools/bin

# Through the environment and unexpanded, so that no character of a path means anything.
unexport REPO
export WATCHED_REPO := $(value REPO)

.PHONY: help run test lint test-rules test-python test-current-git tools bench

help:
	@sed -n 's/^# make/make/p' Makefile

run: .venv/installed
	@$(BIN)/python scripts/install_tools.py run
	@case "$$WATCHED_REPO" in "~/"*) WATCHED_REPO="$$HOME/$${WATCHED_REPO#"~/"}";; esac; \
	exec $(BIN)/landwatch up $(ARGS) -- $${WATCHED_REPO:+"$$WATCHED_REPO"}

test: lint test-rules test-python test-current-git

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Through env, because older makes search their own PATH for a plain command.
test-rules: tools
	env promtool check config rules/prometheus.yml
	env promtool test rules rules/tests/*.yml

test-python: tools
	$(BIN)/pytest -n 6

# GIT_CURRENT names a git program or its folder. Without it, conda-forge's is used if it was had.
test-current-git: tools
	@git="$${GIT_CURRENT:-$$PWD/.tools/git/bin/git}"; [ -d "$$git" ] && git="$$git/git"; \
	if [ -x "$$git" ]; then \
		"$$git" version && PATH="$$(cd "$$(dirname "$$git")" && pwd):$$PATH" $(BIN)/pytest -n 6 tests/git; \
	elif [ -n "$$GIT_CURRENT" ]; then \
		echo "GIT_CURRENT: $$git is not a program" >&2; exit 2; \
	else \
		echo "NOT RUN: tests/git on a current git. Set GIT_CURRENT, or install micromamba."; \
	fi

tools: .venv/installed-dev
	@$(BIN)/python scripts/install_tools.py test

bench: .venv/installed-dev
	$(BIN)/python bench/run.py $(ARGS)

$(BIN)/pip:
	@[ -n "$(PYTHON)" ] || { echo "landwatch needs Python 3.11 or later: install it, or set PYTHON" >&2; exit 2; }
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ .venv/installed
