"""The finished part of the history: ended work, past alarms, gaps and closures.

A scan only adds to it, and a report reads one period of it, stored in order of time.
"""

from sqlite3 import Connection
from typing import Any

import msgspec

from landwatch.history.state import Record, RecordKind, Records
from landwatch.model.gaps import Gap
from landwatch.model.report import Closure
from landwatch.model.times import DAY
from landwatch.model.work import Alarm, Piece
from landwatch.store.rows import BadRow, decode

KEPT_FOR = 400 * DAY
_TYPES = {"piece": Piece, "alarm": Alarm, "gap": Gap, "closure": Closure}


def save_records(connection: Connection, repo: int, records: Records) -> None:
    connection.executemany(
        "DELETE FROM history WHERE repo = ? AND kind = ? AND key = ?",
        ((repo, *key) for key, record in records.items() if record is None),
    )
    connection.executemany(
        "INSERT OR REPLACE INTO history VALUES (?, ?, ?, ?, ?)",
        (
            (repo, *key, _end_of(record), msgspec.json.encode(record))
            for key, record in records.items()
            if record is not None
        ),
    )


def read_records(
    connection: Connection,
    repo: int,
    kind: RecordKind,
    period: tuple[float, float],
    bad_rows: list[BadRow],
) -> list[Any]:
    """Those that ended in the period, oldest first."""
    rows = connection.execute(
        "SELECT key, CAST(value AS BLOB) FROM history "
        "WHERE repo = ? AND kind = ? AND time BETWEEN ? AND ? ORDER BY time",
        (repo, kind, *period),
    )
    records = []
    for key, value in rows:
        if record := decode(value, _TYPES[kind]):
            records.append(record)
        else:
            bad_rows.append(BadRow(kind, key, value))
    return records


def forget_old_records(connection: Connection, repo: int) -> None:
    """Also forgets repositories that have not been scanned for as long.

    It counts back from the oldest scan on record, so a clock that is far ahead deletes nothing.
    """
    query = "SELECT min(time) FROM scans WHERE repo = ?"
    cutoff = connection.execute(query, (repo,)).fetchone()[0] - KEPT_FOR
    connection.executemany(
        "DELETE FROM history WHERE repo = ? AND kind = ? AND time < ?",
        ((repo, kind, cutoff) for kind in _TYPES),
    )
    connection.execute("DELETE FROM repos WHERE written_at < ?", (cutoff,))


def _end_of(record: Record) -> float | None:
    if isinstance(record, Closure):
        return record.time
    return record.end if isinstance(record, Gap) else record.ended_at
