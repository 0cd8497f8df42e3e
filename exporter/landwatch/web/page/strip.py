"""A repository's recent scans, as a row of marks in which gaps stand out."""

from typing import Literal

from msgspec import Struct

from landwatch.model.gaps import gaps
from landwatch.model.report import ScanRecord
from landwatch.model.text import counted
from landwatch.model.times import format_duration, format_time

SCANS_SHOWN = 60


class Mark(Struct, frozen=True, order=True):
    time: float
    kind: Literal["clear", "late", "failed", "gap"]
    title: str
    label: str = ""


class Strip(Struct, frozen=True):
    marks: list[Mark]
    summary: str


def draw_strip(records: list[ScanRecord], now: float) -> Strip:
    if not records:
        return Strip([], "No scans on record")
    marks = [_scan_mark(record) for record in records]
    failed = sum(mark.kind == "failed" for mark in marks)
    found = gaps(records, now)
    for gap in found:
        length = format_duration(gap.end - gap.start)
        title = f"No scan from {format_time(gap.start)} to {format_time(gap.end)}"
        marks.append(Mark((gap.start + gap.end) / 2, "gap", title, f"{length} gap"))
    parts = [f"{counted(len(records), 'scan')} in {format_duration(now - records[0].time)}"]
    if failed:
        parts.append(f"{failed} failed")
    parts.append(counted(len(found), "gap") if found else "no gaps")
    return Strip(sorted(marks), ", ".join(parts))


def _scan_mark(record: ScanRecord) -> Mark:
    when = format_time(record.time)
    if record.error is not None:
        return Mark(record.time, "failed", f"{when}: failed")
    late = sum(record.late.values())
    return Mark(record.time, "late" if late else "clear", f"{when}: {late} late")
