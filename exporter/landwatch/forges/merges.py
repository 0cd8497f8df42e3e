"""Holds a forge's "merged" against git. It is only a claim until git shows the work in trunk."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec.structs import replace

from landwatch.forges.following import Following
from landwatch.git.branches.releases import Prove
from landwatch.git.pull_heads import PullHeads
from landwatch.model.facts import Fate, Landing, Method
from landwatch.model.forges import PullRequest


class Merges:
    """One scan's pull requests, with the commits that they name."""

    def __init__(
        self,
        pull_requests: Iterable[PullRequest],
        following: Following,
        heads: PullHeads,
        prove: Prove,
    ) -> None:
        self._following = following
        self._heads = heads
        self._prove = prove
        self._landings: dict[str, Landing | None] = {}
        self._landed: dict[str, Landing | None] = {}
        self.by_subject: dict[str, list[PullRequest]] = defaultdict(list)
        """The latest first."""
        self._by_branch: dict[tuple[str, str], list[PullRequest]] = defaultdict(list)
        self.open: list[PullRequest] = []
        for each in sorted(pull_requests, key=lambda e: (-e.summary.created_at, -e.summary.number)):
            if each.summary.fork is None:
                self._by_branch[each.remote, each.summary.branch].append(each)
            if each.summary.state == "open":
                self.open.append(each)
            if following.follows(each.remote, each.summary):
                self.by_subject[following.subject_of(each.summary)].append(each)
        self._load_followed()

    def load(self, wanted: Iterable[tuple[str, str | None]]) -> None:
        """Fetch and judge these commits, each given with its remote, in one batch."""
        by_remote = defaultdict(set)
        for remote, commit in wanted:
            if commit and commit not in self._landings:
                by_remote[remote].add(commit)
        for remote, commits in by_remote.items():
            present = self._heads.obtain(remote, commits)
            self._landings |= dict.fromkeys(commits) | self._prove(present)

    def landing(self, remote: str, commit: str | None) -> Landing | None:
        """What git alone says of a commit. None if it cannot be fetched."""
        self.load([(remote, commit)])
        return self._landings.get(commit or "")

    def landed(self, pull: PullRequest) -> Landing | None:
        """How a merged pull request reached trunk or a release line, if it did."""
        if pull.summary.state != "merged":
            return None
        if pull.key not in self._landed:
            self._landed[pull.key] = None  # Two branches may have been merged into each other.
            self._landed[pull.key] = self._prove_landed(pull)
        return self._landed[pull.key]

    def proved(self, commits: Collection[str]) -> dict[str, Landing]:
        """Those of these commits that landed by a pull request, which changed or rebased them."""
        found: dict[str, Landing] = {}
        for landing, head, versions in self._landed_heads:
            taken = {c for c in commits if c == head or c in self._heads.commits_of(head)}
            rest = versions.intersection(commits) - taken
            taken.update(each for each in rest if self._heads.contains(head, each))
            found |= dict.fromkeys(taken, landing)
        return found

    def of_base(self, pull: PullRequest) -> list[PullRequest]:
        """The pull requests of the branch that this one is to be merged into."""
        if self._following.is_landing_branch(pull.summary.base):
            return []
        return self._by_branch.get((pull.remote, pull.summary.base), [])

    def leads_to_trunk(self, pull: PullRequest, seen: frozenset[str] = frozenset()) -> bool:
        """Whether merging this open one, and those below it in its stack, would land it."""
        below = (each for each in self.of_base(pull) if each.summary.state == "open")
        return self._following.is_landing_branch(pull.summary.base) or any(
            self.leads_to_trunk(each, seen | {pull.key}) for each in below if each.key not in seen
        )

    def has(self, pull: PullRequest, commit: str) -> bool:
        """Whether its head has all the work of this commit."""
        head = pull.summary.head
        return bool(self.landing(pull.remote, head)) and self._heads.contains(head, commit)

    @cached_property
    def _landed_heads(self) -> list[tuple[Landing, str, set[str]]]:
        """Each with the commits of its branch that git alone could not prove."""
        following = self._following
        return [
            (
                _by_pull_request(landing, pull),
                pull.summary.head,
                {*following.in_clone.get(subject, ()), following.on_forge.get(subject, "")},
            )
            for subject in sorted(following.unlanded & self.by_subject.keys())
            for pull in self.by_subject[subject]
            if (landing := self.landed(pull)) and landing.fate == Fate.LANDED
        ]

    def _load_followed(self) -> None:
        followed = [(s, each) for s, pulls in self.by_subject.items() for each in pulls]
        self.load((each.remote, each.merge_commit) for _, each in followed)
        self.load(
            (each.remote, each.summary.head)
            for subject, each in followed
            if each.summary.state == "open" or subject in self._following.unlanded
        )

    def _prove_landed(self, pull: PullRequest) -> Landing | None:
        head, merge = pull.summary.head, pull.merge_commit
        merged = self.landing(pull.remote, merge)
        is_in_trunk = merged is not None and merged.fate == Fate.LANDED
        if is_in_trunk and self._following.subject_of(pull.summary) not in self._following.unlanded:
            return merged  # Nothing is waiting for the answer, so its head is not worth a fetch.
        own = self.landing(pull.remote, head)
        if own and not own.pending:
            return own
        if not merge or not merged or not own or not self._heads.could_be_merge_of(merge, head):
            return None
        if is_in_trunk:
            return replace(merged, proof=merged.proof or merge)
        return next(
            (
                landing
                for each in self.of_base(pull)
                if (landing := self.landed(each)) and self.has(each, merge)
            ),
            None,
        )


def _by_pull_request(landing: Landing, pull: PullRequest) -> Landing:
    return Landing(
        Fate.LANDED,
        Method.PULL_REQUEST,
        proof=landing.proof or pull.merge_commit or pull.summary.head,
        proof_at=landing.proof_at or pull.summary.ended_at or None,
        witness=pull.summary.head,
        release_line=landing.release_line,
    )
