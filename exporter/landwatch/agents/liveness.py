"""Tells from the store, with no server to ask, whether a scanner is still at work."""

from collections.abc import Iterable

from msgspec import Struct

from landwatch.config.settings import Config
from landwatch.git.target import Target
from landwatch.model.report import RepoReport
from landwatch.model.times import format_duration
from landwatch.store.database import StoreError
from landwatch.store.reading import stored_history, stored_reports

_MISSED_SCANS = 3


class Coverage(Struct, frozen=True):
    """What is known of one repository from outside the scanner."""

    report: RepoReport
    lapse: str | None
    """Why nobody can be said to be looking at it."""


def coverage(config: Config, targets: Iterable[Target], now: float) -> list[Coverage]:
    try:
        stored = {report.path: report for report in stored_reports(config.state_dir)}
        intervals = {scan.repo: scan.interval for scan in stored_history(config.state_dir, limit=1)}
    except StoreError as error:
        return [Coverage(RepoReport(name=t.name, path=t.path), str(error)) for t in targets]
    reports = (stored.get(t.path) or RepoReport(name=t.name, path=t.path) for t in targets)
    # A single scan, as from cron, promises no interval of its own.
    return [
        Coverage(report, _lapse(report, intervals.get(report.name) or config.interval, now))
        for report in reports
    ]


def _lapse(report: RepoReport, interval: float, now: float) -> str | None:
    cause = f" (the latest attempt failed: {report.error})" if report.error else ""
    if report.scanned_at is None:
        return f"no scan has ever completed{cause}"
    # A time in the future is no evidence of life either.
    age = abs(now - report.scanned_at)
    if age > _MISSED_SCANS * interval + report.duration:
        return f"no scan has completed for {format_duration(age)}{cause}"
    return None
