"""Reads the store from outside the scanner. Safe beside `serve`; raises StoreError."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from landwatch.model.gaps import gaps
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.model.work import RepoHistory
from landwatch.store.database import reading
from landwatch.store.scans import KEPT_SCANS, read_scans


def stored_reports(state_dir: Path) -> list[RepoReport]:
    """The last report of every repository that was ever scanned with this state folder."""
    with reading(state_dir) as connection:
        rows = connection.execute("SELECT report FROM repos ORDER BY path")
        return [msgspec.json.decode(report, type=RepoReport) for (report,) in rows]


def stored_history(
    state_dir: Path, repo: str | None = None, since: float = 0, limit: int = KEPT_SCANS
) -> list[ScanRecord]:
    """Up to `limit` of each repository's latest scans, oldest first. `repo` is a path or a name."""
    with reading(state_dir) as connection:
        repos = connection.execute("SELECT id, path FROM repos ORDER BY path").fetchall()
        chosen = [number for number, path in repos if repo in (None, path)] or [
            number
            for number, _ in repos
            if any(last.repo == repo for last in read_scans(connection, number, 0, 1))
        ]
        return [scan for number in chosen for scan in read_scans(connection, number, since, limit)]


def work_history(
    state_dir: Path, since: float, until: float, paths: Collection[str] | None = None
) -> list[RepoHistory]:
    """What happened in a period, in the repositories with these paths or in all on record."""
    return [
        RepoHistory(
            name=report.name,
            path=report.path,
            gaps=tuple(
                gap
                for gap in gaps(stored_history(state_dir, report.path), until)
                if gap.end >= since
            ),
        )
        for report in stored_reports(state_dir)
        if paths is None or report.path in paths
    ]
