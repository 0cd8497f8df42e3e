"""Notices that the wall clock was changed, and keeps that from leaving a mark.

Nothing says which side of a jump was right. So when the clock goes back, every age carries on
from where it was. When a jump is undone, the times that were noted in between are corrected.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from landwatch.history.state import ClockStep, Coverage, History, Records, Tracked
from landwatch.model.memory import Clock, Memory
from landwatch.model.times import DAY, HOUR, MINUTE, format_duration

TOLERANCE = 5 * MINUTE
"""Smaller changes are what time synchronisation does every day."""
_NAMED_WHEN_BACK = HOUR
_NAMED_WHEN_FORWARD = 4 * MINUTE
"""Too short to alert, since a virtual machine that wakes from sleep sees the same."""
_STAMPS = ("opened_at", "late_at", "taken_at", "ended_at")


class Reading(Struct, frozen=True):
    """The wall clock, and the machine's boot id and uptime, which nobody sets."""

    now: float
    booted: tuple[str, float] | None


class Adjusted(Struct, frozen=True):
    """A repository's history and memory, fitted to the clock as it is now."""

    history: History
    memory: Memory
    records: Records = {}
    misdated: tuple[int, float] | None = None
    """How many of the latest scans were recorded at a wrong time, and what to add to it."""


def clock_notice(history: History, now: float) -> str | None:
    step = history.coverage.step
    if not step or step.cause != "clock":
        return None
    size = format_duration(round(abs(step.by) / MINUTE) * MINUTE)
    if step.by < 0 and now - step.at < _NAMED_WHEN_BACK:
        return f"the clock was set back by {size}, so work may be older than it looks; check it"
    if step.by > 0 and now - step.at < _NAMED_WHEN_FORWARD:
        return f"the clock jumped forward by {size}, so work may be newer than it looks; check it"
    return None


def adjust(history: History, memory: Memory, reading: Reading) -> Adjusted | None:
    """None if the clock has simply run on since the last scan."""
    coverage, now = history.coverage, reading.now
    if coverage.attempted_at is None:
        return None
    passed, ran = now - coverage.attempted_at, _uptime_since(coverage, reading)
    jump = passed - (ran or 0)
    if abs(jump) < TOLERANCE and passed < TOLERANCE:
        return None
    earlier = coverage.step
    if earlier and _undoes(earlier, jump, now, ran):
        # Without an uptime, time that really passed cannot be told from the jump.
        by = jump if ran is not None or jump < 0 else min(jump, -earlier.by)
        return _undo(history, memory, earlier, by, reading)

    is_sure = jump < 0 or ran is not None
    step = ClockStep(at=now, by=jump, scan=coverage.scans, cause="clock" if is_sure else "unknown")
    if jump <= -TOLERANCE:
        clocks = {key: _moved(clock, jump) for key, clock in memory.clocks.items()}
        memory = _with_jobs_moved(replace(memory, clocks=clocks), jump, lambda at: True)
        coverage = replace(_moved_coverage(coverage, jump, reading), step=step)
        return Adjusted(replace(history, coverage=coverage), memory)
    if jump < TOLERANCE:
        step = replace(step, by=passed, cause="downtime")
    else:
        memory = _with_claims_believed(memory, now, jump)
    if earlier and abs(earlier.by) > step.by and now - earlier.at < DAY:
        step = earlier
    return Adjusted(replace(history, coverage=replace(coverage, step=step)), memory)


def has_jumped(before: Reading, after: Reading) -> bool:
    """For two readings by one process."""
    passed = after.now - before.now
    ran = after.booted[1] - before.booted[1] if before.booted and after.booted else max(passed, 0)
    return abs(passed - ran) >= TOLERANCE


def _uptime_since(coverage: Coverage, reading: Reading) -> float | None:
    if not coverage.booted or not reading.booted or coverage.booted[0] != reading.booted[0]:
        return None
    ran = reading.booted[1] - coverage.booted[1]
    return ran if ran >= 0 else None


def _undoes(earlier: ClockStep, jump: float, now: float, ran: float | None) -> bool:
    if earlier.by < 0:
        return jump > -earlier.by / 2
    if earlier.cause == "downtime" and ran is not None:
        return False
    return jump <= -TOLERANCE and -jump <= earlier.by + TOLERANCE and now < earlier.at + DAY


def _undo(
    history: History, memory: Memory, step: ClockStep, by: float, reading: Reading
) -> Adjusted:
    last_at = history.coverage.attempted_at or 0
    # No true time lies in the future, but one in the past may be from before the clock went back.
    first_at = step.at - max(step.by / 2, TOLERANCE)

    def is_misdated(at: float) -> bool:
        return first_at <= at <= last_at + TOLERANCE

    clocks = {
        key: _moved(clock, by) if clock.moved_by < 0 or is_misdated(clock.started_at) else clock
        for key, clock in memory.clocks.items()
    }
    memory = replace(memory, clocks=clocks)
    memory = _with_jobs_moved(memory, by, lambda at: by > 0 or is_misdated(at))

    records: Records = {}
    pieces = dict(history.pieces)
    for key, tracked in history.pieces.items():
        if tracked.scan > step.scan:
            pieces[key] = _redated(tracked, by, is_misdated, step)
            if tracked.piece.outcome:
                records["piece", key] = pieces[key].piece
    # What went late only because the clock ran ahead was never late.
    alarms = {
        key: replace(alarm, raised_at=alarm.raised_at + by * is_misdated(alarm.raised_at))
        for key, alarm in history.alarms.items()
        if by > 0 or not is_misdated(alarm.raised_at)
    }
    if by < 0:
        records["gap", str(step.scan)] = None
    coverage = replace(_moved_coverage(history.coverage, by, reading), step=None)
    history = replace(history, coverage=coverage, pieces=pieces, alarms=alarms)
    return Adjusted(history, memory, records, (coverage.scans - step.scan, by))


def _redated(
    tracked: Tracked, by: float, is_misdated: Callable[[float], bool], step: ClockStep
) -> Tracked:
    piece = tracked.piece
    stamps = {name: getattr(piece, name) for name in _STAMPS}
    piece = replace(piece, **{n: at + by for n, at in stamps.items() if at and is_misdated(at)})
    if piece.ended_at:
        piece = replace(piece, ended_at=max(piece.ended_at, piece.opened_at))
    if by < 0 and (stamps["late_at"] or 0) > step.at - step.by:
        piece = replace(piece, late_at=None, late_checks=())
    return replace(tracked, piece=piece)


def _moved(clock: Clock, by: float) -> Clock:
    return replace(clock, started_at=clock.started_at + by, moved_by=by)


def _with_jobs_moved(memory: Memory, by: float, is_chosen: Callable[[float], bool]) -> Memory:
    jobs = {
        name: replace(job, first_seen_at=job.first_seen_at + by)
        for name, job in memory.jobs.items()
        if job.first_seen_at and is_chosen(job.first_seen_at)
    }
    return replace(memory, jobs=memory.jobs | jobs)


def _with_claims_believed(memory: Memory, now: float, jump: float) -> Memory:
    """Dates that lay in the future until this jump were right, and the clock was behind."""
    clocks = {
        key: Clock(clock.mark, clock.claimed, moved_by=jump)
        for key, clock in memory.clocks.items()
        if clock.claimed and now - jump <= clock.claimed <= now
    }
    return replace(memory, clocks=memory.clocks | clocks)


def _moved_coverage(coverage: Coverage, by: float, reading: Reading) -> Coverage:
    return replace(
        coverage,
        attempted_at=reading.now,
        completed_at=min((coverage.completed_at or 0) + by, reading.now),
        booted=reading.booted,
    )
