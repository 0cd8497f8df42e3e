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


_PENDING = frozenset({Fate.UNLANDED, Fate.UNKNOWN})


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
        return self.fate in _PENDING

    @property
    def is_landed(self) -> bool:
        return self.fate == Fate.LANDED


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


class EditedFiles(Struct, frozen=True):
    """What a worktree's uncommitted changes hold, to tell later where they went."""

    blobs: dict[str, str]
    """The id that git would give each of the first files; zeros for one that was deleted."""
    head: str | None
    moves: int
    """How many entries the worktree's reflog had."""
    read_at: float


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
    files: EditedFiles | None = None
    has_submodules: bool = False
    operation: Operation | None = None
    broken: str | None = None
    """Why it could not be read."""
    in_progress: bool = False
    """It could not be read only because git is adding or removing it."""
    edits_were_committed: bool = False
    """It cannot be read, but the edits that the last scan saw are all in commits."""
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
    """Unlanded commits that their branch or worktree, or trunk, no longer has."""

    subject: str
    tip: Tip
    is_branch: bool
    dropped: tuple[str, ...] = ()
    """Which of the tip's commits are missing, unless all are."""
    paths: tuple[str, ...] = ()
    """Some of the files that they change."""
    kept_in: str | None = None
    """landwatch's copy of the remote, if the clone never had them."""


EndingOf = Literal["commits", "edits", "stash"]


class DiscardedWork(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Late uncommitted edits, a late stash entry, or a late commit that a rebase skipped."""

    subject: str
    of: EndingOf
    branch: str | None = None
    commit: str | None = None
    """The commit or stash entry that holds it, while git still has that."""
    title: str = ""
    paths: tuple[str, ...] = ()
    files: int = 0
    blobs: dict[str, str] = {}
    """Of edits, as in `EditedFiles`."""
    in_git: tuple[str, ...] = ()
    """The edited files that git has a copy of, because they were staged."""


class TrunkView(Struct, frozen=True):
    """Where trunk stands in one place: the clone, or its remotes."""

    tips: tuple[str, ...]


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
    of: EndingOf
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
    trunk_views: dict[str, TrunkView] = {}
    """The same, by a key that changes whenever they cannot be compared with the last scan's."""
    listed_at: float = 0
    """When the refs were listed, by the clock that dates files."""
    remote_trunk_tip: str | None = None
    branches: dict[str, Tip] = {}
    """Every local branch but trunk, the release lines and the ignored ones."""
    release_lines: tuple[str, ...] = ()
    worktrees: tuple[Worktree, ...] = ()
    deleted: tuple[DeletedWork, ...] = ()
    discarded: tuple[DiscardedWork, ...] = ()
    endings: tuple[Ending, ...] = ()
    undecided: tuple[str, ...] = ()
    """Keys of `Memory.followed` whose work has gone missing and has not been judged yet."""
    witnesses: tuple[str, ...] = ()
    """Commits whose landing does or would prove an earlier one's."""
    stashes: tuple[Stash, ...] = ()
    unpushed: Unpushed | None = None
    remote: Remote | None = None
    remote_address: str | None = None

    def former_names(self) -> dict[str, tuple[str, ...]]:
        """Of each branch that has been renamed, even if it has been deleted since."""
        tips = {each.subject: each.tip for each in self.deleted} | self.branches
        return {name: tip.former_names for name, tip in tips.items() if tip.former_names}
