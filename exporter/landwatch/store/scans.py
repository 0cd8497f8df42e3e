"""A row for every scan. Most scans find what the last one did, so outcomes are stored once."""

import sqlite3

import msgspec
from msgspec import Struct

from landwatch.model.report import ScanRecord

KEPT_SCANS = 20_000
"""Per repository: two weeks of a scan a minute."""
_SWEEP_EVERY = 500


class _Outcome(Struct, frozen=True):
    repo: str
    interval: float | None
    error: str | None
    findings: dict[str, int]
    late: dict[str, int]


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


def read_scans(
    connection: sqlite3.Connection, repo: int, since: float, limit: int
) -> list[ScanRecord]:
    """The latest ones, oldest first."""
    rows = connection.execute(
        "SELECT time, duration, body FROM scans JOIN outcomes ON outcomes.id = outcome "
        "WHERE repo = ? AND time >= ? ORDER BY number DESC LIMIT ?",
        (repo, since, limit),
    ).fetchall()
    bodies = {body for _, _, body in rows}
    fields = {
        body: msgspec.structs.asdict(msgspec.json.decode(body, type=_Outcome)) for body in bodies
    }
    return [ScanRecord(time=time, duration=took, **fields[body]) for time, took, body in rows[::-1]]
