"""Finds the times at which nobody was looking."""

from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from landwatch.model.report import ScanRecord

MISSED_SCANS = 3


class Gap(Struct, frozen=True):
    """A time in which no scan of a repository completed."""

    start: float
    end: float


def gaps(records: Sequence[ScanRecord], now: float) -> list[Gap]:
    """Stretches of over three intervals with no completed scan, in one repository's records.

    Single scans promise no interval, so those from cron are held to their usual spacing.
    """
    completed = [record for record in records if record.error is None]
    spacings = sorted(b.time - a.time for a, b in pairwise(completed))
    usual = max(spacings[len(spacings) // 2], 60) if len(spacings) >= 3 else None
    starts = [*records[:1], *(record for record in completed if record is not records[0])]
    found = []
    for record, after in zip(starts, [*starts[1:], None], strict=False):
        interval = record.interval or usual
        end, working = (after.time, after.duration) if after else (now, record.duration)
        if interval and end - record.time > MISSED_SCANS * interval + working:
            found.append(Gap(record.time, end))
    return found
