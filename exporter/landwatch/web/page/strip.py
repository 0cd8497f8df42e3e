"""A repository's latest scans as a row of marks, and the day's gaps in words."""

from typing import Literal

from msgspec import Struct

from landwatch.model.gaps import Gap
from landwatch.model.report import ScanRecord
from landwatch.model.text import counted
from landwatch.model.times import DAY, format_duration, format_time
from landwatch.model.work import RepoHistory

SCANS_SHOWN = 60


class Mark(Struct, frozen=True, order=True):
    """One scan, or one gap between scans."""

    time: float
    kind: Literal["clear", "late", "failed", "gap"]
    title: str
    label: str = ""


class Strip(Struct, frozen=True):
    """`gaps` also has those from before the first mark."""

    marks: list[Mark]
    gaps: list[Gap]
    summary: str


def draw_strip(records: list[ScanRecord], history: RepoHistory, now: float) -> Strip:
    """`history` is that of the last day."""
    gaps = list(history.gaps)
    if not records:
        return Strip([], gaps, "No scans on record")
    marks = [_scan_mark(record) for record in records]
    failed = sum(mark.kind == "failed" for mark in marks)
    for gap in (gap for gap in gaps if gap.start >= records[0].time):
        length = format_duration(gap.end - gap.start)
        title = f"No scan from {format_time(gap.start)} to {format_time(gap.end)}"
        marks.append(Mark((gap.start + gap.end) / 2, "gap", title, f"{length} gap"))
    parts = [f"{counted(len(records), 'scan')} in {format_duration(now - records[0].time)}"]
    if failed:
        parts.append(f"{failed} failed")
    if history.watched_from is not None:
        known = format_duration(now - history.watched_from)
        period = "in the last 24h" if history.watched_from <= now - DAY else f"in its first {known}"
        parts.append(f"{counted(len(gaps), 'gap') if gaps else 'no gaps'} {period}")
    return Strip(sorted(marks), gaps, ", ".join(parts))


def _scan_mark(record: ScanRecord) -> Mark:
    when = format_time(record.time)
    if record.error is not None:
        return Mark(record.time, "failed", f"{when}: failed")
    late = sum(record.late.values())
    return Mark(record.time, "late" if late else "clear", f"{when}: {late} late")
