"""The picture of a period: work opened and ended over time, and when nobody was watching."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from landwatch.model.times import format_duration
from landwatch.report.work import WorkReport

SLOTS = 24
_TICKS = 4
_LEAST_SCALE = 3
"""So that one piece of work does not fill the picture."""
_NARROWEST_GAP = 0.5


class Box(Struct, frozen=True):
    """A rectangle, in percent of the picture."""

    kind: str
    x: float
    y: float
    width: float
    height: float
    title: str


class Timeline(Struct, frozen=True):
    """Opened work hangs below the middle line. Landed work stands on it, and lost work on that."""

    boxes: list[Box]
    ticks: list[float]
    """Evenly spaced times, from the start of the period to its end."""
    totals: dict[str, int]
    slot: float
    """The seconds that one bar stands for."""


def draw_timeline(work: WorkReport) -> Timeline:
    length = work.until - work.since

    def by_slot(times: Iterable[float | None]) -> Counter[int]:
        inside = (time for time in times if time and time >= work.since)
        return Counter(min(int((t - work.since) / length * SLOTS), SLOTS - 1) for t in inside)

    opened = by_slot(piece.opened_at for _, piece in work.open + work.ended)
    landed = by_slot(piece.ended_at for _, piece in work.landed)
    lost = by_slot(p.ended_at for _, p in work.ended if p.outcome == "lost")
    unit = 48 / max(_LEAST_SCALE, *opened.values(), *(landed + lost).values(), 0)

    boxes = []
    for gap in work.merged_gaps():
        width = max(100 * (gap.end - gap.start) / length, _NARROWEST_GAP)
        x = min(100 * (gap.start - work.since) / length, 100 - width)
        title = f"not watched for {format_duration(gap.end - gap.start)}"
        boxes.append(Box("gap", x, 0, width, 100, title))
    for slot in range(SLOTS):
        for kind, count, top in (
            ("opened", opened[slot], 50),
            ("landed", landed[slot], 50 - unit * landed[slot]),
            ("lost", lost[slot], 50 - unit * (landed[slot] + lost[slot])),
        ):
            if count:
                x, width = 100 * (slot + 0.1) / SLOTS, 80 / SLOTS
                boxes.append(Box(kind, x, top, width, unit * count, f"{count:,} {kind}"))
    ticks = [work.since + length * tick / _TICKS for tick in range(_TICKS + 1)]
    totals = {"landed": landed.total(), "lost": lost.total(), "opened": opened.total()}
    return Timeline(boxes, ticks, totals, length / SLOTS)
