"""Obtains the programs that `make run`, `make test` and `make test-all` need.

    python scripts/install_tools.py run|test|test-all

They go into .tools. Only the tests' system packages are installed outside it. This uses only the
standard library, so that it can run while pip is still installing.
"""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import tool_sources as sources

PROJECT = Path(__file__).resolve().parents[1]


class Pair(NamedTuple):
    """Versions of Prometheus and Alertmanager, and the Debian suite that has such versions."""

    suite: str
    versions: dict[str, str]


# Sid moves on, so it may give later versions than these.
CURRENT = Pair("sid", {"prometheus": "3.5.3", "alertmanager": "0.33.1"})
OLDEST = Pair("bookworm", {"prometheus": "2.42.0", "alertmanager": "0.25.1"})
GITEA_VERSION = "1.25.5"
# Each program that the tests run, and its Debian package.
SYSTEM_PACKAGES = {
    "chromedriver": "chromium-driver",
    "chromium": "chromium",
    "git-lfs": "git-lfs",
    "node": "nodejs",
    "npm": "npm",
    "ps": "procps",
    "fish": "fish",
    "zsh": "zsh",
}
SLOW_SYSTEM_PACKAGES = {"firefox": "firefox-esr"}
if sys.platform == "linux":
    SYSTEM_PACKAGES["systemd-analyze"] = "systemd"
    SLOW_SYSTEM_PACKAGES |= {"ip": "iproute2", "unshare": "util-linux"}
_OTHER_NAMES = {
    "alertmanager": ["prometheus-alertmanager"],
    "chromium": ["chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr"],
}


def find(program: str, tools: Path) -> str | None:
    path = os.pathsep.join([str(tools / "bin"), os.environ.get("PATH", "")])
    names = [program, *_OTHER_NAMES.get(program, [])]
    return next(filter(None, (shutil.which(name, path=path) for name in names)), None)


def is_at_least(version: str, *command: str | Path) -> bool:
    """Whether `command` runs, and prints a major and minor version no lower than `version`'s."""

    def numbers(text: str) -> list[int]:
        found = re.search(r"(\d+)\.(\d+)", text)
        return [int(each) for each in found.groups()] if found else []

    try:
        return numbers(sources.call(*command)) >= numbers(version)
    except OSError:
        return False


def has_compose(tools: Path) -> bool:
    """Debian 12's docker-compose is version 1, which cannot read compose.yaml."""
    for command in ([tools / "bin/docker-compose"], ["docker", "compose"], ["docker-compose"]):
        with suppress(OSError):
            if not sources.call(*command, "version", "--short").startswith("1."):
                return True
    return False


def obtain(what: str, *ways: Callable[[], object]) -> bool:
    """Try each way in turn. When all fail, say why each did."""
    print(f"Obtaining {what} ...\n", end="", flush=True)  # One write: other threads print too.
    causes = []
    for way in ways:
        try:
            way()
            return True
        except sources.FAILURES as error:
            causes.append(str(error))
    print(f"Could not obtain {what}: {'; '.join(causes)}", file=sys.stderr)
    return False


def obtain_from_pair(project: str, pair: Pair, tools: Path) -> bool:
    return obtain(
        project,
        partial(sources.from_debian, project, pair.suite, tools),
        partial(sources.from_prometheus_release, project, pair.versions[project], tools),
    )


def obtain_system_packages(packages: dict[str, str], tools: Path) -> Iterator[bool]:
    if missing := [name for program, name in packages.items() if not find(program, tools)]:
        yield obtain(" ".join(missing), partial(sources.from_system, missing))


def obtain_npm_packages(source: str, folder: Path, *options: str) -> Iterator[bool]:
    if not sources.has_npm_packages(PROJECT / source, folder):
        install = partial(sources.from_npm, PROJECT / source, folder, *options)
        yield obtain(f"the packages of {source}/package.json", install)


def obtain_current_pair(tools: Path) -> Iterator[bool]:
    for project, programs in sources.PROGRAMS.items():
        version = CURRENT.versions[project]
        if not all(
            is_at_least(version, find(each, tools) or each, "--version") for each in programs
        ):
            yield obtain_from_pair(project, CURRENT, tools)


def obtain_compose_and_gitea(tools: Path) -> Iterator[bool]:
    if not has_compose(tools):
        yield obtain("docker-compose", partial(sources.from_conda_forge, "docker-compose", tools))
    if not find("gitea", tools):
        yield obtain(
            "gitea",
            partial(sources.from_conda_forge, "gitea", tools, "--no-deps"),
            partial(sources.from_gitea_release, GITEA_VERSION, tools),
        )


def for_run(tools: Path) -> Iterator[bool]:
    for project in sources.PROGRAMS:
        if not find(project, tools):
            obtain_from_pair(project, CURRENT, tools)
    yield True  # `landwatch up` runs the exporter without them, and says what that means.


def for_test(tools: Path) -> Iterator[bool]:
    """Each source is asked at the same time as the others, since much of the time is waiting."""
    system = obtain_system_packages(SYSTEM_PACKAGES, tools)
    npm = [
        obtain_npm_packages("tests/grafana", tools / "grafana", "--ignore-scripts"),
        obtain_npm_packages("tests/forges", tools / "forge-schemas", "--ignore-scripts"),
    ]
    jobs = [system, *npm] if find("npm", tools) else [chain(system, *npm)]
    jobs += [obtain_current_pair(tools), obtain_compose_and_gitea(tools)]
    with ThreadPoolExecutor(len(jobs)) as threads:
        yield from chain.from_iterable(threads.map(list, jobs))


def for_test_all(tools: Path) -> Iterator[bool]:
    yield from for_test(tools)
    for project, programs in sources.PROGRAMS.items():
        if not all((tools / "oldest/bin" / each).exists() for each in programs):
            yield obtain_from_pair(project, OLDEST, tools / "oldest")
    if not os.environ.get("GIT_CURRENT") and not (tools / "git/bin/git").exists():
        yield obtain("git", partial(sources.conda_environment, "git", tools))
    yield from obtain_system_packages(SLOW_SYSTEM_PACKAGES, tools)
    if not find("geckodriver", tools):
        yield obtain("geckodriver", partial(sources.from_conda_forge, "geckodriver", tools))
    yield from obtain_npm_packages("scripts/agents", tools / "agents")


PURPOSES = {"run": for_run, "test": for_test, "test-all": for_test_all}

if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in PURPOSES:
        sys.exit(__doc__)
    outcomes = list(PURPOSES[sys.argv[1]](PROJECT / ".tools"))
    sys.exit(not all(outcomes))
