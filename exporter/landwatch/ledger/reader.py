"""The ledger as it now stands: every file's events, in order, folded."""

import contextlib
import heapq
import os
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path

from msgspec.structs import replace

from landwatch.ledger.decisions import DecisionFold
from landwatch.ledger.events import TASK_TYPES, Event
from landwatch.ledger.index import DamagedIndexError, Index, write_index
from landwatch.ledger.jobs import apply_job_event
from landwatch.ledger.tables import Tables
from landwatch.ledger.tail import Tail, TailState
from landwatch.ledger.tasks import TaskFold
from landwatch.model.declared import FilePosition, JobRuns, Task
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Closure
from landwatch.model.text import to_text
from landwatch.model.times import DAY

INDEX_EVERY = 1000
"""Events. Saving the index copies all of it, and each command reads the events that it lacks."""


class Ledger:
    """One repository's ledger. Empty until the first `refresh`, and for one thread at a time."""

    def __init__(self, directory: Path, index_file: Path | None = None) -> None:
        self.directory = directory
        self._index_file = index_file
        self._reset()

    def _reset(self) -> None:
        self._tables = Tables()
        self.fold = TaskFold(tables=self._tables)
        self.decisions = DecisionFold(self._tables)
        self.jobs: dict[str, JobRuns] = {}
        self._event_ids = self._tables.new("event ids", bool)
        self._tails: dict[str, Tail] = {}
        self._not_indexed = 0

    @property
    def tasks(self) -> Mapping[str, Task]:
        return self.fold.tasks

    @property
    def closures(self) -> list[Closure]:
        """Those that were not undone, oldest first. It reads them all, so no scan uses it."""
        return self.decisions.all_closures()

    @property
    def skipped_lines(self) -> int:
        return sum(tail.skipped for tail in self._tails.values())

    @property
    def bytes_read(self) -> int:
        return sum(tail.bytes_read for tail in self._tails.values())

    @property
    def position(self) -> dict[str, FilePosition]:
        """How far each file has been read."""
        return {name: tail.position for name, tail in self._tails.items()}

    def refresh(self) -> None:
        """Read what was appended. Raises LandwatchError rather than miss part of the ledger."""
        with self._reading():
            names = self._file_names()
            if not self._follow(names) and not (self._open_index(names) and self._catch_up(names)):
                self._reset()
                self._catch_up(names)
        if self._index_file and self._not_indexed >= INDEX_EVERY:
            self._save_index(self._index_file)

    def tasks_changed_since(self, position: Mapping[str, FilePosition]) -> set[str] | None:
        """None if it could be any: a file was rewritten, or an old closure was taken back."""
        if position.keys() - self._tails.keys():
            return None
        changed = set()
        with self._reading():
            for name, tail in self._tails.items():
                if (events := tail.events_since(position.get(name, FilePosition()))) is None:
                    return None
                for event in events:
                    if event.type in TASK_TYPES and event.task:
                        changed.add(event.task)
                    elif self.decisions.age_of_undone(event) > DAY:
                        return None
        return changed

    @contextlib.contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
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

    def _follow(self, names: list[str]) -> bool:
        """Go on from the last refresh. Returns False if that cannot be done."""
        if not self._tails or self._tails.keys() - names:
            return False
        was_rewritten = any(tail.was_rewritten() for tail in self._tails.values())
        return not was_rewritten and self._catch_up(names)

    def _open_index(self, names: list[str]) -> bool:
        """Start from the index, if the files still begin with the bytes that it was made from."""
        if not self._index_file or not names:
            return False
        try:
            index = Index(self._index_file)
        except (OSError, DamagedIndexError):
            return False
        tails = {name: Tail(self.directory / name, replace(s)) for name, s in index.files.items()}
        if tails.keys() - names or not all(tail.verify() for tail in tails.values()):
            return False
        self._reset()
        self._tails, self.jobs = tails, dict(index.jobs)
        self._tables.rest_on(index, self._replay)
        return True

    def _save_index(self, file: Path) -> None:
        """Failing to costs only time, as in a sandbox that may not write to the state folder."""
        tables = self._tables
        files = {name: tail.state for name, tail in self._tails.items()}
        with contextlib.suppress(OSError):
            try:
                index = write_index(file, tables.index, tables.in_memory, files, self.jobs)
            except DamagedIndexError:
                if tables.index:
                    tables.drop_index()
                    self._save_index(file)
            else:
                tables.rest_on(index, self._replay)
        self._not_indexed = 0

    def _replay(self, index: Index) -> Tables:
        """What a damaged index should have held."""
        assert self._index_file
        with contextlib.suppress(OSError):
            self._index_file.unlink()
        self._not_indexed = INDEX_EVERY
        whole = Ledger(self.directory)
        with self._reading():
            whole._catch_up(sorted(index.files), index.files)
        return whole._tables

    def _catch_up(self, names: list[str], up_to: Mapping[str, TailState] | None = None) -> bool:
        """Returns False if an event belongs before one that an earlier call applied."""
        applied = [(tail.state.latest, tail) for tail in self._tails.values()]
        newest = heapq.nlargest(2, applied, key=itemgetter(0))
        for name in names:
            if name not in self._tails:
                self._tails[name] = Tail(self.directory / name)
        streams = [self._tails[n].new_events(up_to[n].size if up_to else None) for n in names]
        for _, event, tail in heapq.merge(*streams, key=itemgetter(0)):
            if self._event_ids.find(key := str(event.id)):
                continue
            overtaken = newest and any(event.at < at for at, other in newest if other is not tail)
            if overtaken and event.at < self._last_heard(event):
                return False
            self._event_ids[key] = True
            self._not_indexed += 1
            self._apply(event)
        return True

    def _last_heard(self, event: Event) -> float:
        """The time of the latest event whose effect depends on coming before or after this one."""
        if event.type in TASK_TYPES:
            return self.fold.last_heard(event)
        if not event.type.startswith("job."):
            return self.decisions.last_heard(event)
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
