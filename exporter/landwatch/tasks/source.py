"""Gathers what a scan needs to know about tasks, jobs and supervisors."""

import gc
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from landwatch.git.observer import GitView
from landwatch.git.target import Target
from landwatch.harnesses.firstmate import FirstMateView, read_firstmate
from landwatch.jobs.source import JobScanner
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import DeclaredFacts, Task, TaskFacts, TaskMemory
from landwatch.model.memory import Memory
from landwatch.model.text import to_os
from landwatch.tasks.proving import WorkProver
from landwatch.tasks.refs import RefState
from landwatch.tasks.selection import RetiredTasks, select_tasks
from landwatch.tasks.sessions import with_sessions
from landwatch.tasks.tracing import place_of

_MANY_TASKS = 10_000


class DeclaredScanner:
    """Reads one repository's tasks, jobs and supervisors. It is kept between scans."""

    def __init__(self, ledger: Ledger, retired: RetiredTasks) -> None:
        self._ledger = ledger
        self._retired = retired
        self._prover = WorkProver()
        self._jobs = JobScanner(ledger)

    def gather(self, target: Target, view: GitView, memory: Memory, now: float) -> DeclaredFacts:
        homes = FirstMateView()
        if target.location and (target.homes or target.supervised):
            homes = read_firstmate(target.homes, target.supervised, target.location.common_dir)
        selection = select_tasks(self._ledger, homes, memory, self._retired, now)
        position = self._ledger.position
        selected = with_sessions(selection, view.facts.worktrees, self._ledger)
        with _collector_paused(len(selected) > _MANY_TASKS):
            tasks = self._examine(selected, view)
        return DeclaredFacts(
            tasks=tasks,
            settled=tuple(selection.settled),
            forgotten=frozenset(selection.forgotten),
            ledger_position=position if view.inspector else {},
            jobs=self._jobs.gather(target.settings, view),
            supervisors=homes.supervisors,
            scratch_worktrees=homes.scratch_worktrees,
        )

    def _examine(self, selected: list[TaskFacts], view: GitView) -> tuple[TaskFacts, ...]:
        if not selected or not view.inspector:
            return ()
        snapshot = view.snapshot
        trunk = {snapshot.trunk: snapshot.local_trunk} if snapshot.local_trunk else {}
        refs = RefState(
            trunk=snapshot.trunk,
            branches=snapshot.branches | trunk,
            pushed=snapshot.pushed,
            checkouts=view.inspector.by_path,
            reflogs=view.inspector.reflogs,
        )
        taken = {
            each.task.branch for each in selected if each.task.branch and not each.task.is_session
        }
        seen = {each.task.id: each.seen for each in selected}
        tasks = (_on_last_branch(each.task, refs, each.seen) for each in selected)
        placed = [(task, place_of(task, refs, taken)) for task in tasks]
        committing = [(task, place) for task, place in placed if not task.expect_file]
        works = self._prover.prove(committing, refs, view, seen)
        return tuple(
            replace(
                facts,
                task=task,
                branch=place.branch,
                worktree=place.worktree if place.branch or not task.joined_at else None,
                work=works.get(task.id),
                file_written_at=_written_at(task, view.facts.path),
            )
            for facts, (task, place) in zip(selected, placed, strict=True)
        )


@contextmanager
def _collector_paused(wanted: bool) -> Iterator[None]:
    """Each full collection walks the whole ledger, which made a first scan superlinear."""
    if pausing := wanted and gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if pausing:
            gc.enable()


def _on_last_branch(task: Task, refs: RefState, seen: TaskMemory) -> Task:
    """A task that named only a worktree goes on with its branch once that worktree is removed."""
    if task.branch or task.worktree in refs.checkouts:
        return task
    is_its_own = seen.started_at == task.origin.time and seen.branch != refs.trunk
    return replace(task, branch=seen.branch) if is_its_own else task


def _written_at(task: Task, root: str) -> float | None:
    if not task.expect_file:
        return None
    try:
        status = os.stat(os.path.join(to_os(root), to_os(task.expect_file)))
    except (OSError, ValueError):
        return None
    return status.st_mtime if stat.S_ISREG(status.st_mode) and status.st_size else None
