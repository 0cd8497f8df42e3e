"""Checks on the state of worktrees themselves."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.checks.work import edits_of
from landwatch.model.facts import Operation, Worktree
from landwatch.model.memory import SeenWorktree
from landwatch.model.report import Finding


def check_worktrees(context: Context) -> Iterator[Finding]:
    for worktree in context.facts.worktrees:
        if worktree.in_progress:
            continue
        if worktree.broken:
            yield _broken(context, worktree)
        elif worktree.operation:
            yield _stuck(context, worktree, worktree.operation)
        elif worktree.branch in context.facts.branches and not _worked_in(context, worktree):
            created_at = worktree.created_at
            yield context.finding(
                "empty_worktree",
                worktree.path,
                since=context.clock(f"created {worktree.path}", str(created_at), created_at),
                fingerprint=worktree.branch or "",
                detail=f"no commit or edit on {worktree.branch}",
                branch=worktree.branch,
                worktree=worktree.path,
            )


def remember_worktrees(context: Context, late: Collection[str]) -> dict[str, SeenWorktree]:
    """`late` has the worktrees whose edits are late."""
    remembered = {}
    for worktree in context.facts.worktrees:
        seen = context.memory.worktrees.get(worktree.path)
        if not seen or not worktree.broken:
            worked_in = _worked_in(context, worktree)
            seen = SeenWorktree(worktree.branch, worked_in, worktree.edits, worktree.files)
        elif worktree.edits_were_committed:
            seen = replace(seen, edits=None, files=None)
        remembered[worktree.path] = replace(
            seen,
            late=worktree.path in late,
            broken=bool(worktree.broken),
            in_progress=worktree.in_progress,
        )
    return remembered


def _worked_in(context: Context, worktree: Worktree) -> bool:
    seen = context.memory.worktrees.get(worktree.path)
    tip = context.facts.branches.get(worktree.branch or "")
    return bool(
        worktree.is_main
        or worktree.edits
        or worktree.has_committed
        or (tip and tip.landing.pending)
        or any(f"n {worktree.branch}: " in stash.message for stash in context.facts.stashes)
        or (seen and seen.worked_in and seen.branch == worktree.branch)
    )


def _broken(context: Context, worktree: Worktree) -> Finding:
    edits = edits_of(context, worktree)
    tip = worktree.detached or context.facts.branches.get(worktree.branch or "")
    commits = tip.landing.fingerprint if tip else ""
    return context.finding(
        "broken_worktree",
        worktree.path,
        since=context.clock(f"broken {worktree.path}", ""),
        detail=worktree.broken or "",
        # What it held, so that it stays quiet if that was closed.
        fingerprint=edits.fingerprint if edits else commits or worktree.branch or "",
        branch=worktree.branch if worktree.branch in context.facts.branches else None,
        worktree=worktree.path,
    )


def _stuck(context: Context, worktree: Worktree, operation: Operation) -> Finding:
    mark = f"{operation.name} {operation.last_step_at}"
    is_lock = operation.name == "index.lock"
    return context.finding(
        "stuck_operation",
        worktree.path,
        since=context.clock(f"operation {worktree.path}", mark, operation.last_step_at),
        detail="index.lock was left behind" if is_lock else f"{operation.name} in progress",
        command="" if is_lock else context.git("status", at=worktree.path),
        fingerprint=mark,
        branch=worktree.branch if worktree.branch in context.facts.branches else None,
        worktree=worktree.path,
    )
