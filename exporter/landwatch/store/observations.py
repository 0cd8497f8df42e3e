"""What a scanner keeps about one repository: its last report, its memory and its open history."""

import os
import time
from collections.abc import Collection
from sqlite3 import Connection
from typing import Any, get_args

import msgspec
from msgspec import Struct
from msgspec.structs import fields, replace

from landwatch.history.state import Coverage, History
from landwatch.model.declared import TaskMemory
from landwatch.model.history import HistorySummary
from landwatch.model.memory import Memory
from landwatch.model.report import RepoReport
from landwatch.store.rows import BadRow, Entries, decode, load_entries, save_entries

_RETIRED = "retired_tasks"
"""There may be years of these, so they are loaded only by name, and never deleted."""
_NAMES_PER_QUERY = 900


class Observations(Struct, frozen=True):
    """One repository's part of the store, as it was last read or written."""

    report: RepoReport | None = None
    memory: Memory = Memory()
    history: History = History()
    revision: str | None = None
    """Changes with every write, so a process can tell whether the store still holds what it has."""
    bad_rows: tuple[BadRow, ...] = ()
    """Those that were left out."""


class _Times(Struct, frozen=True):
    """What changes in a report at every scan. It has its own row, so the rest is not rewritten."""

    scanned_at: float | None = None
    attempted_at: float | None = None
    duration: float = 0


def _entry_types(record: type[Struct], prefix: str = "") -> dict[str, Any]:
    typed = ((each.name, get_args(each.type)) for each in fields(record))
    return {prefix + name: parts[1] for name, parts in typed if parts and name != _RETIRED}


_MEMORY = _entry_types(Memory)
_HISTORY = {"history coverage": Coverage, **_entry_types(History, "history ")}
_TIMES = {"report times": _Times}


def load_observations(connection: Connection, path: str, known: Observations) -> Observations:
    """Returns `known` when the store has nothing newer."""
    row = connection.execute("SELECT id, revision FROM repos WHERE path = ?", (path,)).fetchone()
    if row is None or row[1] == known.revision:
        return known
    repo, revision = row
    bad_rows: list[BadRow] = []
    memory = Memory(**load_entries(connection, repo, _MEMORY, bad_rows))
    history = load_history(connection, repo, bad_rows)
    if report := load_report(connection, repo, bad_rows):
        piling_up = report.history.piling_up
        report = replace(report, history=replace(history.summary(), piling_up=piling_up))
    return Observations(report, memory, history, revision, tuple(bad_rows))


def load_report(connection: Connection, repo: int, bad_rows: list[BadRow]) -> RepoReport | None:
    query = "SELECT CAST(report AS BLOB) FROM repos WHERE id = ?"
    (value,) = connection.execute(query, (repo,)).fetchone()
    report: RepoReport | None = decode(value, RepoReport)
    if report is None:
        bad_rows.append(BadRow("report", "", value))
    times = load_entries(connection, repo, _TIMES, bad_rows)["report times"].get("")
    return replace(report, **msgspec.structs.asdict(times)) if report and times else report


def load_history(connection: Connection, repo: int, bad_rows: list[BadRow]) -> History:
    entries = load_entries(connection, repo, _HISTORY, bad_rows)
    parts = {kind.removeprefix("history "): values for kind, values in entries.items()}
    return History(coverage=parts.pop("coverage").get("", Coverage()), **parts)


def load_retired_tasks(
    connection: Connection, path: str, names: Collection[str]
) -> dict[str, TaskMemory]:
    """One whose row cannot be read is left out, and so is judged again."""
    listed = list(names)
    tasks: dict[str, TaskMemory] = {}
    for start in range(0, len(listed), _NAMES_PER_QUERY):
        some = listed[start : start + _NAMES_PER_QUERY]
        rows = connection.execute(
            "SELECT key, CAST(value AS BLOB) FROM memory JOIN repos ON id = repo "
            f"WHERE path = ? AND kind = ? AND key IN ({','.join('?' * len(some))})",
            (path, _RETIRED, *some),
        )
        tasks |= {name: task for name, value in rows if (task := decode(value, TaskMemory))}
    return tasks


def save_observations(
    connection: Connection, stored: Observations, new: Observations
) -> tuple[int, Observations]:
    """Write what differs from `stored`. Return the repository's id, and what the store now has."""
    assert new.report
    path, revision = new.report.path, os.urandom(8).hex()
    connection.execute(
        "INSERT INTO repos (path, revision, written_at, report) SELECT ?1, '', 0, '' "
        "WHERE NOT EXISTS (SELECT 1 FROM repos WHERE path = ?1)",
        (path,),
    )
    query = "SELECT id, revision FROM repos WHERE path = ?"
    repo, held = connection.execute(query, (path,)).fetchone()
    before = _entries(stored)
    if held != stored.revision or stored.bad_rows:
        kinds = ((repo, kind) for kind in before)
        connection.executemany("DELETE FROM memory WHERE repo = ? AND kind = ?", kinds)
        stored, before = Observations(), {}
    update = "UPDATE repos SET revision = ?, written_at = ? WHERE id = ?"
    connection.execute(update, (revision, time.time(), repo))
    report = _lasting(new.report)
    if not stored.report or _lasting(stored.report) != report:
        value = msgspec.json.encode(report)
        connection.execute("UPDATE repos SET report = ? WHERE id = ?", (value, repo))
    save_entries(connection, repo, before, _entries(new))
    if new.memory.retired_tasks is not stored.memory.retired_tasks:
        save_entries(connection, repo, {}, {_RETIRED: new.memory.retired_tasks})
    return repo, replace(new, revision=revision)


def _lasting(report: RepoReport) -> RepoReport:
    """Without what other rows hold."""
    history = HistorySummary(piling_up=report.history.piling_up)
    return replace(report, scanned_at=None, attempted_at=None, duration=0, history=history)


def _entries(observations: Observations) -> Entries:
    report, history = observations.report, observations.history
    times = _Times(report.scanned_at, report.attempted_at, report.duration) if report else None
    return {
        **{kind: getattr(observations.memory, kind) for kind in _MEMORY},
        **{kind: getattr(history, kind.removeprefix("history ")) for kind in _HISTORY},
        "history coverage": {"": history.coverage},
        "report times": {"": times} if times else {},
    }
