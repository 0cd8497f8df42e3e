"""Counts watched time, and notices the gaps in it, one scan at a time."""

from statistics import median_high

from msgspec.structs import replace

from landwatch.history.state import Coverage, Records
from landwatch.model.gaps import MISSED_SCANS, Gap
from landwatch.model.report import ScanRecord
from landwatch.model.times import HOUR, MINUTE

_KEPT_SPACINGS = 9


def add_scan(
    coverage: Coverage, scan: ScanRecord, records: Records, *, restarted: bool = False
) -> Coverage:
    """`restarted` says that this is a server's first scan, so nobody watched just before it."""
    now = scan.time
    elapsed = max(now - (coverage.attempted_at or now), 0)
    if restarted or elapsed > _allowed(coverage, scan.duration):
        elapsed = 0
    after = replace(
        coverage,
        scans=coverage.scans + 1,
        watched=coverage.watched + elapsed,
        first_at=coverage.first_at or (None if scan.error else now),
        attempted_at=now,
    )
    if coverage.completed_at is not None:
        if scan.error is not None:
            return after
        if gap := gap_until(replace(coverage, duration=scan.duration), now):
            records["gap", str(coverage.scans)] = gap
        spacings = (*coverage.spacings, round(now - coverage.completed_at))
        after = replace(after, spacings=spacings[-_KEPT_SPACINGS:])
    return replace(after, completed_at=now, interval=scan.interval, duration=scan.duration)


def gap_until(coverage: Coverage, now: float) -> Gap | None:
    """The gap since the last completed scan, if the next is overdue."""
    start = coverage.completed_at
    if start is not None and now - start > _allowed(coverage, coverage.duration):
        return Gap(start, now)
    return None


def _allowed(coverage: Coverage, duration: float) -> float:
    """Single scans promise no interval, so they are held to their usual spacing, within reason."""
    usual = median_high(coverage.spacings) if len(coverage.spacings) >= 3 else 20 * MINUTE
    return MISSED_SCANS * (coverage.interval or min(max(usual, MINUTE), HOUR)) + duration
