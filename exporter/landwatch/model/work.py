"""The work history: each piece of work from its first change to its ending."""

from typing import Literal

from msgspec import Struct

from landwatch.model.agents import UNKNOWN
from landwatch.model.gaps import Gap
from landwatch.model.report import Closure, PullRequestLink, WaitingOn

WorkOutcome = Literal["landed", "closed", "declined", "lost", "discarded"]


class Piece(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One piece of work, through its renames, pushes, task and pull request."""

    id: str
    subject: str
    """Its latest name: its branch, or else its task, worktree or stash entry."""
    opened_at: float
    """Its first edit or commit, or the start of its task."""
    branch: str | None = None
    worktree: str | None = None
    task: str | None = None
    pull_request: PullRequestLink | None = None
    tip: str | None = None
    """Its newest commit."""
    fingerprint: str = ""
    stashes: tuple[str, ...] = ()
    """The stash entries that hold some of it."""
    agent: str = UNKNOWN
    author: str | None = None
    cost: float | None = None

    check: str | None = None
    """Of its most urgent finding. Unset while no check is timing it."""
    due_at: float | None = None
    """When that finding is, or was, late."""
    waiting_on: WaitingOn | None = None
    late_at: float | None = None
    """When it first went late."""
    late_checks: tuple[str, ...] = ()
    """Every check that has reported it as late."""
    taken_at: float | None = None
    """When it was first taken."""
    taken_by: str | None = None
    """Who took it last. The lease may have ended: see `holder`."""
    taken_until: float | None = None

    outcome: WorkOutcome | None = None
    """Unset while it is open."""
    ended_at: float | None = None
    commit: str | None = None
    """The trunk commit that took it, if it landed."""
    release_line: str | None = None
    """Where it landed, if not in trunk."""
    reason: str | None = None
    """Why it was closed, or ended without landing."""
    closed_by: str | None = None
    false_alarm: bool = False
    """A finding on it was closed as a false alarm."""

    @property
    def time_to_land(self) -> float | None:
        if self.outcome != "landed" or self.ended_at is None:
            return None
        return max(self.ended_at - self.opened_at, 0.0)

    def is_late(self, now: float) -> bool:
        return self.outcome is None and self.due_at is not None and now >= self.due_at

    def holder(self, now: float) -> str | None:
        return self.taken_by if self.taken_until and now < self.taken_until else None


class Alarm(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One unbroken stretch in which a finding was late, whether it is about work or a job."""

    check: str
    subject: str
    raised_at: float
    """When a scan first saw it late."""
    watched_at: float = 0
    """The repository's watched time at that moment."""
    ended_at: float | None = None
    false_alarm: bool = False


class RepoHistory(Struct, frozen=True, kw_only=True):
    """What happened in one repository during a period. Each part is oldest first."""

    name: str
    path: str
    watched_from: float | None = None
    """The first scan on record. Nobody was looking before it."""
    open: tuple[Piece, ...] = ()
    """As of the last scan, whenever they opened."""
    ended: tuple[Piece, ...] = ()
    gaps: tuple[Gap, ...] = ()
    """Those that overlap the period, uncut. One that is still going on ends with the period."""
    alarms: tuple[Alarm, ...] = ()
    """Those that were late at any time in the period."""
    closures: tuple[Closure, ...] = ()
    """All that were given in the period: snoozes, and those of jobs and tasks, too."""
    unreadable_rows: int = 0
    """How many stored records had to be left out."""
