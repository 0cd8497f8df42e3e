"""What worktrees take up on disk, and which of them a scan found clean and landed."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from landwatch.git.runner import Git
from landwatch.git.target import Target
from landwatch.git.worktrees.listing import list_worktrees
from landwatch.git.worktrees.usage import disk_use
from landwatch.harnesses.processes import is_abandoned
from landwatch.model.catalog import CHECKS
from landwatch.model.facts import Fate, GitFacts, Worktree
from landwatch.model.report import WorktreeUsage
from landwatch.model.text import to_os
from landwatch.model.times import HOUR
from landwatch.system.deadline import Deadline

MEASURE_EVERY = HOUR


def list_usage(facts: GitFacts, now: float) -> tuple[WorktreeUsage, ...]:
    """Every linked worktree that can be read, not yet measured."""
    holding_others = {os.path.dirname(worktree.path) for worktree in facts.worktrees}
    holding_others |= {os.fspath(up) for folder in holding_others for up in Path(folder).parents}
    usages = []
    for worktree in facts.worktrees:
        if worktree.is_main or worktree.broken:
            continue
        free = worktree.path not in holding_others and _is_reclaimable(worktree, facts, now)
        usages.append(
            WorktreeUsage(
                path=worktree.path, branch=worktree.branch, head=worktree.head, reclaimable=free
            )
        )
    return tuple(usages)


def with_measures(
    usages: Iterable[WorktreeUsage], measured: Iterable[WorktreeUsage]
) -> tuple[WorktreeUsage, ...]:
    known = {each.path: each for each in measured}
    return tuple(
        replace(usage, size=last.size, size_capped=last.size_capped, measured_at=last.measured_at)
        if (last := known.get(usage.path))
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
    listed = {os.fspath(each.folder) for each in list_worktrees(git, target.location)}
    measured = []
    for usage in (usage for usage in usages if to_os(usage.path) in listed):
        size, capped = disk_use(to_os(usage.path), listed, deadline)
        measured.append(replace(usage, size=size, size_capped=capped, measured_at=now))
    return measured


def is_in_use(worktree: Worktree) -> bool:
    """Whether anything but unlanded commits speaks against removing it."""
    is_locked = worktree.lock_reason is not None and not is_abandoned(worktree.lock_reason)
    busy = worktree.edits or worktree.operation or is_locked
    # A submodule may hold commits that are nowhere else, and git refuses to remove it.
    return bool(busy or worktree.broken or worktree.has_submodules)


def _is_reclaimable(worktree: Worktree, facts: GitFacts, now: float) -> bool:
    tip = worktree.detached or facts.branches.get(worktree.branch or "")
    if not tip or tip.commit != worktree.head or tip.landing.fate != Fate.LANDED:
        return False
    # A new worktree is clean and level with trunk only because its agent has yet to start.
    is_old = now - worktree.created_at > CHECKS["empty_worktree"].limit
    return (worktree.has_committed or is_old) and not is_in_use(worktree)
