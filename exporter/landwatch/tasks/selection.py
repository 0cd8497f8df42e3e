"""Decides which tasks a scan must look at, so that those settled long ago cost it nothing."""

from collections import ChainMap
from collections.abc import Iterator

from msgspec import Struct, field
from msgspec.structs import replace

from landwatch.harnesses.firstmate import FirstMateView
from landwatch.ledger.tasks import TaskFold
from landwatch.model.declared import RECENT, Task, TaskMemory
from landwatch.model.memory import Memory

RETIRED_AT_ONCE = 500
"""Changing the memory of retired tasks costs as much as there are of them, so it is done seldom."""


class TaskSelection(Struct):
    open: list[Task] = field(default_factory=list)
    settled: list[Task] = field(default_factory=list)
    """Only those that were settled lately."""
    forgotten: set[str] = field(default_factory=set)
    """Remembered, but declared nowhere any more."""
    retiring: set[str] = field(default_factory=set)
    """Settled long ago."""


class TaskSelector:
    def __init__(self) -> None:
        self._fold: TaskFold | None = None
        self._revision = 0
        self._watched: set[str] = set()
        self._elsewhere: set[str] = set()
        """Tasks that may be in the memory and are not in the ledger."""

    def select(
        self, fold: TaskFold, homes: FirstMateView, remembered: Memory, now: float
    ) -> TaskSelection:
        memory = ChainMap(remembered.tasks, remembered.retired_tasks)
        if fold is not self._fold:
            self._fold, self._revision, self._watched = fold, 0, set()
            self._elsewhere = memory.keys() - fold.tasks.keys()
        self._watched.update(fold.changed_since(self._revision))
        self._revision = fold.revision

        selection = TaskSelection()
        live = {task.id: _steadied(task, memory.get(task.id)) for task in _live_tasks(homes, fold)}
        self._elsewhere = {
            *live,
            *(n for n in self._elsewhere if n in memory and n not in fold.tasks),
        }
        tasks = [fold.tasks[name] for name in self._watched]
        for name in self._elsewhere:
            if task := live.get(name) or _absent(memory[name], homes, now):
                tasks.append(task)
            else:
                selection.forgotten.add(name)

        for task in sorted(tasks, key=lambda task: task.id):
            seen = memory.get(task.id)
            if not (seen and seen.settles(task)):
                selection.open.append(task)
            elif now - max(seen.landed_at, task.claimed_at) < RECENT:
                selection.settled.append(task)
            elif task.id not in fold.tasks and task.id not in live:
                selection.forgotten.add(task.id)
            elif task.id in fold.tasks and task.id in remembered.tasks:
                selection.retiring.add(task.id)
        self._watched = {
            task.id for task in (*selection.open, *selection.settled) if task.id in fold.tasks
        }
        self._watched |= selection.retiring
        if len(selection.retiring) < RETIRED_AT_ONCE:
            selection.retiring.clear()
        return selection


def _live_tasks(homes: FirstMateView, ledger: TaskFold) -> Iterator[Task]:
    for task in TaskFold(homes.events).tasks.values():
        yield replace(task, id=f"{task.id}@firstmate") if task.id in ledger.tasks else task


def _steadied(task: Task, seen: TaskMemory | None) -> Task:
    """A harness's times may be those of its files, which move whenever anything is added."""
    earlier = seen and seen.task
    if not seen or not earlier:
        return task
    # A count of further open decisions may follow the note, in brackets.
    said, said_earlier = ((each.claim, each.note.partition(" (")[0]) for each in (task, earlier))
    repeated = said == said_earlier and task.claim != "running"
    if repeated:
        task = replace(task, claimed_at=min(task.claimed_at, earlier.claimed_at))
    if (repeated or not seen.settled) and earlier.origin.time < task.origin.time:
        origin = replace(task.origin, time=earlier.origin.time)
        task = replace(task, origin=origin, attempts=earlier.attempts)
    return task


def _absent(seen: TaskMemory, homes: FirstMateView, now: float) -> Task | None:
    """A task that its harness has torn down is followed by the last commit that was seen of it."""
    task = seen.task
    if task is None or homes.unreadable or seen.settles(task):
        return task
    if not seen.commit:
        return None
    done_at = task.claimed_at if task.claim == "done" else now
    # Its worktree goes back to a pool, where the next task takes it.
    return replace(task, claim="done", claimed_at=done_at, commit=seen.commit, worktree=None)
