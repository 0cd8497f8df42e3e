"""What one scan saw in git. Strings are in the form `text.to_text` gives."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Fate(StrEnum):
    """Whether the work up to a commit is in trunk."""

    LANDED = "landed"
    EMPTY = "empty"
    """It has commits but no net change, so nothing to land."""
    UNLANDED = "unlanded"
    UNKNOWN = "unknown"


class Method(StrEnum):
    """How a landing was proved."""

    ANCESTOR = "ancestor"
    SAME_FILES = "same_files"
    CONTAINED = "contained"
    SQUASHED = "squashed"
    RESOLVED = "resolved"
    IN_PARTS = "in_parts"
    DESCENDANT = "descendant"
    PULL_REQUEST = "pull_request"


class Landing(Struct, frozen=True, omit_defaults=True):
    """Whether trunk has taken the work that leads up to one commit."""

    fate: Fate
    method: Method | None = None
    proof: str | None = None
    """The trunk commit that took it; unset for an ancestor of trunk."""
    proof_at: float | None = None
    witness: str | None = None
    """For `Method.DESCENDANT`, the later commit whose landing took this one along."""
    reason: str = ""
    """Why it could not be compared with trunk, if it could not."""
    base: str | None = None
    """Where the part that has not landed starts."""
    commits: int = 0
    files: int = 0
    fingerprint: str = ""
    """Of the change itself, so it survives a rebase."""
    content: str = ""
    """The same without the paths, so it also survives a rebase across a rename."""
    first_at: float = 0
    last_at: float = 0
    earlier: str | None = None
    """The commit below any empty commits and merges from trunk at the tip."""
    release_line: str | None = None
    """The release line that it was branched from, which stands for trunk in all of the above."""

    @property
    def pending(self) -> bool:
        """What cannot be proved counts as not landed."""
        return self.fate in (Fate.UNLANDED, Fate.UNKNOWN)


class Holder(StrEnum):
    """The strongest kind of ref that keeps a commit alive."""

    REMOTE = "remote"
    LOCAL = "local"
    """A branch or a tag."""
    OTHER_REF = "other_ref"
    NOTHING = "nothing"


class Tip(Struct, frozen=True):
    """The newest commit of one line of work."""

    commit: str
    landing: Landing
    changed_at: float
    """When its change last became different; 0 if that is not known."""
    holder: Holder = Holder.LOCAL
    former_names: tuple[str, ...] = ()
    """What its branch was called before it was renamed."""


class Edits(Struct, frozen=True):
    """A worktree's uncommitted changes."""

    files: int
    oldest_at: float
    newest_at: float
    fingerprint: str
    """Of their content."""
    version: str
    """Differs after any write, even one that changes nothing."""
    capped: bool = False
    """There are more than `files`, and the rest were not looked at."""
    filtered: int = 0
    """How many may only look changed, because landwatch does not run their clean filter."""


class Operation(Struct, frozen=True):
    """A rebase, merge, cherry-pick, revert or am in progress, or a left-over `index.lock`."""

    name: str
    last_step_at: float


class Worktree(Struct, frozen=True, kw_only=True):
    """The main checkout, or a linked worktree."""

    path: str
    is_main: bool = False
    head: str | None = None
    branch: str | None = None
    """During a rebase, the branch being rebased."""
    detached: Tip | None = None
    """Its HEAD, when that is on no branch."""
    edits: Edits | None = None
    changed: frozenset[str] = frozenset()
    """The paths of its uncommitted changes."""
    has_submodules: bool = False
    operation: Operation | None = None
    broken: str | None = None
    """Why it could not be read."""
    lock_reason: str | None = None
    created_at: float = 0
    has_committed: bool = False


class Stash(Struct, frozen=True):
    """One entry of the stash."""

    commit: str
    created_at: float
    message: str


class Unpushed(Struct, frozen=True):
    """Commits of local trunk that its remote lacks."""

    tip: str
    commits: int
    oldest_at: float
    oldest_authored_at: float


class Remote(Struct, frozen=True):
    """The remote that trunk is pushed to."""

    name: str
    seen_at: float | None
    """When the view of it was last brought up to date."""
    fresh: bool = False
    """This scan fetched it."""
    has_trunk: bool = True


class DeletedWork(Struct, frozen=True):
    """Work whose branch or worktree is gone."""

    subject: str
    tip: Tip
    is_branch: bool


class Outcome(StrEnum):
    """What became of work that is no longer where it was."""

    LANDED = "landed"
    LOST = "lost"
    DISCARDED = "discarded"
    MOVED = "moved"
    """Another branch, worktree or stash entry has it now."""
    ARCHIVED = "archived"
    """Only a tag, an ignored branch or another such ref has it."""


class Ending(Struct, frozen=True, kw_only=True):
    """What became of work that the last scan saw. Only the first scan to notice gives it."""

    subject: str
    of: Literal["commits", "edits", "stash"]
    outcome: Outcome
    commit: str | None = None
    """The newest version of the work."""
    trunk_commit: str | None = None
    landed_at: float | None = None
    release_line: str | None = None
    moved_to: str | None = None
    in_part: bool = False
    """Only some of the work ended so."""


class GitFacts(Struct, frozen=True, kw_only=True):
    """Everything that the checks know about a repository's branches, worktrees and stash."""

    path: str
    """Where git commands about this repository can be run."""
    is_clone: bool = True
    """Otherwise it is a remote, and `path` is landwatch's own copy of it."""
    trunk: str
    trunk_tips: tuple[str, ...] = ()
    """Local trunk and the remote's."""
    remote_trunk_tip: str | None = None
    branches: dict[str, Tip] = {}
    """Every local branch but trunk, the release lines and the ignored ones."""
    release_lines: tuple[str, ...] = ()
    worktrees: tuple[Worktree, ...] = ()
    deleted: tuple[DeletedWork, ...] = ()
    endings: tuple[Ending, ...] = ()
    witnesses: tuple[str, ...] = ()
    """Commits whose landing does or would prove an earlier one's."""
    stashes: tuple[Stash, ...] = ()
    unpushed: Unpushed | None = None
    remote: Remote | None = None
    remote_address: str | None = None
