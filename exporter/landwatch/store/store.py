"""The store as a scanner uses it: a fault in it is reported, and stops no scan."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from msgspec import Struct

from landwatch.history.state import Records
from landwatch.model.declared import TaskMemory
from landwatch.model.report import ScanRecord
from landwatch.store import losses
from landwatch.store.database import (
    DamagedStoreError,
    StoreError,
    make_state_dir,
    reading,
    translated,
    writing,
)
from landwatch.store.observations import (
    Observations,
    load_observations,
    load_retired_tasks,
    save_observations,
)
from landwatch.store.records import save_records
from landwatch.store.scans import add_scan, redate_scans
from landwatch.system.files import locked

T = TypeVar("T")
_Transaction = Callable[[Path], AbstractContextManager[Connection]]

Sighting = tuple[str, str]
"""A path or glob from the config or the command line, and a repository that it led to."""


class Unsaved(Struct):
    """What is to be added to a repository's past. It waits here while the store cannot be used."""

    records: Records = {}
    misdated: list[tuple[int, float]] = []
    """How many of the latest scans were recorded at a wrong time, and what to add to it."""


class Store:
    """Raises NewerStoreError, and nothing else."""

    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir
        self._lock = threading.Lock()
        self._faults: dict[str, str] = {}
        self._loss: str | None = None
        self._has_existed = False
        self._use("read", reading, lambda _: None)

    @property
    def error(self) -> str | None:
        """Every reason not to trust what is remembered, or None."""
        reasons = dict.fromkeys(filter(None, (*self._faults.copy().values(), self._loss)))
        return "; ".join(list(reasons)[:3]) or None

    def note_fault(self, user: str, fault: str | None) -> None:
        """Say that one user of the state folder has a fault, or no longer has."""
        if fault:
            self._faults[user] = fault
        else:
            self._faults.pop(user, None)

    def create(self) -> bool:
        """Return whether the file exists now. Raises OSError."""
        if losses.is_empty(self.state_dir):
            self._use("write", self._writing, lambda _: None)
        self._has_existed |= (exists := not losses.is_empty(self.state_dir))
        return exists

    def load(self, path: str, known: Observations, *, as_recorder: bool = False) -> Observations:
        def load(connection: Connection) -> Observations:
            return load_observations(connection, path, known)

        loaded = self._use("read", reading, load, as_recorder=as_recorder) or known
        self.note_fault(f"rows of {path}", losses.bad_rows_notice(path, loaded.bad_rows))
        return loaded

    def retired_tasks(self, path: str, names: Collection[str]) -> dict[str, TaskMemory]:
        return self._use("read", reading, lambda c: load_retired_tasks(c, path, names)) or {}

    def save(
        self,
        stored: Observations,
        new: Observations,
        scan: ScanRecord | None,
        unsaved: Unsaved | None = None,
    ) -> Observations | None:
        """For the recorder alone. It is one transaction, so an ending is never half written."""
        assert new.report
        path, past = new.report.path, unsaved or Unsaved()

        def save(connection: Connection) -> Observations:
            if stored.bad_rows:
                losses.keep_bad_rows(self.state_dir, path, stored.bad_rows)
            repo, saved = save_observations(connection, stored, new)
            save_records(connection, repo, past.records)
            for latest, by in past.misdated:
                redate_scans(connection, repo, latest, by)
            if scan:
                add_scan(connection, repo, scan)
            return saved

        if saved := self._use("write", self._writing, save, as_recorder=True):
            self.note_fault(f"rows of {path}", None)
        return saved

    def sightings(self) -> set[Sighting] | None:
        return self._use("read", reading, lambda c: set(c.execute("SELECT * FROM sightings")))

    def change_sightings(self, added: set[Sighting], removed: set[Sighting]) -> bool:
        def change(connection: Connection) -> bool:
            connection.executemany("DELETE FROM sightings WHERE source = ? AND path = ?", removed)
            connection.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?)", added)
            return True

        return not (added or removed) or bool(self._use("write", self._writing, change))

    def _writing(self, state_dir: Path) -> AbstractContextManager[Connection]:
        """The whole folder may have been deleted, and then only this process knows."""
        with translated(state_dir):
            if self._has_existed and losses.is_empty(state_dir):
                make_state_dir(state_dir)
                losses.note_emptied(state_dir)
        return writing(state_dir)

    def _use(
        self,
        purpose: str,
        transaction: _Transaction,
        work: Callable[[Connection], T],
        *,
        as_recorder: bool = False,
    ) -> T | None:
        def attempt() -> T:
            with transaction(self.state_dir) as connection:
                return work(connection)

        result, fault = None, None
        with self._lock:
            try:
                try:
                    result = attempt()
                except DamagedStoreError:
                    if not as_recorder:
                        raise
                    result = self._in_new_store(attempt)
            except StoreError as error:
                fault = str(error)
            self.note_fault(purpose, fault)
            self._loss = losses.loss_notice(self.state_dir)
        return result

    def _in_new_store(self, attempt: Callable[[], T]) -> T:
        with translated(self.state_dir), locked(self.state_dir / "store.lock"):
            try:
                return attempt()  # Another repository's recorder may have replaced it already.
            except DamagedStoreError:
                losses.set_aside(self.state_dir)
                return attempt()
