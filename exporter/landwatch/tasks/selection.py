"""Decides which tasks a scan must look at, so that those settled long ago cost it nothing."""

from collections.abc import Callable, Collection, Iterator, Mapping

from msgspec import Struct, field
from msgspec.structs import replace

from landwatch.harnesses.firstmate import FirstMateView
from landwatch.ledger.reader import Ledger
from landwatch.ledger.tasks import TaskFold
from landwatch.model.declared import LAST_READ, RECENT, Task, TaskFacts, TaskMemory
from landwatch.model.memory import Memory

RetiredTasks = Callable[[Collection[str]], Mapping[str, TaskMemory]]
"""Looks up, by id, what the store has of tasks that scans no longer look at."""

_UNSEEN = TaskMemory()


class TaskSelection(Struct):
    """The tasks of one scan, each with what earlier scans saw of it."""

    open: list[TaskFacts] = field(default_factory=list)
    settled: list[TaskFacts] = field(default_factory=list)
    """Only those that are not yet retired."""
    forgotten: set[str] = field(default_factory=set)
    """Remembered, but declared nowhere any more."""


def select_tasks(
    ledger: Ledger, homes: FirstMateView, memory: Memory, retired: RetiredTasks, now: float
) -> TaskSelection:
    """Those that are not retired, and those that have had an event since the last scan."""
    names = {*memory.tasks, *_changed(ledger, memory)}
    declared = {name: task for name in names if (task := ledger.fold.tasks.find(name))}
    live = {
        task.id: _steadied(task, memory.tasks.get(task.id)) for task in _live_tasks(homes, ledger)
    }
    unknown = declared.keys() - memory.tasks.keys()
    stored = retired(unknown) if unknown else {}
    selection = TaskSelection()
    for name in sorted({*declared, *live, *memory.tasks}):
        seen = memory.tasks.get(name) or memory.retired_tasks.get(name) or stored.get(name, _UNSEEN)
        task = declared.get(name) or live.get(name) or _absent(seen, homes, now)
        if task is None:
            selection.forgotten.add(name)
            continue
        facts = TaskFacts(task=task, seen=seen, in_ledger=name in declared)
        is_gone = name not in declared and name not in live
        if not seen.settles(task):
            selection.open.append(facts)
        elif is_gone and now - max(seen.landed_at, task.claimed_at) >= RECENT:
            selection.forgotten.add(name)
        elif name in memory.tasks:
            selection.settled.append(facts)
    return selection


def _changed(ledger: Ledger, memory: Memory) -> Collection[str]:
    last = memory.ledger.get(LAST_READ)
    # If the store has lost a task's row, only a look at every task finds it again.
    is_whole = last and last.tasks == len(memory.tasks)
    changed = ledger.tasks_changed_since(last.files) if last and is_whole else None
    return ledger.tasks if changed is None else changed


def _live_tasks(homes: FirstMateView, ledger: Ledger) -> Iterator[Task]:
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
