"""What the store holds about one repository: its last report, and the scanner's memory."""

import contextlib
import os
import sqlite3
import time
from collections.abc import Collection
from typing import Any

import msgspec
from msgspec import Struct

from landwatch.model.declared import TaskMemory
from landwatch.model.memory import Memory
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.model.times import DAY
from landwatch.store.scans import add_scan

_FORGOTTEN_AFTER = 400 * DAY
_RETIRED = "retired_tasks"
"""There may be years of these, so they are loaded only by name, and never deleted."""
_LOADED = msgspec.json.encode([k for k in Memory.__struct_fields__ if k != _RETIRED]).decode()
_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Observations(Struct, frozen=True):
    report: RepoReport | None = None
    memory: Memory = Memory()
    revision: str | None = None
    """Changes with every write, so a process can tell whether the store still holds what it has."""


def load_observations(
    connection: sqlite3.Connection, path: str, known: Observations
) -> Observations:
    """Returns `known` when the store has nothing newer."""
    row = connection.execute("SELECT id, revision FROM repos WHERE path = ?", (path,)).fetchone()
    if row is None or row[1] == known.revision:
        return known
    repo, revision = row
    (report,) = connection.execute("SELECT report FROM repos WHERE id = ?", (repo,)).fetchone()
    entries: dict[str, dict[str, Any]] = {}
    query = f"SELECT kind, key, value FROM memory WHERE repo = ? AND kind {_IN_LIST}"
    for kind, key, value in connection.execute(query, (repo, _LOADED)):
        entries.setdefault(kind, {})[key] = msgspec.json.decode(value)
    return Observations(
        msgspec.json.decode(report, type=RepoReport), msgspec.convert(entries, Memory), revision
    )


def load_retired_tasks(
    connection: sqlite3.Connection, path: str, names: Collection[str]
) -> dict[str, TaskMemory]:
    """One whose row cannot be read is left out, and so is judged again."""
    rows = connection.execute(
        "SELECT key, value FROM memory WHERE repo = (SELECT id FROM repos WHERE path = ?) "
        f"AND kind = ? AND key {_IN_LIST}",
        (path, _RETIRED, msgspec.json.encode(list(names)).decode()),
    )
    tasks = {}
    for name, value in rows:
        with contextlib.suppress(msgspec.DecodeError, TypeError, ValueError):
            tasks[name] = msgspec.json.decode(value, type=TaskMemory)
    return tasks


def save_observations(
    connection: sqlite3.Connection,
    stored: Observations,
    report: RepoReport,
    memory: Memory,
    record: ScanRecord | None,
) -> Observations:
    """Writes only what differs from `stored`, if that is what the store holds."""
    query = "SELECT id, revision FROM repos WHERE path = ?"
    repo, held = connection.execute(query, (report.path,)).fetchone() or (None, None)
    if repo is None:
        connection.execute(
            "DELETE FROM repos WHERE written_at < ?", (time.time() - _FORGOTTEN_AFTER,)
        )
    revision = os.urandom(8).hex()
    (repo,) = connection.execute(
        "INSERT INTO repos VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
        "revision = excluded.revision, written_at = excluded.written_at, report = excluded.report "
        "RETURNING id",
        (repo, report.path, revision, time.time(), msgspec.json.encode(report)),
    ).fetchall()[0]
    before = stored.memory
    if held is None or held != stored.revision:
        connection.execute(
            f"DELETE FROM memory WHERE repo = ? AND kind {_IN_LIST}", (repo, _LOADED)
        )
        before = Memory()
    for kind in Memory.__struct_fields__:
        _save_entries(connection, repo, kind, getattr(before, kind), getattr(memory, kind))
    if record:
        add_scan(connection, repo, record)
    return Observations(report, memory, revision)


def _save_entries(
    connection: sqlite3.Connection, repo: int, kind: str, old: dict[str, Any], new: dict[str, Any]
) -> None:
    if old is new:
        return
    connection.executemany(
        "DELETE FROM memory WHERE repo = ? AND kind = ? AND key = ?",
        ((repo, kind, key) for key in old.keys() - new.keys() if kind != _RETIRED),
    )
    connection.executemany(
        "INSERT OR REPLACE INTO memory VALUES (?, ?, ?, ?)",
        (
            (repo, kind, key, msgspec.json.encode(value))
            for key, value in new.items()
            if old.get(key) != value
        ),
    )
