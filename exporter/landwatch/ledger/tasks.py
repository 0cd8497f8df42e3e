"""Folds task events into tasks. Repeating an event changes nothing."""

from collections.abc import Iterable

from msgspec.structs import replace

from landwatch.ledger.events import Event, name_in
from landwatch.ledger.tables import Tables
from landwatch.model.declared import MAX_NAME_LENGTH, Attempt, Claim, Task, TaskStart

MAX_NOTE_LENGTH = 300

_SETTINGS = (
    "expect_file",
    "change_optional",
    "shared",
    "standing",
    "deadline_seconds",
    "max_attempts",
    "max_files",
    "max_tokens",
    "max_cost",
)
_CLAIMS: dict[str, Claim] = {
    "task.started": "running",
    "task.resumed": "running",
    "task.paused": "paused",
    "task.blocked": "blocked",
    "task.failed": "failed",
    "task.stopped": "done",
    "task.done": "done",
}
_ENDED = ("done", "failed")


class TaskFold:
    """The tasks that a series of events adds up to."""

    def __init__(self, events: Iterable[Event] = (), tables: Tables | None = None) -> None:
        tables = tables or Tables()
        self.tasks = tables.new("tasks", Task)
        self._on_branch = tables.new("tasks by branch", tuple[str, ...])
        self._in_worktree = tables.new("tasks by worktree", tuple[str, ...])
        for event in events:
            self.apply(event)

    def last_heard(self, event: Event) -> float:
        """When its task, or another in the same place, last had an event."""
        task = self.tasks.find(event.task or "")
        names = [task.id] if task else []
        for branch in filter(None, (_branch(event), task.branch if task else None)):
            names += self._on_branch.get(branch, ())
        for worktree in filter(None, (_worktree(event), task.worktree if task else None)):
            names += self._in_worktree.get(worktree, ())
        return max((self.tasks[name].updated_at for name in names), default=0)

    def apply(self, event: Event) -> None:
        name, at = event.task, event.at
        assert name
        task = self.tasks.find(name)
        if task is None:
            if event.type == "task.updated" or _has_nothing_to_show(event):
                return
            task = self.tasks[name] = Task(
                id=name,
                origin=_origin(event),
                attempts=(Attempt(at),),
                claimed_at=at,
                updated_at=at,
            )
        elif event.type == "task.started" and _is_over(task):
            self._retry(task, event)
        elif event.type == "task.started" and task.is_session and task.claim in _ENDED:
            task.superseded, task.joined_at = False, None
            self._take_over(task)
        for setting in _SETTINGS:
            if (value := getattr(event, setting)) is not None:
                setattr(task, setting, value)
        _take_harness(task, event)
        self._place(task, event)
        _take_claim(task, event)
        _take_usage(task, event)
        task.updated_at = at

    def _retry(self, task: Task, event: Event) -> None:
        if task.claim == "done" or task.superseded:
            task.origin = _origin(event)
        task.attempts += (Attempt(event.at),)
        task.commit, task.superseded, task.joined_at = None, False, None
        if _goes_elsewhere(task, event):
            task.branch = task.worktree = task.expect_file = None
        self._take_over(task)

    def _place(self, task: Task, event: Event) -> None:
        branch, worktree = _branch(event) or task.branch, _worktree(event) or task.worktree
        if (branch, worktree) == (task.branch, task.worktree):
            return
        # A base describes one place. Learning a worktree's branch, or the reverse, is no move.
        moved = task.branch not in (None, branch) or task.worktree not in (None, worktree)
        if moved or not (task.branch or task.worktree):
            task.origin = replace(task.origin, base=event.base, reused=False)
            task.joined_at = None
        task.branch, task.worktree = branch, worktree
        self._take_over(task)

    def _take_over(self, task: Task) -> None:
        started_at = task.attempts[-1].started_at
        for holders, place in ((self._on_branch, task.branch), (self._in_worktree, task.worktree)):
            if place is None or task.shared:
                continue
            sharing = [task.id]
            for other in map(self.tasks.__getitem__, holders.find(place) or ()):
                if other is task or place not in (other.branch, other.worktree):
                    continue
                if other.is_session != task.is_session:
                    sharing.append(other.id)  # A session often works on a task of its own.
                elif other.claim not in _ENDED or other.claimed_at > started_at:
                    sharing.append(other.id)
                    if _is_displaced(other, started_at):
                        other.joined_at = other.joined_at or started_at
                elif place == other.branch or not other.branch:
                    other.superseded = True
                    if other.claim == "done":
                        task.origin = replace(task.origin, reused=True)
                else:
                    other.worktree = None  # Its branch outlives its slot in a pool.
            holders[place] = tuple(sharing)


def _branch(event: Event) -> str:
    return (event.branch or "").removeprefix("refs/heads/")


def _worktree(event: Event) -> str:
    return (event.worktree or "").rstrip("/")


def _goes_elsewhere(task: Task, event: Event) -> bool:
    """Whether a new attempt names a place, and it has nothing in common with the last one's."""
    named = {_branch(event), _worktree(event), event.expect_file or ""} - {""}
    return bool(named) and named.isdisjoint((task.branch, task.worktree, task.expect_file))


def _is_displaced(task: Task, newcomer_started_at: float) -> bool:
    is_earlier = task.attempts[-1].started_at < newcomer_started_at
    return is_earlier and task.claim not in _ENDED and not task.expect_file


def _has_nothing_to_show(event: Event) -> bool:
    """A harness's internal agents report their end without ever having started."""
    names_work = event.branch or event.worktree or event.commit or event.expect_file
    return event.type == "task.done" and bool(event.change_optional) and not names_work


def _is_over(task: Task) -> bool:
    """An agent that need not change anything is only being resumed when it starts again."""
    if task.session:
        return False  # It goes on with one transcript, whose usage must not count twice.
    return task.claim == "failed" or (task.claim == "done" and not task.change_optional)


def _origin(event: Event) -> TaskStart:
    return TaskStart(event.at, event.base, event.trunk or ())


def _take_harness(task: Task, event: Event) -> None:
    for field in ("agent", "session", "process"):
        if value := name_in(getattr(event, field)):
            setattr(task, field, value[:MAX_NAME_LENGTH])
    if isinstance(event.attended, bool):
        task.attended = event.attended


def _take_claim(task: Task, event: Event) -> None:
    claim = _CLAIMS.get(event.type)
    if event.type == "task.progress" and task.claim not in _ENDED:
        claim = "running"
    if claim is None:
        return
    if claim != task.claim:
        task.claim, task.claimed_at, task.note, task.commit = claim, event.at, "", None
    task.stopped = event.type == "task.stopped"
    if event.note:
        task.note = event.note[:MAX_NOTE_LENGTH]
    if claim == "done":
        task.commit, task.joined_at = event.commit or task.commit, None
    if claim == "failed" and (signature := event.signature or event.note):
        latest = replace(task.attempts[-1], signature=signature[:MAX_NOTE_LENGTH])
        task.attempts = (*task.attempts[:-1], latest)


def _take_usage(task: Task, event: Event) -> None:
    """Tokens and cost are an attempt's running totals, so that a repeated report adds nothing."""
    if event.tokens is None and event.cost is None:
        return
    latest = task.attempts[-1]
    if event.tokens is not None:
        latest = replace(latest, tokens=max(event.tokens, latest.tokens or 0))
    if event.cost is not None:
        latest = replace(latest, cost=max(event.cost, latest.cost or 0))
    task.attempts = (*task.attempts[:-1], latest)
