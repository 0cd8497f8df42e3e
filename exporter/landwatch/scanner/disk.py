"""Which worktrees could be removed, and what they all take up on disk."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from landwatch.git.refs import read_config
from landwatch.git.runner import Git, GitError
from landwatch.git.target import Target
from landwatch.git.worktrees.inspection import Inspector
from landwatch.git.worktrees.usage import disk_use
from landwatch.model.catalog import CHECKS
from landwatch.model.facts import Fate, GitFacts, Worktree
from landwatch.model.report import WorktreeUsage
from landwatch.model.text import shell_command, to_os
from landwatch.model.times import HOUR
from landwatch.system.deadline import Deadline
from landwatch.system.files import temporary_folder

MEASURE_EVERY = HOUR
_MAX_LISTED = 200


def list_usage(facts: GitFacts, now: float) -> tuple[WorktreeUsage, ...]:
    """Every linked worktree that can be read, not yet measured."""
    holding_others = {os.path.dirname(worktree.path) for worktree in facts.worktrees}
    holding_others |= {os.fspath(up) for folder in holding_others for up in Path(folder).parents}
    usages = []
    for worktree in facts.worktrees:
        if worktree.is_main or worktree.broken:
            continue
        free = worktree.path not in holding_others and _is_reclaimable(worktree, facts, now)
        words = ("git", "-C", facts.path, "worktree", "remove", worktree.path)
        command = shell_command(*words) if free else ""
        usages.append(
            WorktreeUsage(
                path=worktree.path, branch=worktree.branch, reclaimable=free, command=command
            )
        )
    return tuple(usages)


def with_measures(
    usages: Iterable[WorktreeUsage], measured: Iterable[WorktreeUsage]
) -> tuple[WorktreeUsage, ...]:
    """A worktree that has only now become reclaimable waits for its ignored files to be listed."""
    known = {each.path: each for each in measured}
    return tuple(
        replace(
            usage,
            size=last.size,
            size_capped=last.size_capped,
            ignored=last.ignored if usage.reclaimable else (),
            measured_at=last.measured_at,
        )
        if (last := known.get(usage.path)) and usage.reclaimable <= last.reclaimable
        else usage
        for usage in usages
    )


def is_due(usage: WorktreeUsage, now: float) -> bool:
    return usage.measured_at is None or abs(now - usage.measured_at) >= MEASURE_EVERY


def measure(
    target: Target, usages: Iterable[WorktreeUsage], now: float, deadline: Deadline
) -> list[WorktreeUsage]:
    assert target.location
    git = Git.inside(target.location.common_dir, deadline)
    measured = []
    with temporary_folder() as folder:
        ignored_paths = target.settings.ignore_paths
        inspector = Inspector(git, target.location, read_config(git), folder, ignored_paths)
        apart = {os.fspath(checkout.folder) for checkout in inspector.checkouts}
        for usage in usages:
            if usage.path not in inspector.by_path:
                continue
            try:
                ignored = inspector.ignored_files(usage.path) if usage.reclaimable else []
            except (GitError, OSError):
                continue  # Unmeasured, it is not offered for removal.
            inspector.discard(usage.path)
            if len(ignored) > _MAX_LISTED:
                ignored[_MAX_LISTED:] = [f"… and {len(ignored) - _MAX_LISTED:,} more"]
            size, capped = disk_use(to_os(usage.path), apart, deadline)
            measured.append(
                replace(
                    usage, size=size, size_capped=capped, ignored=tuple(ignored), measured_at=now
                )
            )
    return measured


def _is_reclaimable(worktree: Worktree, facts: GitFacts, now: float) -> bool:
    tip = worktree.detached or facts.branches.get(worktree.branch or "")
    in_use = worktree.edits or worktree.operation or worktree.lock_reason is not None
    # A new worktree is clean and level with trunk only because its agent has yet to start.
    had_its_turn = (
        worktree.has_committed or now - worktree.created_at > CHECKS["empty_worktree"].limit
    )
    # A submodule may hold commits that are nowhere else, and git refuses to remove it.
    in_use = in_use or worktree.has_submodules
    return bool(tip and tip.landing.fate == Fate.LANDED and not in_use and had_its_turn)
