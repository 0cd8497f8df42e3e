"""Reads one repository's forge for each scan."""

from collections.abc import Collection
from contextlib import AbstractContextManager

from msgspec.structs import replace

from landwatch.config.forges import Project
from landwatch.config.settings import RepoSettings
from landwatch.forges.following import Following
from landwatch.forges.interface import Forge, Usage
from landwatch.forges.merges import Merges
from landwatch.forges.poll import Listing
from landwatch.forges.poller import Connect, Poller
from landwatch.forges.remotes import find_projects, landing_remotes, suggested_forge
from landwatch.forges.work import WorkFinder
from landwatch.git.authorship import AuthorshipReader
from landwatch.git.branches.releases import Prove
from landwatch.git.observer import GitView
from landwatch.git.private import PrivateRepo
from landwatch.git.pull_heads import PullHeads
from landwatch.git.snapshot import Snapshot
from landwatch.git.target import Target
from landwatch.model.agents import UNKNOWN, Authorship
from landwatch.model.facts import Fate, Holder, Landing, Tip
from landwatch.model.forges import FollowedBranch, ForgeFacts, ForgeStatus, LastPoll, PushedWork
from landwatch.model.memory import Memory
from landwatch.system.deadline import Deadline

_UNJUDGED = Landing(Fate.UNKNOWN, commits=20)
"""Stands for a remote branch's landing while its newest commits are searched for marks."""


def _over_http(project: Project, usage: Usage, deadline: Deadline) -> AbstractContextManager[Forge]:
    from landwatch.forges.connect import connect  # httpx is slow to import

    return connect(project, usage, deadline)


class ForgeReader:
    """Kept between scans. In each: `prepare`, then git calls `start` and `proved`, then `facts`."""

    def __init__(self, connect: Connect | None = None) -> None:
        self.interval: float | None = None
        """Between scans. If it is set, polls run beside the scans; if not, a scan waits for one."""
        self._connect = connect or _over_http
        self._pollers: dict[str, Poller] = {}
        self._awaited: list[Poller] = []
        self._heads = PullHeads()
        self._remote_authors = AuthorshipReader()
        self._authors = AuthorshipReader()
        self._projects: dict[str, Project] = {}
        self._listings: dict[str, Listing] = {}
        self._scan: tuple[Following, Merges] | None = None

    def take_news(self) -> bool:
        """Whether the first polls have ended since the last scan, so that another is worth it."""
        if has_news := bool(self._awaited) and all(each.has_polled for each in self._awaited):
            self._awaited = []
        return has_news

    def prepare(self, target: Target, memory: Memory, deadline: Deadline) -> RepoSettings:
        """Returns the settings to read git with, since a forge implies `fetch`."""
        self._settings, self._memory = target.settings, memory
        self._projects = find_projects(target, deadline)
        return replace(target.settings, fetch=True) if self._projects else target.settings

    def start(self, repo: PrivateRepo, snapshot: Snapshot, prove: Prove) -> None:
        self._scan, projects = None, self._projects
        remotes = [remote for remote in landing_remotes(snapshot) if remote in projects]
        remotes = remotes[:1] if len({projects[remote] for remote in remotes}) == 1 else remotes
        self._pollers = {remote: self._poller(remote) for remote in remotes}
        if not remotes:
            return

        def authorship(commits: Collection[str]) -> dict[str, Authorship]:
            tips = [Tip(commit, _UNJUDGED, 0) for commit in commits]
            return self._remote_authors.read(repo.git, tips, snapshot.trunk_tips)

        self._heads.start(repo, snapshot)
        following = Following(snapshot, self._settings, self._memory, projects, authorship, prove)
        self._poll(following, repo.git.deadline)
        pulls = [p for listing in self._listings.values() for p in listing.pull_requests.values()]
        self._scan = following, Merges(pulls, following, self._heads, prove)

    def proved(self, commits: Collection[str]) -> dict[str, Landing]:
        return self._scan[1].proved(commits) if self._scan else {}

    def facts(self, view: GitView) -> ForgeFacts:
        if not self._scan:
            return ForgeFacts(suggestion=suggested_forge(view.snapshot, self._settings))
        following, merges = self._scan
        listings, remembered = self._listings, self._memory.forge_branches
        polls = {remote: listing.poll for remote, listing in listings.items()}
        facts = ForgeFacts(
            status=self._status(polls),
            polls=polls,
            pull_requests={
                pull.key: pull for each in listings.values() for pull in each.pull_requests.values()
            },
        )
        if not (read := {remote: poll for remote, poll in polls.items() if poll.read_at}):
            return replace(facts, followed=remembered)
        finder = WorkFinder(view, following, merges, self._heads, read | polls, remembered)
        branches = self._attributed(finder.find(), following, view)
        return replace(
            facts,
            branches=branches,
            followed={
                subject: FollowedBranch(
                    work.tip.commit,
                    following.name_on_forge(subject),
                    work.tip.landing.fingerprint,
                    not work.covers,
                    work.attribution,
                )
                for subject, work in branches.items()
                if not work.is_duplicate and not _is_declined_and_gone(subject, work)
            },
            endings=tuple(
                finder.ending(subject, last)
                for subject, last in remembered.items()
                if last.is_only_there and subject not in branches
            ),
        )

    def _poller(self, remote: str) -> Poller:
        """With what is stored, if that is newer: another process may be the one that records."""
        stored = self._memory.forge_polls.get(remote, LastPoll(url=self._projects[remote].url))
        poller = self._pollers.get(remote)
        if poller and (poller.listing.poll.read_at or 0) >= (stored.read_at or 0):
            return poller
        pulls = (each for each in self._memory.pull_requests.values() if each.remote == remote)
        listing = Listing(stored, {each.summary.number: each for each in pulls})
        poller = poller or Poller(listing, self._connect)
        poller.listing = listing
        return poller

    def _poll(self, following: Following, scan: Deadline) -> None:
        # Half of the scan's time is kept for the git checks.
        deadline = Deadline(min(self._settings.fetch_timeout, scan.remaining() / 2), scan)
        for remote, poller in self._pollers.items():
            project, interest = self._projects[remote], following.interest(remote)
            if self.interval is None:
                poller.poll_now(project, interest, deadline)
            else:
                poller.poll_in_background(project, interest, self.interval)
        self._awaited = [each for each in self._pollers.values() if not each.has_polled]
        self._listings = {remote: poller.listing for remote, poller in self._pollers.items()}

    def _status(self, polls: dict[str, LastPoll]) -> ForgeStatus:
        usages = [poller.usage for poller in self._pollers.values()]
        quotas = (each.quota_remaining for each in usages if each.quota_remaining is not None)
        return ForgeStatus(
            url=self._projects[next(iter(polls))].url,
            read_at=min(poll.read_at or 0 for poll in polls.values()) or None,
            error=next(filter(None, (poll.error for poll in polls.values())), None),
            requests=sum(each.requests for each in usages),
            quota_remaining=min(quotas, default=None),
        )

    def _attributed(
        self, branches: dict[str, PushedWork], following: Following, view: GitView
    ) -> dict[str, PushedWork]:
        tips = [work.tip for work in branches.values()]
        authorship = self._authors.read(view.git, tips, view.facts.trunk_tips)
        found = {}
        for subject, work in branches.items():
            commits, pull = authorship[work.tip.commit], work.pull_request
            name = following.name_on_forge(subject)
            summary = pull.summary if pull else None
            attribution = following.attribute(name, work.tip.commit, summary, commits)
            if attribution.agent == UNKNOWN and subject in self._memory.forge_branches:
                attribution = self._memory.forge_branches[subject].attribution
            author = next(iter(commits.authors), None)
            found[subject] = replace(work, attribution=attribution, author=author)
        return found


def _is_declined_and_gone(subject: str, work: PushedWork) -> bool:
    """Nothing more can happen to it. A branch in someone else's fork cannot be seen to go."""
    is_gone = work.tip.holder == Holder.NOTHING or ":" in subject
    return is_gone and work.pull_request is not None and work.pull_request.is_declined
