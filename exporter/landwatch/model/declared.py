"""Tasks, jobs and supervisors: what was promised, to hold against what landed."""

from typing import Literal

from msgspec import Struct

from landwatch.model.facts import Landing
from landwatch.model.supervisor import Supervisor
from landwatch.model.times import DAY

MAX_NAME_LENGTH = 200
"""Of a task's id or a job's name."""

RECENT = 7 * DAY
"""How long a settled task stays in the list and in the metrics."""

MAX_SETTLED = 5000
"""The most settled tasks that the metrics cover. Older ones are retired early."""

LAST_READ = "last read"
"""The one key of `Memory.ledger`."""

Claim = Literal["running", "paused", "blocked", "failed", "done"]
TaskState = Literal[
    "running", "paused", "blocked", "failed", "stopped", "done", "verified", "no_change", "closed"
]
Outcome = Literal["success", "degraded", "failed", "crashed"]


class TaskStart(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where things stood when a task began, which tells its own work from what was there."""

    time: float
    base: str | None = None
    """Its branch's tip or worktree's HEAD; zeros if there was none yet, unset if nobody looked."""
    trunk: tuple[str, ...] = ()
    reused: bool = False
    """Another task had already reported done there."""

    @property
    def can_adopt(self) -> bool:
        """Whether work that was already there, and not yet in trunk, is the task's."""
        return bool(self.trunk) and not self.reused


class Attempt(Struct, frozen=True, omit_defaults=True, gc=False):
    """One try at a task, and what it used."""

    started_at: float
    tokens: int | None = None
    cost: float | None = None
    signature: str | None = None
    """Of its failure."""


class Task(Struct, kw_only=True, omit_defaults=True, gc=False):
    """All that was declared about one task. Only the ledger's fold changes it."""

    id: str
    origin: TaskStart
    attempts: tuple[Attempt, ...]
    claim: Claim = "running"
    claimed_at: float
    updated_at: float
    note: str = ""
    agent: str | None = None
    """The coding agent that works on it, such as `claude-code`."""
    session: str | None = None
    """The harness's session that it runs in. That is its own id, unless it is a subagent."""
    attended: bool = False
    """A user sits at it, so it may wait for them as long as it likes."""
    process: str | None = None
    """Where the harness's process can be found, to tell whether it has died."""
    stopped: bool = False
    """Its claim is `done` only in that it has stopped working. It promised nothing."""
    branch: str | None = None
    worktree: str | None = None
    expect_file: str | None = None
    change_optional: bool = False
    """It may finish with no change, as a read-only agent does."""
    shared: bool = False
    """Its worktree is somebody else's, who goes on working there."""
    standing: bool = False
    """It never finishes, so it can be blocked but not late."""
    commit: str | None = None
    """The last commit that it made, as its `done` report has it."""
    superseded: bool = False
    """A later task has its branch or worktree, so what is there now is not its work."""
    joined_at: float | None = None
    """When a later task came to its place. Until it says done, later commits are not its own."""
    deadline_seconds: float | None = None
    max_attempts: int | None = None
    max_files: int | None = None
    max_tokens: int | None = None
    max_cost: float | None = None

    @property
    def is_session(self) -> bool:
        return self.session == self.id

    @property
    def state(self) -> TaskState:
        """As far as its own reports go."""
        return "stopped" if self.stopped else self.claim

    @property
    def report(self) -> str:
        """Changes whenever it claims something new."""
        return f"{self.claim} {self.claimed_at} {self.commit or ''}"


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


class TaskMemory(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """What earlier scans saw of one task."""

    report: str = ""
    started_at: float = 0
    counted_from: float = 0
    """Attempts before this belong to an earlier use of its id."""
    branch: str | None = None
    commit: str | None = None
    fingerprint: str = ""
    output_at: float = 0
    waiting: str = ""
    """The report under which it last had work that was not in trunk."""
    pushed: bool = False
    """Its work has been on a remote since its latest report."""
    landed_at: float = 0
    settled: Literal["verified", "no_change"] | None = None
    task: Task | None = None
    """Kept for one that is not in the ledger, since its harness will forget it."""

    def settles(self, task: Task) -> bool:
        return self.settled is not None and self.report == task.report


class FilePosition(Struct, frozen=True, array_like=True):
    """How much of one file of the ledger was read, and the checksum of those bytes."""

    offset: int = 0
    checksum: int = 0


class LedgerMemory(Struct, frozen=True):
    """How far the last scan read. A retired task needs a new look only after a later event."""

    files: dict[str, FilePosition]
    tasks: int
    """How many were not retired."""


class JobMemory(Struct, frozen=True, omit_defaults=True):
    """What earlier scans saw of one job."""

    first_seen_at: float = 0


class Work(Struct, frozen=True, kw_only=True, gc=False):
    """The last commit that a task itself made."""

    commit: str
    landing: Landing
    committed_at: float
    pushed: bool = False
    more_pending: bool = False
    """Its branch or worktree has commits that have not landed."""
    deleted: bool = False
    """It has not landed, and no ref or worktree has it. Known only for a task that has stopped."""


class TaskFacts(Struct, frozen=True, kw_only=True, gc=False):
    """One task, with what git and earlier scans show of it."""

    task: Task
    seen: TaskMemory
    branch: str | None = None
    worktree: str | None = None
    """Both as they are now, which need not be as they were declared."""
    work: Work | None = None
    file_written_at: float | None = None
    in_ledger: bool = True
    delegated_until: float = 0
    """For a session: when the last task that answered for it ended. Infinite while one runs."""


class Delivery(Struct, frozen=True):
    """A commit of trunk that touched a job's `lands` paths."""

    commit: str
    time: float


class JobFacts(Struct, frozen=True):
    """One job, with its runs and what it last delivered."""

    name: str
    runs: JobRuns
    delivery: Delivery | None = None


class DeclaredFacts(Struct, frozen=True, kw_only=True):
    """What one scan learned about a repository's tasks, jobs and supervisors."""

    tasks: tuple[TaskFacts, ...] = ()
    settled: tuple[TaskFacts, ...] = ()
    """Those that a recent scan settled, which need no second look."""
    forgotten: frozenset[str] = frozenset()
    ledger_position: dict[str, FilePosition] = {}
    jobs: tuple[JobFacts, ...] = ()
    supervisors: tuple[Supervisor, ...] = ()
    scratch_worktrees: tuple[str, ...] = ()


class TaskStatus(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One task as a report shows it."""

    id: str
    state: TaskState
    since: float
    branch: str | None = None
    worktree: str | None = None
    expect_file: str | None = None
    commit: str | None = None
    note: str = ""
    agent: str | None = None
    attempts: int = 1
    tokens: int | None = None
    cost: float | None = None
    done_to_landed: float | None = None

    @property
    def is_open(self) -> bool:
        return self.state not in ("verified", "no_change", "closed")


class JobStatus(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One job as a report shows it."""

    name: str
    succeeded_at: float | None = None
    latest: Run | None = None
    running: bool = False


class DeclaredSummary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Tasks and jobs as the report shows them. The figures cover the `RECENT` past."""

    tasks: tuple[TaskStatus, ...] = ()
    """All that are open, then the latest of the rest."""
    by_state: dict[TaskState, int] = {}
    done_to_landed: dict[str, float] = {}
    first_attempt_success: float | None = None
    tokens_per_verified: float | None = None
    cost_per_verified: float | None = None
    jobs: tuple[JobStatus, ...] = ()
