"""What a harness's own events cannot say of its sessions: who was killed, and who took over."""

import math
from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from landwatch.harnesses.processes import has_died
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import Task, TaskFacts
from landwatch.model.facts import Worktree
from landwatch.tasks.selection import TaskSelection


def with_sessions(
    selection: TaskSelection, worktrees: Iterable[Worktree], ledger: Ledger
) -> list[TaskFacts]:
    """The open tasks, with that added."""
    if not any(each.task.session for each in selection.open):
        return selection.open
    killed = _killed([each.task for each in selection.open], worktrees, ledger)
    tasks = [_as_it_is(each.task, each.task.id in killed) for each in selection.open]
    busy_until = _busy_until([*tasks, *(each.task for each in selection.settled)])
    return [
        replace(
            facts,
            task=task,
            delegated_until=max(busy_until[key] for key in (task.id, task.branch, task.worktree)),
        )
        if task.is_session
        else replace(facts, task=task)
        for facts, task in zip(selection.open, tasks, strict=True)
    ]


def _killed(tasks: list[Task], worktrees: Iterable[Worktree], ledger: Ledger) -> set[str]:
    locks = {worktree.path: worktree.lock_reason for worktree in worktrees}
    dead = {
        task.id: task.updated_at
        for task in tasks
        if task.session
        and task.claim == "running"
        and has_died(task.process or "", locks.get(task.worktree or ""))
    }
    if dead:
        ledger.refresh()  # One may have ended properly since the ledger was read.
    return {
        name
        for name, heard_at in dead.items()
        if (task := ledger.tasks.get(name)) and task.updated_at == heard_at
    }


def _as_it_is(task: Task, was_killed: bool) -> Task:
    if was_killed:
        task = replace(task, claim="failed", note=f"{task.note} was killed: its process is gone")
    # Starting another session in its worktree is how a dead one is dealt with.
    was_followed = task.superseded or (was_killed and task.joined_at)
    if task.is_session and task.claim == "failed" and was_followed:
        return replace(task, claim="done", stopped=True)
    return task


def _busy_until(tasks: list[Task]) -> dict[str | None, float]:
    """By session, for its subagents; and by branch and worktree, for tasks declared there."""
    until: dict[str | None, float] = defaultdict(float)
    for task in (task for task in tasks if not task.is_session):
        ended_at = task.claimed_at if task.claim in ("done", "failed") else math.inf
        for key in filter(None, [task.session] if task.session else [task.branch, task.worktree]):
            until[key] = max(until[key], ended_at)
    return until
