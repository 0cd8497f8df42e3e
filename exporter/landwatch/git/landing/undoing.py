"""Catches a branch that took back some of its own work after trunk had taken it.

Such a branch's net change is all in trunk, yet trunk still has what the branch removed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from landwatch.git.landing.changes import TreeDiffs
from landwatch.git.landing.claims import Claim, Proof
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.merges import Merge, merge_all
from landwatch.git.landing.search import ProofSearch
from landwatch.git.landing.trunk import TrunkChanges
from landwatch.git.landing.work import Branches
from landwatch.git.private import PrivateRepo


class _Draft(NamedTuple):
    """A commit whose version of these files is not the branch's last, nor is trunk's."""

    claim: Claim
    commit: Commit
    paths: set[str]
    rest: Merge
    """What the branch did afterwards, merged into the proving commit."""


class UndoGuard:
    def __init__(
        self,
        repo: PrivateRepo,
        graph: TrunkGraph,
        trunk: TrunkChanges,
        branches: Branches,
        diffs: TreeDiffs,
        search: ProofSearch,
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._trunk = trunk
        self._branches = branches
        self._diffs = diffs
        self._search = search

    def refuted(self, proofs: dict[Claim, Proof]) -> set[Claim]:
        drafts = [draft for item in proofs.items() for draft in self._drafts(*item)]
        merged = merge_all(self._repo, (draft.rest for draft in drafts))
        self._diffs.load(self._repo.git, ((rest.ours, merged[rest].tree) for rest in merged))

        refuted = set()
        conflicted = []
        for draft in drafts:
            result = merged[draft.rest]
            if draft.paths & result.conflicts:
                conflicted.append(draft)
            if (draft.paths & self._diffs[draft.rest.ours, result.tree].keys()) - result.conflicts:
                refuted.add(draft.claim)

        # A conflict is usually an accident of nearby edits. It counts if trunk took that draft.
        conflicted = [draft for draft in conflicted if self._branches.bases(draft.commit)]
        self._diffs.load(self._repo.git, (self._branches.span(d.commit) for d in conflicted))
        claims = [(draft, self._branches.claim(draft.commit)) for draft in conflicted]
        answers = self._search.find(claim for _, claim in claims if claim.changes)
        for draft, claim in claims:
            found = answers.get(claim)
            took_it = isinstance(found, Proof) and not self._graph.leads_to(
                found.commit.id, draft.claim.bases
            )
            if took_it or self._took_files(draft):
                refuted.add(draft.claim)
        return refuted

    def _drafts(self, claim: Claim, proof: Proof) -> Iterator[_Draft]:
        position = self._graph.position[proof.commit.id]
        for commit in self._branches.commits(claim.end)[1:]:
            paths = set()
            for path, change in self._branches.step_changes(commit).items():
                last = claim.changes.get(path)
                touches = self._trunk.touches(path, change, claim.bases)
                taken = [touch for touch in touches if touch.position <= position]
                settled = last and any(
                    touch.position == position and last.ends_like(touch.change) for touch in taken
                )
                if taken and not settled and not change.ends_like(last):
                    paths |= self._trunk.names_of(path)
            if paths:
                rest = Merge(commit.tree, proof.commit.tree, claim.end.tree)
                yield _Draft(claim, commit, paths, rest)

    def _took_files(self, draft: _Draft) -> bool:
        return any(
            change.ends_like(touch.change)
            for path, change in self._branches.step_changes(draft.commit).items()
            if path in draft.paths
            for touch in self._trunk.touches(path, change, draft.claim.bases)
        )
