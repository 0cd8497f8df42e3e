"""What the history carries from one scan of a repository to the next."""

from typing import Literal

from msgspec import Struct

from landwatch.model.gaps import Gap
from landwatch.model.history import AgentTotals, AlarmEnding, HistorySummary
from landwatch.model.report import Closure
from landwatch.model.work import Alarm, Piece, WorkOutcome

RecordKind = Literal["piece", "alarm", "gap", "closure"]
Record = Piece | Alarm | Gap | Closure
Records = dict[tuple[RecordKind, str], Record | None]
"""Finished records that the store is to write, or, for None, to take back."""


class Tracked(Struct, frozen=True, omit_defaults=True):
    """A piece of work that is open, or that may yet reopen, and how to recognise it."""

    piece: Piece
    places: tuple[str, ...] = ()
    """The branch, worktrees or stash entry that held it at the last scan."""
    merged: bool = False
    """Its commits went into another piece's branch. It keeps its name, and ends with that one."""
    tasks: dict[str, float | None] = {}
    """What each of its tasks has cost, by `task_key`."""
    missing: tuple[str, str, str] | None = None
    """The check, subject and fingerprint of the finding that reports it as gone."""
    claimed_at: float | None = None
    """The date of its first change, while that lies in the future."""
    counted: tuple[WorkOutcome, ...] = ()
    """The outcomes that the totals already have for it."""
    scan: int = 0
    """The number of the scan that last changed it."""


class ClockStep(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A jump in the wall clock between two scans, which may yet be undone."""

    at: float
    """What the clock said just after it."""
    by: float
    """Negative if the clock was set back."""
    scan: int
    """The number of the last scan before it."""
    cause: Literal["clock", "downtime", "unknown"] = "unknown"


class Coverage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """When, and for how long, a repository has been watched."""

    scans: int = 0
    watched: float = 0
    first_at: float | None = None
    """Of the first scan that completed."""
    attempted_at: float | None = None
    completed_at: float | None = None
    """Of the last scan that completed, or else of the first attempt."""
    interval: float | None = None
    duration: float = 0
    """Both are of that scan."""
    spacings: tuple[float, ...] = ()
    """The times between the latest scans."""
    booted: tuple[str, float] | None = None
    """The machine's boot id, and its uptime at `attempted_at`."""
    step: ClockStep | None = None


class History(Struct, frozen=True, kw_only=True):
    """The part of a repository's history that a scan can change. It does not grow with age."""

    coverage: Coverage = Coverage()
    pieces: dict[str, Tracked] = {}
    alarms: dict[str, Alarm] = {}
    """Those that are still going on, by `alarm_key`."""
    endings: dict[str, AlarmEnding] = {}
    closures: dict[str, float] = {}
    """When each of the latest closures was given, by its id."""
    agents: dict[str, AgentTotals] = {}
    false_alarms: dict[str, int] = {}

    def summary(self) -> HistorySummary:
        return HistorySummary(
            watched=self.coverage.watched,
            late_from={key: alarm.watched_at for key, alarm in self.alarms.items()},
            endings=self.endings,
            agents=self.agents,
            false_alarms=self.false_alarms,
        )
