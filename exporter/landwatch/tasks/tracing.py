"""Finds the last commit that each task itself made.

A branch's tip will not do. It may be where the branch was created, somebody else's commit that it
was fast-forwarded to, or what an earlier task left there, and all of those may well be in trunk.
"""

from collections.abc import Collection, Iterator

from msgspec import Struct

from landwatch.git.reflog import Move
from landwatch.git.runner import Git
from landwatch.model.declared import Task
from landwatch.tasks import lineage
from landwatch.tasks.commits import Commits
from landwatch.tasks.lineage import Step
from landwatch.tasks.refs import RefState


class Place(Struct, frozen=True):
    """Where a task's work is now."""

    branch: str | None = None
    worktree: str | None = None
    head: str | None = None


class Trace(Struct, frozen=True):
    """The last commit that a task made."""

    commit: str
    witnessed: bool = False
    """A reflog shows that it was made there after the task began."""


class _Log(Struct, frozen=True):
    """The part of one reflog that concerns a task."""

    steps: list[Step]
    adopted: str | None
    """What had been made there just before the task was declared."""
    is_its_own: bool


def place_of(task: Task, refs: RefState, taken: Collection[str] = ()) -> Place:
    """A task follows its worktree from branch to branch, but not to one that is `taken`."""
    if task.superseded:
        return Place()
    if task.joined_at and not task.branch:
        return Place(worktree=task.worktree)  # Only its log is left.
    checkout = refs.checkouts.get(task.worktree or "")
    if checkout and task.branch in (None, checkout.branch):
        return Place(checkout.branch, task.worktree, checkout.tip)
    follows = checkout and not (checkout.is_main or task.joined_at or checkout.branch in taken)
    unborn = task.branch not in refs.branches
    if checkout and follows and (task.claim != "done" or (unborn and not checkout.branch)):
        return Place(checkout.branch or task.branch, task.worktree, checkout.tip)
    homes = (path for path, each in refs.checkouts.items() if each.branch == task.branch)
    return Place(task.branch, next(homes, None) if task.branch else None, refs.tip(task.branch))


class Tracer:
    """Follows tasks through the reflogs of their branches and worktrees."""

    def __init__(self, git: Git, refs: RefState, commits: Commits) -> None:
        self._git = git
        self._refs = refs
        self._commits = commits

    def trace(self, tasks: Collection[tuple[Task, Place]]) -> dict[str, Trace]:
        """From the reflogs. A task that they show nothing for is left out."""
        logs = {task.id: list(self._logs(task, place)) for task, place in tasks}
        steps = [step for each in logs.values() for log in each for step in log.steps]
        merged = {task.id: tip for task, place in tasks if (tip := self._merged_tip(task, place))}
        ends = (end for step in steps for end in (step.before, step.commit))
        self._commits.load(self._git, [*ends, *merged.values()])
        traces = {}
        for task, _ in tasks:
            if trace := self._made(logs[task.id]) or self._merged(merged.get(task.id)):
                traces[task.id] = trace
        return traces

    def is_only_there(self, task: Task, place: Place) -> bool:
        """With no reflog to go by, as after a push: is the head a commit that no other has?"""
        head, origin = place.head, task.origin
        if head is None or head == origin.base or (origin.reused and origin.base is None):
            return False
        if task.joined_at or (task.claim == "done" and (task.change_optional or not task.branch)):
            return False
        # What was committed or merged here is in the log, and `trace` has weighed it.
        moves = self._refs.reflogs.of_branch(place.branch) if place.branch else []
        if origin.reused and any(move.commit == head and move.only_caught_up for move in moves):
            return False
        if origin.base:
            self._commits.load(self._git, (head, origin.base))
            if self._commits.same_content(head, origin.base):
                return False
        others = self._refs.tips_of_others(place.branch)
        return not self._commits.is_reached(self._git, head, others)

    def successor(self, commit: str, task: Task, place: Place) -> str | None:
        if place.head in (None, commit):
            return None
        later = (lineage.successor(commit, moves) for moves, _, _ in self._moves(task, place))
        return next(filter(None, later), None)

    def _moves(self, task: Task, place: Place) -> Iterator[tuple[list[Move], bool, bool]]:
        """Each log that may tell, whether it began after the task, and whether it is its alone."""
        refs, origin = self._refs, task.origin
        unborn = origin.base is not None and not origin.base.strip("0")
        checkout = refs.checkouts.get(place.worktree or "")
        if checkout and place.worktree == task.worktree and task.branch is None:
            yield refs.reflogs.of_head(checkout.git_dir), unborn and bool(origin.trunk), True
        elif checkout and checkout.branch != task.branch:
            yield refs.reflogs.of_head(checkout.git_dir), False, True
        if task.branch and not task.superseded:
            if task.branch in refs.branches:
                yield refs.reflogs.of_branch(task.branch), unborn, True
            else:
                yield refs.visits_to(task.branch), unborn and not origin.reused, False

    def _logs(self, task: Task, place: Place) -> Iterator[_Log]:
        origin = task.origin
        for moves, is_new, is_its_own in self._moves(task, place):
            start = lineage.since_start(moves, origin, is_new=is_new)
            end = next(
                (n for n in range(start, len(moves)) if _is_after(moves[n], task)), len(moves)
            )
            stayed = not any(map(lineage.leaves, moves[start:end]))
            adopts = (
                origin.can_adopt and stayed and lineage.was_made(origin.base or "", moves[:start])
            )
            yield _Log(
                lineage.own_steps(moves, start, end), origin.base if adopts else None, is_its_own
            )

    def _made(self, logs: list[_Log]) -> Trace | None:
        same = self._commits.same_content
        for log in logs:
            steps = [step for step in log.steps if not same(step.before, step.commit)]
            made = [step for step in steps if step.made]
            if made and not same(made[0].before, made[-1].commit):
                return Trace(steps[-1].commit, witnessed=log.is_its_own)
        return next((Trace(log.adopted) for log in logs if log.adopted), None)

    def _merged_tip(self, task: Task, place: Place) -> str | None:
        gone = place.branch and place.branch not in self._refs.branches
        unclaimed = not task.joined_at and (not task.origin.reused or task.origin.trunk)
        return self._refs.merged_tip(place.branch or "") if gone and unclaimed else None

    def _merged(self, revision: str | None) -> Trace | None:
        commit = self._commits.id_of(revision) if revision else None
        return Trace(commit) if commit and commit not in self._refs.fetched_trunks else None


def _is_after(move: Move, task: Task) -> bool:
    """Whether the task was over by then. In a place of its own, it may still deliver late."""
    if task.joined_at:
        return move.time >= int(task.joined_at)
    over = task.claim == "done" and move.time > task.claimed_at
    return over and (task.shared or lineage.leaves(move))
