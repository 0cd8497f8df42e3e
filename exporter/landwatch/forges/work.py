"""Finds where the work of each followed branch stands on the forge."""

from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from landwatch.forges.following import Following
from landwatch.forges.merges import Merges
from landwatch.forges.poll import LOOKBACK
from landwatch.git.branches.reach import Reach
from landwatch.git.observer import GitView
from landwatch.git.pull_heads import PullHeads
from landwatch.model.facts import Ending, Fate, Holder, Landing, Outcome, Tip
from landwatch.model.forges import FollowedBranch, LastPoll, PullRequest, PushedWork
from landwatch.model.text import to_text

_NOT_FETCHED = "its commits could not be fetched"
_MERGE_DELAY = 10
"""A forge may say "merged" this long before a fetch shows it, and its clock may differ."""


class WorkFinder:
    """Lasts for one scan."""

    def __init__(
        self,
        view: GitView,
        following: Following,
        merges: Merges,
        heads: PullHeads,
        polls: Mapping[str, LastPoll],
        remembered: Mapping[str, FollowedBranch],
    ) -> None:
        self._view = view
        self._following = following
        self._merges = merges
        self._heads = heads
        self._polls = polls
        self._remembered = remembered
        self._remote = next(iter(polls))
        self._local: dict[str, list[Tip]] = {}
        deleted = ((each.subject, each.tip) for each in view.facts.deleted if each.is_branch)
        for name, tip in (*view.facts.branches.items(), *deleted):
            if tip.landing.pending:
                self._local.setdefault(name, []).append(tip)

    def find(self) -> dict[str, PushedWork]:
        subjects = sorted(self._following.unlanded | self._merges.by_subject.keys())
        known = (*self._following.on_forge.values(), *(f.commit for f in self._remembered.values()))
        self._merges.load((self._remote, commit) for commit in known)
        found = {subject: work for subject in subjects if (work := self._work_of(subject))}
        found |= self._duplicates(found)
        in_clone = {subject: self._versions_in_clone(subject) for subject in found}
        landings = self._view.landings({commit for each in in_clone.values() for commit in each})
        return {
            subject: replace(
                work, covers=self._covers(work.tip, {c: landings[c] for c in in_clone[subject]})
            )
            for subject, work in found.items()
        }

    def ending(self, subject: str, last: FollowedBranch) -> Ending:
        """Of work that was only on the forge, and has left it unreported."""
        landings = map(self._merges.landed, self._merges.by_subject.get(subject, ()))
        own = self._landing(self._following.on_forge.get(subject, last.commit))
        landing = own if own.fate == Fate.LANDED else next(filter(None, landings), None)
        ending = Ending(subject=subject, of="commits", outcome=Outcome.ARCHIVED, commit=last.commit)
        if not landing:
            return ending
        return replace(
            ending,
            outcome=Outcome.LANDED,
            trunk_commit=landing.proof or last.commit,
            landed_at=landing.proof_at,
            release_line=landing.release_line,
        )

    def _work_of(self, subject: str) -> PushedWork | None:
        pulls = self._merges.by_subject.get(subject, [])
        if opened := [each for each in pulls if each.summary.state == "open"]:
            return self._open(next(filter(self._merges.leads_to_trunk, opened), opened[0]))
        pushed = (tip.commit for tip in self._local.get(subject, ()) if tip.holder == Holder.REMOTE)
        commit = self._following.on_forge.get(subject) or next(pushed, None)
        for pull in pulls:
            if self._is_stranded(subject, pull):
                return self._stranded(pull)
        if commit:
            return self._on_branch(subject, commit, pulls) if self._is_pending(commit) else None
        return self._deleted(subject, pulls)

    def _open(self, pull: PullRequest) -> PushedWork | None:
        summary = pull.summary
        tip = self._tip(summary.head, pull.remote)
        if not tip.landing.pending:
            return None
        base = self._view.snapshot.pushed.get(f"{pull.remote}/{summary.base}")
        conflicts = None
        if summary.conflict is not False and base and self._merges.landing(pull.remote, tip.commit):
            conflicts = self._heads.conflicts(summary.head, base)
        merges = self._merges
        is_dead = not merges.leads_to_trunk(pull) and any(map(merges.landed, merges.of_base(pull)))
        return PushedWork(
            tip=tip, pull_request=pull, is_in_head=True, conflicts=conflicts, has_dead_base=is_dead
        )

    def _is_stranded(self, subject: str, pull: PullRequest) -> bool:
        if pull.summary.state != "merged" or self._merges.landed(pull):
            return False
        # Long ago, the name may have been that of other work.
        is_recent = pull.summary.ended_at > (self._polls[pull.remote].read_at or 0) - LOOKBACK
        last = self._remembered.get(subject)
        versions = (tip.commit for tip in self._local.get(subject, ()))
        is_same = pull.summary.head in (last and last.commit, self._following.on_forge.get(subject))
        return is_recent or is_same or any(self._merges.has(pull, each) for each in versions)

    def _stranded(self, pull: PullRequest) -> PushedWork:
        tip, remote = self._tip(pull.summary.head, pull.remote), self._view.facts.remote
        doubt = tip.landing.reason if tip.landing.fate == Fate.UNKNOWN else ""
        fetched_at = (remote.seen_at if remote else None) or 0
        if any(
            each.summary.state == "merged"
            and each.summary.ended_at > fetched_at - _MERGE_DELAY
            and self._following.is_landing_branch(each.summary.base)
            and not self._merges.landed(each)
            for each in (pull, *self._above(pull, set()))
        ):
            doubt = f"{pull.remote} has not been fetched since"
        return PushedWork(
            tip=tip,
            pull_request=pull,
            is_in_head=True,
            carried_by=self._carrier(tip, pull),
            doubt=doubt,
        )

    def _on_branch(self, subject: str, commit: str, pulls: list[PullRequest]) -> PushedWork:
        tip = self._tip(commit)
        name = self._following.name_on_forge(subject)
        is_pushed = subject in self._following.on_forge
        seen = (poll.looked_up.get(name) for poll in self._polls.values())
        work = PushedWork(
            tip=tip,
            carried_by=self._carrier(tip),
            is_looked_up=all(each or (each is False and not is_pushed) for each in seen),
        )
        for pull in pulls:
            is_closed = pull.summary.state == "closed"
            if is_closed and self._merges.has(pull, commit):
                return replace(work, pull_request=pull, is_in_head=True)
            if not is_closed and self._heads.continues(commit, pull.summary.head):
                return replace(work, pull_request=pull)
        return work

    def _deleted(self, subject: str, pulls: list[PullRequest]) -> PushedWork | None:
        """It is no branch on the forge, and is in no open or merged pull request."""
        last = self._remembered.get(subject)
        alone = last if last and last.is_only_there else None
        versions = [each.commit for each in (*self._local.get(subject, ()), alone) if each]
        if not versions or (alone and not self._is_lost(alone, pulls)):
            return None
        folder = self._view.snapshot.fetches.get(self._remote)
        kept_in = to_text(folder[0]) if folder and alone else ""
        for pull in pulls:
            if pull.summary.state == "closed" and any(self._merges.has(pull, v) for v in versions):
                # A fork's branch is seen only through its pull request, which still has it.
                holder = Holder.REMOTE if ":" in subject else Holder.NOTHING
                tip = replace(self._tip(pull.summary.head, pull.remote), holder=holder)
                work = PushedWork(tip=tip, pull_request=pull, is_in_head=True, kept_in=kept_in)
                return work if tip.landing.pending else None
        if not alone:
            return None
        tip = self._tip(alone.commit)
        landing = replace(tip.landing, fingerprint=tip.landing.fingerprint or alone.fingerprint)
        return PushedWork(tip=Tip(tip.commit, landing, 0, Holder.NOTHING), kept_in=kept_in)

    def _is_lost(self, last: FollowedBranch, pulls: list[PullRequest]) -> bool:
        if not self._is_pending(last.commit):
            return False
        if any(self._merges.landed(each) and self._merges.has(each, last.commit) for each in pulls):
            return False
        snapshot = self._view.snapshot
        elsewhere = self._heads.reach_of({*snapshot.pushed_tips, *snapshot.branches.values()})
        others = (self._merges.landing(self._remote, c) for c in self._following.on_forge.values())
        return last.commit not in elsewhere and not any(
            each and each.pending and each.fingerprint == last.fingerprint for each in others
        )

    @cached_property
    def _leading(self) -> dict[str, PullRequest]:
        """The open pull requests that lead to trunk, by their heads."""
        leading = filter(self._merges.leads_to_trunk, self._merges.open)
        return {each.summary.head: each for each in leading}

    @cached_property
    def _in_open_pull_requests(self) -> Reach:
        return self._heads.reach_of(self._leading)

    def _carrier(self, tip: Tip, merged: PullRequest | None = None) -> PullRequest | None:
        """An open pull request that would take this work to trunk."""
        merges = self._merges
        commits = {tip.commit, (merged and merged.merge_commit) or tip.commit}
        leading = self._leading.values()
        later = (self._in_open_pull_requests.tips_after(commits) | commits) & self._leading.keys()
        if later:
            return min((self._leading[head] for head in later), key=lambda p: p.summary.number)
        if not merged:
            return None
        # Its base may have been rebased since, or merged onward, or someone picked the work.
        for pull in self._above(merged, set()):
            if pull in leading and merges.has(pull, tip.commit):
                return pull
        newer = [each for each in leading if each.summary.updated_at >= merged.summary.ended_at]
        merges.load((each.remote, each.summary.head) for each in newer)
        for pull in newer:
            landing = merges.landing(pull.remote, pull.summary.head)
            if landing and landing.pending and landing.fingerprint == tip.landing.fingerprint:
                return pull
        return None

    def _above(self, pull: PullRequest, seen: set[str]) -> list[PullRequest]:
        """The pull requests of its base, of that one's base, and so on."""
        found = [each for each in self._merges.of_base(pull) if each.key not in seen]
        seen.update(each.key for each in found)
        return found + [further for each in found for further in self._above(each, seen)]

    def _duplicates(self, found: dict[str, PushedWork]) -> dict[str, PushedWork]:
        """Bases that were done with, and then had a pull request merged into them."""
        duplicates = {}
        for work in found.values():
            pull = work.pull_request
            if not pull or pull.summary.state != "merged" or not work.is_in_head:
                continue
            for earlier in filter(self._merges.landed, self._merges.of_base(pull)):
                subject = self._following.subject_of(earlier.summary)
                base = found.get(subject)
                if base and base.pull_request and base.pull_request.summary.state == "open":
                    continue
                for tip in (base.tip,) if base else self._local.get(subject, ()):
                    if tip.commit == pull.merge_commit:
                        duplicates[subject] = replace(
                            base or PushedWork(tip=tip), is_duplicate=True
                        )
        return duplicates

    def _versions_in_clone(self, subject: str) -> set[str]:
        known = self._following.in_clone.get(subject, set())
        return known.union(each.commit for each in self._local.get(subject, ()))

    def _covers(self, tip: Tip, landings: dict[str, Landing]) -> frozenset[str]:
        return frozenset(
            landing.fingerprint
            for commit, landing in landings.items()
            if landing.pending
            and (
                (landing.fingerprint and landing.fingerprint == tip.landing.fingerprint)
                or self._heads.contains(tip.commit, commit)
            )
        )

    def _landing(self, commit: str, remote: str = "") -> Landing:
        landing = self._merges.landing(remote or self._remote, commit)
        if landing is None:
            return Landing(Fate.UNKNOWN, reason=_NOT_FETCHED, fingerprint=commit)
        return self._merges.proved([commit]).get(commit, landing) if landing.pending else landing

    def _is_pending(self, commit: str) -> bool:
        return self._landing(commit).pending

    def _tip(self, commit: str, remote: str = "") -> Tip:
        landing = self._landing(commit, remote)
        return Tip(commit, landing, landing.last_at, Holder.REMOTE)
