"""Looks at a worktree again at the moment it is offered for removal.

`git worktree remove` deletes ignored files without a word, and an agent may have come back since
the last scan. So no report is stored with a removal command: only this module writes one.
"""

import contextlib
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from landwatch.git.refs import read_config
from landwatch.git.runner import Git, GitError
from landwatch.git.target import Target
from landwatch.git.worktrees.inspection import Inspector
from landwatch.git.worktrees.shadow import CacheError
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport, Report, WorktreeUsage
from landwatch.model.text import shell_command
from landwatch.scanner.disk import is_in_use
from landwatch.system.deadline import Deadline
from landwatch.system.files import temporary_folder

_MAX_LISTED = 200

Candidate = tuple[RepoReport, WorktreeUsage]


def candidates(report: Report) -> list[Candidate]:
    """The measured worktrees that the latest scan found clean and landed, largest first."""
    found = [
        (repo, usage)
        for repo in report.repos
        for usage in repo.worktrees
        if repo.ok and usage.reclaimable and usage.size is not None
    ]
    return sorted(found, key=lambda candidate: -(candidate[1].size or 0))


def check_removals(
    report: Report, chosen: Sequence[Candidate], targets: Mapping[str, Target], seconds: float
) -> Report:
    """Give a command, and their ignored files, to the chosen worktrees that can still be removed.

    One that has changed is no longer `reclaimable`. One that was not reached in time has no
    command. `targets` are by repository path.
    """
    by_repo: dict[str, list[WorktreeUsage]] = {}
    for repo, usage in chosen:
        by_repo.setdefault(repo.path, []).append(usage)
    deadline = Deadline(seconds)
    checked: dict[str, WorktreeUsage] = {}

    def check_all() -> None:
        for path in (path for path in by_repo if path in targets):
            with contextlib.suppress(LandwatchError, OSError, CacheError):
                for usage in _check(targets[path], by_repo[path], deadline):
                    checked[usage.path] = usage

    # On a thread, since no deadline interrupts a system call on a dead disk.
    thread = threading.Thread(target=check_all, daemon=True)
    thread.start()
    try:
        thread.join(seconds)
    finally:
        deadline.cancel()

    def with_checks(repo: RepoReport) -> RepoReport:
        # A report that was stored by release 0.1.0 has commands in it.
        usages = (checked.get(u.path) or replace(u, command="", ignored=()) for u in repo.worktrees)
        return replace(repo, worktrees=tuple(usages))

    return replace(report, repos=tuple(map(with_checks, report.repos)))


def _check(
    target: Target, usages: Iterable[WorktreeUsage], deadline: Deadline
) -> Iterator[WorktreeUsage]:
    if not target.location:
        return
    git = Git.inside(target.location.common_dir, deadline)
    with temporary_folder() as folder:
        ignored_paths = target.settings.ignore_paths
        inspector = Inspector(git, target.location, read_config(git), folder, ignored_paths)
        for usage in usages:
            if not _is_unchanged(usage, inspector):
                yield replace(usage, reclaimable=False, command="", ignored=())
                continue
            try:
                ignored = inspector.ignored_files(usage.path)
            except (GitError, OSError):
                continue
            inspector.discard(usage.path)
            if len(ignored) > _MAX_LISTED:
                ignored[_MAX_LISTED:] = [f"… and {len(ignored) - _MAX_LISTED:,} more"]
            is_locked = inspector.by_path[usage.path].lock_reason is not None
            command = " && ".join(
                shell_command("git", "-C", target.path, "worktree", verb, usage.path)
                for verb in (("unlock", "remove") if is_locked else ("remove",))
            )
            yield replace(usage, ignored=tuple(ignored), command=command)


def _is_unchanged(usage: WorktreeUsage, inspector: Inspector) -> bool:
    """Whether it is still clean, and still at the commit that was proved landed."""
    listed = inspector.by_path.get(usage.path)
    if not listed or (listed.head, listed.branch) != (usage.head, usage.branch):
        return False
    if any(path.startswith(usage.path + os.sep) for path in inspector.by_path):
        return False
    worktree = inspector.inspect(listed)
    return worktree is not None and not is_in_use(worktree)
