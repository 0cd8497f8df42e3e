"""Settings once they have been read and checked."""

import glob
import os
import re
from datetime import time
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from msgspec import Struct, field
from msgspec.structs import asdict, replace

from landwatch.config.forges import HOSTED_FORGES, ForgeSettings, Project, find_project
from landwatch.model.agent_marks import AgentMarks
from landwatch.model.catalog import CHECKS
from landwatch.model.times import HOUR, MINUTE

DEFAULT_LISTEN_ADDRESS = "127.0.0.1:10418"

# Only names that are wholly a version. A bare number is more often that of a ticket.
_USUAL_RELEASE_BRANCH = re.compile(
    r"(v|releases?[-/_]?v?|(?=\d+\.))\d+(\.(\d+|x))*|gh-pages", re.IGNORECASE | re.ASCII
)


class Budgets(Struct, frozen=True, kw_only=True):
    """The most that one task may take. Unset means no budget."""

    deadline: float | None = None
    attempts: int | None = None
    files: int | None = None
    tokens: int | None = None
    cost: float | None = None


class Job(Struct, frozen=True, kw_only=True):
    """How often a recurring job must succeed, and the paths that it must change in trunk."""

    every: float
    grace: float = HOUR
    lands: tuple[str, ...] = ()


def _default_limits() -> dict[str, float | None]:
    return {name: check.limit for name, check in CHECKS.items()}


class RepoSettings(Struct, frozen=True, kw_only=True):
    """One entry under `repos`, with the file's top-level settings filled in."""

    path: str | None = None
    """Absolute; may be a glob."""
    url: str | None = None
    name: str | None = None
    trunk: str | None = None
    fetch: bool = False
    fetch_timeout: float = MINUTE
    timeout: float = 2 * MINUTE
    file_events: bool = True
    ignore_branches: tuple[str, ...] = ()
    release_branches: tuple[str, ...] | None = None
    """Globs; unset for the usual names."""
    ignore_paths: tuple[str, ...] = ()
    limits: dict[str, float | None] = field(default_factory=_default_limits)
    """For every check; None when it is switched off."""
    labels: dict[str, str] = {}
    branch_labels: dict[str, dict[str, str]] = {}
    pile_up: int | None = 3
    escalate_after: float | None = 4 * HOUR
    require_task: bool = False
    budgets: Budgets = Budgets()
    jobs: dict[str, Job] = {}
    agents: dict[str, AgentMarks] = {}
    forges: tuple[ForgeSettings, ...] = ()
    forge: bool | None = None
    """False reads no forge, and true reads the hosted ones too."""
    pull_requests: str = "agents"

    @property
    def checks(self) -> tuple[str, ...]:
        """The checks that run."""
        return tuple(
            name
            for name in CHECKS
            if self.limits[name] is not None and (name != "unclaimed_work" or self.require_task)
        )

    def project_at(self, remote_url: str) -> Project | None:
        """The project to read for this remote, if it is on a forge that is in use."""
        forges = self.forges + (HOSTED_FORGES if self.forge else ())
        return None if self.forge is False else find_project(remote_url, forges)

    def ignores_branch(self, branch: str) -> bool:
        return any(fnmatchcase(branch, pattern) for pattern in self.ignore_branches)

    def is_release_branch(self, branch: str) -> bool:
        if self.release_branches is None:
            return bool(_USUAL_RELEASE_BRANCH.fullmatch(branch))
        return any(fnmatchcase(branch, pattern) for pattern in self.release_branches)

    def watches_branch(self, branch: str) -> bool:
        """Whether the branch holds work that is meant to land."""
        return not self.ignores_branch(branch) and not self.is_release_branch(branch)

    def labels_for(self, branch: str | None) -> dict[str, str]:
        labels = self.labels
        for pattern, more in self.branch_labels.items():
            if branch is not None and fnmatchcase(branch, pattern):
                labels = labels | more
        return labels


class Config(Struct, frozen=True, kw_only=True):
    """Every setting, with flags and variables laid over the file."""

    state_dir: Path
    file: Path | None = None
    interval: float = MINUTE
    defaults: RepoSettings = field(default_factory=RepoSettings)
    """For a repository that no entry names."""
    repos: tuple[RepoSettings, ...] = ()
    firstmate: tuple[Path, ...] = ()
    digest_at: time | None = None
    """The local time of day at which the digest is sent, if at all."""
    only: tuple[str, ...] = ()
    """Repositories named on the command line: when there are any, just these are scanned."""


def is_glob(path: str) -> bool:
    """A folder that is really named `app[1]` is not one."""
    return glob.escape(path) != path and not os.path.lexists(path)


def layered(base: RepoSettings, fields: dict[str, Any]) -> RepoSettings:
    """Lay settings over others: mappings merge, most lists add up, and the rest replace."""
    merged = dict(fields)
    for name, value in fields.items():
        below = getattr(base, name)
        if isinstance(below, Budgets):
            merged[name] = Budgets(**asdict(below) | value)
        elif isinstance(below, dict):
            merged[name] = below | value
        elif isinstance(below, tuple) and name != "release_branches":
            merged[name] = below + value
    return replace(base, **merged)
