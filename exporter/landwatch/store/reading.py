"""Reads the store from outside the scanner. Safe beside `serve`; raises StoreError."""

import math
from collections.abc import Collection
from pathlib import Path, PurePath
from sqlite3 import Connection

from landwatch.history.coverage import gap_until
from landwatch.history.state import History
from landwatch.model.gaps import Gap
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.model.work import RepoHistory
from landwatch.store.database import reading
from landwatch.store.observations import load_history, load_report
from landwatch.store.records import read_records
from landwatch.store.rows import BadRow
from landwatch.store.scans import KEPT_SCANS, read_scans


def stored_reports(state_dir: Path) -> list[RepoReport]:
    """The last report of every repository that was ever scanned with this state folder."""
    with reading(state_dir) as connection:
        return [_report(connection, repo, path) for repo, path in _repos(connection)]


def stored_history(
    state_dir: Path, repo: str | None = None, since: float = 0, limit: int = KEPT_SCANS
) -> list[ScanRecord]:
    """Up to `limit` of each repository's latest scans, oldest first. `repo` is a path or a name."""
    with reading(state_dir) as connection:
        repos = _repos(connection)
        chosen = [number for number, path in repos if repo in (None, path)] or [
            number
            for number, _ in repos
            if any(last.repo == repo for last in read_scans(connection, number, 0, 1))
        ]
        return [scan for number in chosen for scan in read_scans(connection, number, since, limit)]


def stored_gaps(state_dir: Path, path: str, since: float, until: float) -> list[Gap]:
    """Those that overlap the period, uncut. One that is still going on ends with the period."""
    with reading(state_dir) as connection:
        return [
            gap
            for repo, _ in _repos(connection, [path])
            for gap in _gaps(connection, repo, load_history(connection, repo, []), since, until, [])
        ]


def work_history(
    state_dir: Path, since: float, until: float, paths: Collection[str] | None = None
) -> list[RepoHistory]:
    """What happened in a period, in the repositories with these paths or in all on record."""
    with reading(state_dir) as connection:
        repos = _repos(connection, paths)
        return [_period(connection, repo, path, since, until) for repo, path in repos]


def _repos(connection: Connection, paths: Collection[str] | None = None) -> list[tuple[int, str]]:
    rows = connection.execute("SELECT id, path FROM repos ORDER BY path")
    return [(repo, path) for repo, path in rows if paths is None or path in paths]


def _report(connection: Connection, repo: int, path: str) -> RepoReport:
    error = "its stored report cannot be read; the next scan replaces it"
    report = load_report(connection, repo, [])
    return report or RepoReport(name=PurePath(path).name, path=path, error=error)


def _period(
    connection: Connection, repo: int, path: str, since: float, until: float
) -> RepoHistory:
    bad_rows: list[BadRow] = []
    history = load_history(connection, repo, bad_rows)
    still_open = (each.piece for each in history.pieces.values() if not each.piece.outcome)
    past_alarms = read_records(connection, repo, "alarm", (since, math.inf), bad_rows)
    alarms = (each for each in (*past_alarms, *history.alarms.values()) if each.raised_at <= until)
    return RepoHistory(
        name=_report(connection, repo, path).name,
        path=path,
        watched_from=history.coverage.first_at,
        open=tuple(sorted(still_open, key=lambda piece: (piece.opened_at, piece.subject))),
        ended=tuple(read_records(connection, repo, "piece", (since, until), bad_rows)),
        gaps=tuple(_gaps(connection, repo, history, since, until, bad_rows)),
        alarms=tuple(sorted(alarms, key=lambda alarm: alarm.raised_at)),
        closures=tuple(read_records(connection, repo, "closure", (since, until), bad_rows)),
        unreadable_rows=len(bad_rows),
    )


def _gaps(
    connection: Connection,
    repo: int,
    history: History,
    since: float,
    until: float,
    bad_rows: list[BadRow],
) -> list[Gap]:
    past = read_records(connection, repo, "gap", (since, math.inf), bad_rows)
    going_on = gap_until(history.coverage, until)
    return [gap for gap in (*past, going_on) if gap and gap.start < until]
