"""What a forge says about pull requests, and what git shows of the same work."""

from typing import Literal

from msgspec import Struct

from landwatch.model.agents import Attribution
from landwatch.model.facts import Ending, Tip

DECLINED = "declined"
"""The id of the closure that stands for a pull request which a person closed unmerged."""

CheckState = Literal["none", "running", "passed", "failed", "unknown"]
ReviewState = Literal["none", "approved", "changes_requested"]


class Summary(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A pull request as a forge lists it."""

    number: int
    state: Literal["open", "merged", "closed"]
    branch: str
    head: str
    base: str
    fork: str | None = None
    """The project that its branch is in, if that is another; empty once it is deleted."""
    login: str = ""
    body: str = ""
    """Only the words in it that mark an agent's work are kept."""
    labels: tuple[str, ...] = ()
    draft: bool = False
    created_at: float = 0
    updated_at: float = 0
    ended_at: float = 0
    merge_commit: str | None = None
    conflict: bool | None = None
    """Unset while the forge has not worked it out."""
    queued: bool = False
    """The forge will merge it by itself."""
    obstacle: str = ""
    """Anything else that the forge says is in the way, in words."""
    checks_and_reviews: str = ""
    """Differs whenever they do, as far as the list tells."""


class Details(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What takes more requests to learn, and so is read only for a followed pull request."""

    checks: CheckState = "unknown"
    check_names: tuple[str, ...] = ()
    """Those that failed, or else those that are running."""
    checks_at: float = 0
    """When the checks came to be in that state; 0 if the forge does not say."""
    review: ReviewState = "none"
    reviewers: tuple[str, ...] = ()
    """Those whose verdict that is."""
    reviewed_at: float = 0
    ready_at: float = 0
    """When it last stopped being a draft, or was opened again."""
    is_provisional: bool = False
    """They may change while the summary does not."""
    merge_commit: str | None = None
    """Where the list leaves it out."""
    closed_by: str | None = None
    """Unset if the forge does not say."""
    closed_by_bot: bool = False
    closed_by_deletion: bool = False
    """Its branch or its base was deleted, and that may be what closed it."""


class PullRequest(Struct, frozen=True, omit_defaults=True):
    """One pull request, or merge request, as it was last read."""

    remote: str
    """The one whose project it is in."""
    url: str
    summary: Summary
    details: Details | None = None
    """Unset until it is followed."""

    @property
    def key(self) -> str:
        return f"{self.remote} {self.summary.number}"

    @property
    def merge_commit(self) -> str | None:
        return self.summary.merge_commit or (self.details and self.details.merge_commit) or None

    @property
    def is_declined(self) -> bool:
        """A person decided against it."""
        details = self.details or Details()
        by_nobody = details.closed_by_bot or details.closed_by_deletion or not details.closed_by
        return self.summary.state == "closed" and not by_nobody


class LastPoll(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How far one project has been read."""

    url: str
    read_at: float | None = None
    """When a poll last completed."""
    cursor: float = 0
    """By the forge's clock. Every change before it has been seen."""
    looked_up: dict[str, bool] = {}
    """The branches whose pull requests are all known, and whether each was pushed by then."""
    error: str | None = None
    """Why the latest attempt failed."""
    retry_at: float = 0
    """The forge asked to be left alone until then."""


class FollowedBranch(Struct, frozen=True, omit_defaults=True):
    """A branch with unlanded work on the forge, remembered so that its ending is noticed."""

    commit: str
    name_on_forge: str
    fingerprint: str = ""
    is_only_there: bool = False
    """The clone has no version of it, so the git checks do not follow it."""
    attribution: Attribution = Attribution()


class PushedWork(Struct, frozen=True, kw_only=True):
    """One followed branch whose work has not landed."""

    tip: Tip
    """The newest version of the work that the forge has, or had."""
    pull_request: PullRequest | None = None
    """Its open one, or else the last one that this work was in."""
    is_in_head: bool = False
    """The pull request has all of `tip`."""
    is_looked_up: bool = True
    """Otherwise it may have a pull request that no poll has seen yet."""
    covers: frozenset[str] = frozenset()
    """The fingerprints of the clone's versions that `tip` contains, or is a rebase of."""
    carried_by: PullRequest | None = None
    """Another branch's open pull request, which has this work and leads to trunk."""
    is_duplicate: bool = False
    """It only moved because another branch was merged into it, whose finding has this work."""
    doubt: str = ""
    """Why git cannot tell yet whether a merged pull request is in trunk."""
    conflicts: tuple[str, ...] | None = None
    """The files in which it conflicts with its base; unset if git has not tried."""
    has_dead_base: bool = False
    """Its open pull request's base was itself merged, so merging it would strand the work."""
    kept_in: str = ""
    """For work that only the forge had and has deleted: the private copy that still has it."""
    attribution: Attribution = Attribution()
    author: str | None = None


class ForgeStatus(Struct, frozen=True, kw_only=True):
    """When a repository's forge was last read, and why the latest attempt failed if it did."""

    url: str
    read_at: float | None = None
    error: str | None = None
    requests: int = 0
    """Since this process started."""
    quota_remaining: int | None = None


class ForgeFacts(Struct, frozen=True, kw_only=True):
    """What the checks on pull requests know about one repository."""

    status: ForgeStatus | None = None
    """Unset if the repository is on no configured forge."""
    branches: dict[str, PushedWork] = {}
    endings: tuple[Ending, ...] = ()
    """Of work that was only on the forge. Only the first scan to notice gives each."""
    suggestion: str | None = None
    """The hosted forge that the repository is on, when `--forge` would read it."""
    polls: dict[str, LastPoll] = {}
    """By remote. This and the rest are remembered, so that a restart resolves nothing."""
    pull_requests: dict[str, PullRequest] = {}
    followed: dict[str, FollowedBranch] = {}
