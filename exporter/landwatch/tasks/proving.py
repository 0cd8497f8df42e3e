"""Holds each task's own work against trunk."""

from collections.abc import Collection, Mapping

from msgspec import Struct

from landwatch.git.branches.reach import Reach
from landwatch.git.observer import GitView
from landwatch.model.declared import Task, TaskMemory, Work
from landwatch.model.facts import Fate, Landing, Method
from landwatch.tasks.commits import Commits
from landwatch.tasks.refs import RefState
from landwatch.tasks.tracing import Place, Trace, Tracer


class _TracedTask(Struct, gc=False):
    """A task, and the commits found for it so far."""

    task: Task
    place: Place
    seen: TaskMemory
    trace: Trace | None = None
    successor: str | None = None


class WorkProver:
    """Finds out whether each task's own commit has landed. It is kept between scans."""

    def __init__(self) -> None:
        self._commits = Commits()
        self._pushed: Reach | None = None

    def prove(
        self,
        tasks: Collection[tuple[Task, Place]],
        refs: RefState,
        view: GitView,
        memory: Mapping[str, TaskMemory],
    ) -> dict[str, Work]:
        """A task with no change of its own is left out."""
        self._commits.trim()
        cases = [_TracedTask(task, place, memory[task.id]) for task, place in tasks]
        heads = view.landings({case.place.head for case in cases if case.place.head})
        self._trace(cases, Tracer(view.git, refs, self._commits), heads)
        traced = [(case, case.trace) for case in cases if case.trace]

        commits = {trace.commit for _, trace in traced}
        landings = view.landings(commits.union(filter(None, (case.successor for case in cases))))
        times = self._commits.times(view.git, commits)
        merged = [commit for commit in commits if landings[commit].method == Method.ANCESTOR]
        self._commits.load(view.git, [*merged, *(f"{commit}^" for commit in merged)])

        works = {}
        for case, trace in traced:
            commit, landing = trace.commit, landings[trace.commit]
            if not self._is_own(case, trace, landing, times[commit], view):
                continue
            if landing.pending and case.successor and landings[case.successor].fate != Fate.EMPTY:
                commit, landing = case.successor, landings[case.successor]
            has_no_place = case.task.stopped and landing.pending and not case.place.head
            works[case.task.id] = Work(
                commit=commit,
                landing=landing,
                committed_at=times[trace.commit],
                pushed=landing.pending and commit in self._on_remotes(refs, view),
                more_pending=bool(case.place.head and heads[case.place.head].pending),
                deleted=has_no_place and not self._is_held(commit, view),
            )
        return works

    def _trace(self, cases: list[_TracedTask], tracer: Tracer, heads: dict[str, Landing]) -> None:
        for case in cases:
            if claimed := _claimed(case.task, case.seen):
                case.trace = Trace(claimed)
                case.successor = tracer.successor(claimed, case.task, case.place)
        untraced = [case for case in cases if not case.trace]
        traces = tracer.trace([(case.task, case.place) for case in untraced])
        for case in untraced:
            case.trace = traces.get(case.task.id) or _without_reflog(case, tracer, heads)
            if case.trace and case.task.joined_at:  # The later task may have built on its work.
                case.successor = tracer.successor(case.trace.commit, case.task, case.place)
        for case in cases:
            # What a `done` report names may since have been rebased, and its branch deleted.
            if case.trace and not case.successor and case.seen.report == case.task.report:
                case.successor = case.seen.commit if case.task.commit else None

    def _is_own(
        self, case: _TracedTask, trace: Trace, landing: Landing, committed_at: int, view: GitView
    ) -> bool:
        """It is not if it changes nothing, or if trunk had it before the task began."""
        if landing.pending:
            return True
        commit, origin = trace.commit, case.task.origin
        is_empty = self._commits.same_content(commit, f"{commit}^")
        if landing.fate == Fate.EMPTY or (is_empty and landing.method == Method.ANCESTOR):
            return False
        taken_at = landing.proof_at or committed_at
        if taken_at > origin.time:
            return True
        if origin.trunk:
            return not self._commits.is_reached(view.git, landing.proof or commit, origin.trunk)
        was_own = case.seen.commit == commit and case.seen.started_at == origin.time
        return trace.witnessed or was_own or taken_at == int(origin.time)

    def _is_held(self, commit: str, view: GitView) -> bool:
        lookups = view.lookups
        heads = [*view.snapshot.branches.values(), *(w.head for w in view.facts.worktrees)]
        local = lookups.reach("checked out", list(filter(None, heads)))
        return any(commit in each for each in (local, lookups.pushed, lookups.tagged))

    def _on_remotes(self, refs: RefState, view: GitView) -> Reach:
        known, trunk = self._pushed, view.facts.trunk_tips
        if not known or (known.tips, known.trunk) != (frozenset(refs.pushed.values()), trunk):
            known = self._pushed = Reach(view.repo, refs.pushed.values(), trunk)
        return known


def _claimed(task: Task, seen: TaskMemory) -> str | None:
    """What `done` was about is fixed once known: its branch may go on to other uses."""
    if task.commit and (task.commit != task.origin.base or task.origin.can_adopt):
        return task.commit
    return seen.commit if task.claim == "done" and seen.report == task.report else None


def _without_reflog(case: _TracedTask, tracer: Tracer, heads: dict[str, Landing]) -> Trace | None:
    head, seen = case.place.head, case.seen
    is_new = head and head != seen.commit and heads[head].method != Method.ANCESTOR
    if head and is_new and tracer.is_only_there(case.task, case.place):
        return Trace(head)
    earlier_life = seen.settled and seen.started_at != case.task.origin.time
    return Trace(seen.commit) if seen.commit and not earlier_life else None
