"""The part of the stored history that every report carries, so that a scrape reads no file."""

from msgspec import Struct

from landwatch.model.times import DAY, HOUR, MINUTE

TIME_TO_LAND_BUCKETS = (
    *(minutes * MINUTE for minutes in (5, 15, 30)),
    *(hours * HOUR for hours in (1, 2, 4, 8)),
    *(days * DAY for days in (1, 3, 7, 30)),
)


class AgentTotals(Struct, frozen=True, omit_defaults=True):
    """Every ending of one agent's work in one repository. Retention takes nothing off."""

    ended: dict[str, int] = {}
    """By outcome."""
    landed_within: tuple[int, ...] = (0,) * len(TIME_TO_LAND_BUCKETS)
    """For each of `TIME_TO_LAND_BUCKETS`."""
    seconds_to_land: float = 0


class AlarmEnding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How the work of a late finding ended, for its "resolved" message."""

    check: str
    subject: str
    outcome: str
    commit: str | None = None
    release_line: str | None = None
    reason: str | None = None
    closed_by: str | None = None
    noticed_at: float = 0


class HistorySummary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One repository's watched time and running totals. They survive restarts."""

    watched: float = 0
    """For how many seconds it has been watched. Sleep, downtime and clock changes add none."""
    late_from: dict[str, float] = {}
    """The value of `watched` when each late finding was first seen late, by `alarm_key`."""
    piling_up: bool = False
    """Whether work was piling up at the last scan."""
    endings: dict[str, AlarmEnding] = {}
    """Of the late findings that ended in the last ten minutes, by `alarm_key`."""
    agents: dict[str, AgentTotals] = {}
    false_alarms: dict[str, int] = {}
    """By check."""

    def watched_late(self, check: str, subject: str) -> float:
        """For how long a finding has been watched being late, as of the last attempt to scan."""
        return self.watched - self.late_from.get(alarm_key(check, subject), self.watched)


def alarm_key(check: str, subject: str) -> str:
    return f"{check} {subject}"
