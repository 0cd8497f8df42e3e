"""The places that missing work may have gone to."""

import time
from collections.abc import Collection, Iterable
from functools import cached_property

from landwatch.git.branches.lookups import Lookups
from landwatch.git.landing.evidence import merged_by
from landwatch.git.missing.commits import (
    RecentCommits,
    changed_paths,
    read_by_id,
)
from landwatch.git.missing.content import Content, Trace
from landwatch.git.runner import GitError
from landwatch.model.facts import Ending, EndingOf, GitFacts, Landing, Outcome, Tip, Worktree
from landwatch.model.memory import Memory

_CLOCK_MARGIN = 60


class Places:
    """Trunk, the branches, the worktrees and the stash as they are now, and what is new in them."""

    def __init__(self, lookups: Lookups, facts: GitFacts, memory: Memory) -> None:
        self.lookups = lookups
        self.repo = lookups.repo
        self.facts = facts
        self.memory = memory
        self.tips: dict[str, Tip] = facts.branches | {
            each.path: each.detached for each in facts.worktrees if each.detached
        }
        self.pending = {name: tip for name, tip in self.tips.items() if tip.landing.pending}
        self.earlier_trunk = {c for each in memory.trunk.values() for c in each.tips} or {
            *facts.trunk_tips
        }
        self.new_stashes = [s.commit for s in facts.stashes if s.commit not in memory.stashes]
        self._followed = {each.commit for each in memory.followed.values()}
        self._recent: tuple[float, RecentCommits] | None = None

    def worktrees_of(self, subject: str) -> list[Worktree]:
        return [each for each in self.facts.worktrees if subject in (each.branch, each.path)]

    def holder_of(self, commit: str) -> str | None:
        """A branch or a detached HEAD that has this commit, a watched one if there is any."""
        heads = {name: tip.commit for name, tip in self.tips.items()}
        heads |= self.lookups.snapshot.branches
        reach = self.lookups.reach("heads", heads.values())
        for tips in ({commit}, reach.tips_after([commit])):
            if name := next((name for name, tip in heads.items() if tip in tips), None):
                return name
        return None

    def is_archived(self, commit: str) -> bool:
        return commit in self.lookups.tagged or commit in self.lookups.under_other_refs

    def with_all_of(self, content: Content, traces: set[Trace]) -> str | None:
        """If branches, worktrees and new stash entries have all these, the one that has most."""
        if not traces:
            return None
        commits = {name: tip.commit for name, tip in self.pending.items()}
        commits |= {commit: commit for commit in self.new_stashes}
        found = content.in_commits(set(commits.values()))
        held = {name: traces & found.get(commit, set()) for name, commit in commits.items()}
        for each in self.facts.worktrees:
            held[each.path] = held.get(each.path, set()) | traces & content.in_edits(each)
        is_whole = traces == set().union(*held.values())
        return max(held, key=lambda name: len(held[name])) if is_whole else None

    def stashed(self) -> list[str]:
        """The new stash entries, and the commits that hold their untracked files."""
        entries = read_by_id(self.repo, self.new_stashes).values()
        return [commit for entry in entries for commit in (entry.id, *entry.parents[2:])]

    @cached_property
    def paths_changed_lately(self) -> set[str]:
        """Work that was missing at the last scan can be back only if its paths are among these."""
        new = [tip for tip in self.pending.values() if tip.commit not in self._followed]
        pairs = [(tip.commit, tip.landing.base) for tip in new]
        before = min(self.earlier_trunk, default=None)
        pairs += ((tip, before) for tip in self.facts.trunk_tips if tip not in self.earlier_trunk)
        return changed_paths(self.repo, pairs).union(*(w.changed for w in self.facts.worktrees))

    def recent(self, since: float) -> RecentCommits:
        if since > time.time():
            since = 0  # The clock has been set back.
        if not self._recent or since < self._recent[0]:
            folders = self.lookups.snapshot.object_dirs
            self._recent = (since, RecentCommits(self.repo, folders, since - _CLOCK_MARGIN))
        return self._recent[1]

    def seen_before(self, recent: RecentCommits) -> set[str]:
        """The commits that the last scan knew, which are no later version of anything it saw."""
        return recent.reached_from([*self.earlier_trunk, *self._followed])

    @cached_property
    def begun_elsewhere(self) -> set[str]:
        """Commits that a reflog shows to be new work, and no amended copy."""
        moves = (move for log in self.lookups.head_reflogs for move in log)
        return {move.commit for move in moves if move.message.startswith("commit: ")}

    def first_landed(self, commits: Collection[str], old: Iterable[str] = ()) -> str | None:
        """The first of these that has landed, other than in one of the `old` trunk commits."""
        landings, old = self.lookups.landings(commits), set(old)
        landed = (c for c in commits if landings[c].is_landed and landings[c].proof not in old)
        return next(landed, None)

    def landed(self, subject: str, of: EndingOf, commit: str, landing: Landing) -> Ending:
        """The ending of work that has landed, or that turned out to change nothing."""
        if not landing.is_landed:
            return Ending(subject=subject, of=of, outcome=Outcome.DISCARDED, commit=commit)
        lines = self.lookups.snapshot.release_lines
        trunk = lines.get(landing.release_line or "", self.facts.trunk_tips)
        try:
            trunk_commit = landing.proof or merged_by(self.repo, trunk, commit)
        except GitError:
            trunk_commit = commit
        taken = read_by_id(self.repo, [trunk_commit]).get(trunk_commit)
        # A fast-forward leaves no commit that says when it happened.
        is_dated = taken and trunk_commit != commit
        return Ending(
            subject=subject,
            of=of,
            outcome=Outcome.LANDED,
            commit=commit,
            trunk_commit=trunk_commit,
            landed_at=taken.committed_at if taken and is_dated else landing.proof_at,
            release_line=landing.release_line,
        )
