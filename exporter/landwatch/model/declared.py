"""Tasks, jobs and supervisors: what was promised, to hold against what landed."""

from typing import Literal

from msgspec import Struct

from landwatch.model.times import DAY

MAX_NAME_LENGTH = 200
"""Of a task's id or a job's name."""

RECENT = 7 * DAY
"""How long a settled task stays in the list and in the metrics."""

Claim = Literal["running", "paused", "blocked", "failed", "done"]
TaskState = Literal[
    "running", "paused", "blocked", "failed", "done", "verified", "no_change", "closed"
]
Outcome = Literal["success", "degraded", "failed", "crashed"]


class Origin(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where things stood when a task began, which tells its own work from what was there."""

    time: float
    base: str | None = None
    """Its branch's tip or worktree's HEAD; zeros if there was none yet, unset if nobody looked."""
    trunk: tuple[str, ...] = ()
    reused: bool = False
    """Another task had already reported done there."""


class Attempt(Struct, frozen=True, omit_defaults=True, gc=False):
    started_at: float
    tokens: int | None = None
    cost: float | None = None
    signature: str | None = None
    """Of its failure."""


class Task(Struct, kw_only=True, omit_defaults=True, gc=False):
    """All that was declared about one task. Only the ledger's fold changes it."""

    id: str
    origin: Origin
    attempts: tuple[Attempt, ...]
    claim: Claim = "running"
    claimed_at: float
    updated_at: float
    note: str = ""
    branch: str | None = None
    worktree: str | None = None
    expect_file: str | None = None
    change_optional: bool = False
    """It may finish with no change, as a read-only agent does."""
    standing: bool = False
    """It never finishes, so it can be blocked but not late."""
    commit: str | None = None
    """The last commit that it made, as its `done` report has it."""
    superseded: bool = False
    """A later task has its branch or worktree, so what is there now is not its work."""
    deadline_seconds: float | None = None
    max_attempts: int | None = None
    max_files: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None


class Run(Struct, frozen=True, kw_only=True):
    """One run of a recurring job."""

    id: str
    started_at: float
    ended_at: float | None = None
    outcome: Outcome | None = None
    note: str = ""
    host: str | None = None
    boot: str | None = None


class JobRuns(Struct, frozen=True, kw_only=True):
    """What the ledger says about one job."""

    running: Run | None = None
    latest: Run | None = None
    """The latest that ended."""
    latest_good: Run | None = None
    """The latest that succeeded or was only degraded."""
    degraded_in_a_row: int = 0


class TaskMemory(Struct, frozen=True, omit_defaults=True):
    """What earlier scans saw of one task."""


class JobMemory(Struct, frozen=True, omit_defaults=True):
    """What earlier scans saw of one job."""


class DeclaredFacts(Struct, frozen=True, kw_only=True):
    """What one scan learned about a repository's tasks, jobs and supervisors."""


class DeclaredSummary(Struct, frozen=True, kw_only=True):
    """Tasks and jobs as the report shows them."""
