"""The ledger as it now stands: every file's events, in order, folded."""

import heapq
import os
from operator import itemgetter
from pathlib import Path

from landwatch.ledger.decisions import DecisionFold
from landwatch.ledger.events import TASK_TYPES, Event
from landwatch.ledger.jobs import apply_job_event
from landwatch.ledger.tail import Tail
from landwatch.ledger.tasks import TaskFold
from landwatch.model.declared import JobRuns, Task
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Closure
from landwatch.model.text import to_text


class Ledger:
    """Empty until the first `refresh`. For one thread at a time."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._reset()

    def _reset(self) -> None:
        self.fold = TaskFold()
        self.jobs: dict[str, JobRuns] = {}
        self.decisions = DecisionFold()
        self._tails: dict[str, Tail] = {}
        self._seen: set[int] = set()  # hashes of ids, which take a third of the memory

    @property
    def tasks(self) -> dict[str, Task]:
        return self.fold.tasks

    @property
    def closures(self) -> list[Closure]:
        """Those that were not undone, oldest first."""
        return self.decisions.all_closures()

    @property
    def skipped_lines(self) -> int:
        return sum(tail.skipped for tail in self._tails.values())

    @property
    def bytes_read(self) -> int:
        return sum(tail.bytes_read for tail in self._tails.values())

    def refresh(self) -> None:
        """Read what was appended. Raises LandwatchError rather than miss part of the ledger."""
        try:
            names = self._file_names()
            if self._tails.keys() - names or any(t.was_rewritten() for t in self._tails.values()):
                self._reset()
            if not self._catch_up(names):
                self._reset()
                self._catch_up(names)
        except OSError as error:
            self._reset()
            place = to_text(error.filename or self.directory)
            raise LandwatchError(f"cannot read the ledger at {place}: {error.strerror}") from error

    def _file_names(self) -> list[str]:
        try:
            names = os.listdir(self.directory)
        except FileNotFoundError:
            if self.directory.is_symlink():
                raise
            return []
        return sorted(name for name in names if name.endswith(".jsonl") and name[0] != ".")

    def _catch_up(self, names: list[str]) -> bool:
        """Returns False if an event belongs before one that an earlier call applied."""
        applied = [(tail.latest, tail) for tail in self._tails.values()]
        newest = heapq.nlargest(2, applied, key=itemgetter(0))
        for name in names:
            if name not in self._tails:
                self._tails[name] = Tail(self.directory / name)
        streams = [self._tails[name].new_events() for name in names]
        for _, event, tail in heapq.merge(*streams, key=itemgetter(0)):
            if (key := hash(str(event.id))) in self._seen:
                continue
            overtaken = newest and any(event.at < at for at, other in newest if other is not tail)
            if overtaken and event.at < self._last_heard(event):
                return False
            self._seen.add(key)
            self._apply(event)
        return True

    def _last_heard(self, event: Event) -> float:
        """When its task or job last had an event."""
        if task := self.tasks.get(event.task or ""):
            return task.updated_at
        runs = self.jobs.get(event.job or "", JobRuns())
        run = runs.running or runs.latest
        return run.ended_at or run.started_at if run else 0

    def _apply(self, event: Event) -> None:
        if event.type in TASK_TYPES:
            self.fold.apply(event)
        elif not event.type.startswith("job."):
            self.decisions.apply(event)
        elif event.job:
            self.jobs[event.job] = apply_job_event(self.jobs.get(event.job, JobRuns()), event)
