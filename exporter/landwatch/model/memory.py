"""What earlier scans of one repository saw. The store keeps a row per dictionary entry."""

from msgspec import Struct, field

from landwatch.model.agents import Attribution
from landwatch.model.declared import JobMemory, LedgerMemory, TaskMemory
from landwatch.model.facts import DiscardedWork, EditedFiles, Edits, TrunkView
from landwatch.model.forges import FollowedBranch, LastPoll, PullRequest


class Clock(Struct, frozen=True, omit_defaults=True):
    """When a thing was first seen in the state that `mark` describes."""

    mark: str
    started_at: float
    claimed: float | None = None
    """The thing's own date, if that lay in the future."""
    moved_by: float = 0
    """What was last added to `started_at`, because the wall clock was changed."""


class Followed(Struct, frozen=True):
    """Unlanded work, remembered so that its deletion is noticed."""

    subject: str
    commit: str
    is_branch: bool
    fingerprint: str
    changed_at: float
    pushed: bool = False
    gone: bool = False
    """Its branch or worktree had already left it."""
    content: str = ""
    base: str | None = None
    seen_at: float = 0
    """When a scan first listed this commit."""
    late_commit: str | None = None
    """Its tip when it was last late."""
    former_names: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()


class SeenWorktree(Struct, frozen=True):
    """A worktree as the last scan saw it."""

    branch: str | None
    worked_in: bool
    edits: Edits | None = field(name="dirt")
    """As it was when the worktree could last be read."""
    files: EditedFiles | None = None
    late: bool = False
    """Whether its edits were."""
    broken: bool = False
    in_progress: bool = False


class SeenStash(Struct, frozen=True):
    """A stash entry as the last scan saw it."""

    message: str
    late: bool


class Memory(Struct, frozen=True, kw_only=True):
    """Everything that one scan passes on to the next."""

    clocks: dict[str, Clock] = {}
    followed: dict[str, Followed] = {}
    witnesses: dict[str, bool] = {}
    worktrees: dict[str, SeenWorktree] = {}
    stashes: dict[str, SeenStash] = {}
    discarded: dict[str, DiscardedWork] = {}
    trunk: dict[str, TrunkView] = {}
    tasks: dict[str, TaskMemory] = {}
    retired_tasks: dict[str, TaskMemory] = {}
    """Those settled long ago, until they are saved. The store gives them back only by name."""
    ledger: dict[str, LedgerMemory] = {}
    jobs: dict[str, JobMemory] = {}
    attributions: dict[str, Attribution] = {}
    forge_polls: dict[str, LastPoll] = {}
    pull_requests: dict[str, PullRequest] = {}
    forge_branches: dict[str, FollowedBranch] = {}
