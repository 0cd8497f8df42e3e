"""A FirstMate task as ledger events, which exist in memory only."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from landwatch.harnesses.checkouts import checkout_at
from landwatch.harnesses.firstmate.home import Home, Worker
from landwatch.harnesses.firstmate.status import StatusLine
from landwatch.ledger.events import Event
from landwatch.model.text import counted, to_os, to_text

_NO_COMMIT = "0" * 40


def task_events(home: Home, worker: Worker, name: str) -> list[Event]:
    """Its dispatch, and what it takes to reach the state that it is in now."""
    steps = list(_steps(worker))
    dispatched_at = min([worker.spawned_at or worker.written_at, *(at for _, at, _ in steps)])
    if worker.kind == "scout" and any(verb == "done" for verb, _, _ in steps):
        # The report is this task's alone, even if a relaunch makes it look older than the task.
        with contextlib.suppress(OSError):
            dispatched_at = min(dispatched_at, _report(home, worker).stat().st_mtime)

    def event(verb: str, at: float, **fields: Any) -> Event:
        return Event(v=1, id=f"{name}:{verb}", time=at, type=f"task.{verb}", task=name, **fields)

    return [
        event("started", dispatched_at, note=f"FirstMate {worker.kind}", **_place(home, worker)),
        *(event(verb, at, note=note) for verb, at, note in steps),
    ]


def _steps(worker: Worker) -> Iterator[tuple[str, float, str]]:
    def time(line: StatusLine) -> float:
        return line.at or worker.reported_at

    latest, decisions = worker.status.latest, worker.status.decisions
    if decisions:
        oldest, others = decisions[0], len(decisions) - 1
        more = f" (and {counted(others, 'more open decision')})" if others else ""
        yield "blocked", time(oldest), oldest.note + more
    elif latest is None or worker.kind == "secondmate":
        return
    elif worker.is_paused:
        yield "paused", time(latest), latest.note
    elif latest.verb == "failed" and time(latest) < (worker.spawned_at or 0):
        return  # it has been launched again since
    elif latest.verb in ("done", "failed"):
        yield latest.verb, time(latest), latest.note
    else:
        if resumed := worker.status.resumed:  # time spent waiting is not silence
            yield "paused", time(resumed), ""
            yield "resumed", time(resumed), ""
        yield "progress", time(latest), latest.note


def _report(home: Home, worker: Worker) -> Path:
    return home.path / "data" / to_os(worker.id) / "report.md"


def _place(home: Home, worker: Worker) -> dict[str, Any]:
    if worker.kind == "secondmate":
        return {"standing": True}
    worktree = worker.worktree and to_text(worker.worktree)
    if worker.kind == "scout":
        return {"expect_file": to_text(_report(home, worker)), "worktree": worktree}
    usual = f"fm/{worker.id}"
    checkout = worker.worktree and checkout_at(worker.worktree)
    current = to_text(checkout.branch or "") if checkout and checkout.is_linked else ""
    if current != usual and any(_has_slot(other, worker, current) for other in home.workers):
        current, worktree = "", None
    named = to_text(worker.branch or "")
    branch = named or current or usual
    # A branch made for the task holds only its work, even from before a relaunch.
    base = _NO_COMMIT if branch in (named, usual) else None
    return {"branch": branch, "worktree": worktree, "base": base}


def _has_slot(other: Worker, worker: Worker, branch: str) -> bool:
    """Whether the worker's slot in the pool, now on that branch, has gone to the other task."""
    is_later = (other.spawned_at or 0) > (worker.spawned_at or 0)
    return branch == f"fm/{other.id}" or (is_later and other.worktree == worker.worktree)
