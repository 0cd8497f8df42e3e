"""A row for every scan. Most scans find what the last one did, so outcomes are stored once."""

import sqlite3

import msgspec
from msgspec import Struct

from landwatch.model.report import ScanRecord
from landwatch.store.records import forget_old_records
from landwatch.store.rows import decode

KEPT_SCANS = 20_000
"""Per repository: two weeks of a scan a minute."""
_SWEEP_EVERY = 500


class _Outcome(Struct, frozen=True):
    repo: str
    interval: float | None
    error: str | None
    findings: dict[str, int]
    late: dict[str, int]


_UNREADABLE = _Outcome("", None, "the record of this scan cannot be read", {}, {})


def add_scan(connection: sqlite3.Connection, repo: int, record: ScanRecord) -> None:
    body = msgspec.json.encode(msgspec.convert(record, _Outcome, from_attributes=True))
    connection.execute("INSERT OR IGNORE INTO outcomes (body) VALUES (?)", (body,))
    query = "SELECT coalesce(max(number), 0) + 1 FROM scans WHERE repo = ?"
    (number,) = connection.execute(query, (repo,)).fetchone()
    connection.execute(
        "INSERT INTO scans SELECT ?, ?, ?, ?, id FROM outcomes WHERE body = ?",
        (repo, number, record.time, record.duration, body),
    )
    connection.execute(
        "DELETE FROM scans WHERE repo = ? AND number <= ?", (repo, number - KEPT_SCANS)
    )
    if number % _SWEEP_EVERY == 0:
        connection.execute("DELETE FROM outcomes WHERE id NOT IN (SELECT outcome FROM scans)")
        forget_old_records(connection, repo)


def redate_scans(connection: sqlite3.Connection, repo: int, latest: int, by: float) -> None:
    """Correct the times of that many of the latest scans."""
    connection.execute(
        "UPDATE scans SET time = time + ?3 WHERE repo = ?1 "
        "AND number > (SELECT max(number) FROM scans WHERE repo = ?1) - ?2",
        (repo, latest, by),
    )


def read_scans(
    connection: sqlite3.Connection, repo: int, since: float, limit: int
) -> list[ScanRecord]:
    """The latest ones, oldest first."""
    rows = connection.execute(
        "SELECT CAST(time AS REAL), CAST(duration AS REAL), CAST(body AS BLOB) "
        "FROM scans JOIN outcomes ON outcomes.id = outcome "
        "WHERE repo = ? AND time >= ? ORDER BY number DESC LIMIT ?",
        (repo, since, limit),
    ).fetchall()
    bodies = {body for _, _, body in rows}
    fields = {
        body: msgspec.structs.asdict(decode(body, _Outcome) or _UNREADABLE) for body in bodies
    }
    return [ScanRecord(time=time, duration=took, **fields[body]) for time, took, body in rows[::-1]]
