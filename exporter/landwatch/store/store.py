"""The store as a scanner uses it: a fault in it is reported, and stops no scan."""

import threading
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from pathlib import Path
from sqlite3 import Connection
from typing import TypeVar

from landwatch.model.declared import TaskMemory
from landwatch.model.memory import Memory
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.store import database
from landwatch.store.database import DamagedStoreError, StoreError
from landwatch.store.observations import (
    Observations,
    load_observations,
    load_retired_tasks,
    save_observations,
)

T = TypeVar("T")

Sighting = tuple[str, str]
"""A path or glob from the config or the command line, and a repository that it led to."""


class Store:
    """Raises NewerStoreError, and nothing else."""

    def __init__(self, state_dir: Path) -> None:
        self.state_dir = state_dir
        self._lock = threading.Lock()
        self._faults: dict[str, str] = {}
        self._damage: str | None = None
        self._use("read", database.reading, lambda _: None)

    @property
    def error(self) -> str | None:
        return next(iter(self._faults.copy().values()), self._damage)

    def note_fault(self, user: str, fault: str | None) -> None:
        """Say that one user of the state folder has a fault, or no longer has."""
        if fault:
            self._faults[user] = fault
        else:
            self._faults.pop(user, None)

    def load(self, path: str, known: Observations) -> Observations:
        return (
            self._use("read", database.reading, lambda c: load_observations(c, path, known))
            or known
        )

    def retired_tasks(self, path: str, names: Collection[str]) -> dict[str, TaskMemory]:
        return (
            self._use("read", database.reading, lambda c: load_retired_tasks(c, path, names)) or {}
        )

    def save(
        self, stored: Observations, report: RepoReport, memory: Memory, record: ScanRecord | None
    ) -> Observations | None:
        return self._use(
            "write",
            database.writing,
            lambda c: save_observations(c, stored, report, memory, record),
        )

    def sightings(self) -> set[Sighting] | None:
        return self._use(
            "read", database.reading, lambda c: set(c.execute("SELECT * FROM sightings"))
        )

    def change_sightings(self, added: set[Sighting], removed: set[Sighting]) -> bool:
        def change(connection: Connection) -> bool:
            connection.executemany("DELETE FROM sightings WHERE source = ? AND path = ?", removed)
            connection.executemany("INSERT OR IGNORE INTO sightings VALUES (?, ?)", added)
            return True

        return not (added or removed) or bool(self._use("write", database.writing, change))

    def _use(
        self,
        purpose: str,
        transaction: Callable[[Path], AbstractContextManager[Connection]],
        work: Callable[[Connection], T],
    ) -> T | None:
        result, fault = None, None
        with self._lock:
            try:
                try:
                    with transaction(self.state_dir) as connection:
                        result = work(connection)
                except DamagedStoreError:
                    database.set_aside(self.state_dir)
                    with transaction(self.state_dir) as connection:
                        result = work(connection)
            except StoreError as error:
                result, fault = None, str(error)
            self.note_fault(purpose, fault)
            self._damage = database.damage_notice(self.state_dir)
        return result
