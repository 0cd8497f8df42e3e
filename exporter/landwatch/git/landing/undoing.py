"""Catches a branch that took back some of its own work after trunk had taken it.

Such a branch's net change is all in trunk, yet trunk still has what the branch removed.
"""

from collections.abc import Iterator
from typing import NamedTuple

from landwatch.git.landing.changes import Change, TreeDiffs
from landwatch.git.landing.claims import Claim, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.merges import Merge, merge_all
from landwatch.git.landing.search import ProofSearch
from landwatch.git.landing.trunk import Touch, TrunkChanges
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
        edits: LineEdits,
        search: ProofSearch,
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._trunk = trunk
        self._branches = branches
        self._diffs = diffs
        self._edits = edits
        self._search = search

    def refuted(self, proofs: dict[Claim, Proof]) -> set[Claim]:
        return self._left_in_proof(proofs) | self._taken_after_proof(proofs)

    def _taken_after_proof(self, proofs: dict[Claim, Proof]) -> set[Claim]:
        """Trunk took commits one by one, and the proof is from before the one that was undone.

        If trunk made that change only after the branch had ended, it was a follow-up instead.
        """
        suspects = [
            (claim, change, claim.changes.get(path), touch.change)
            for claim, proof in proofs.items()
            if proof.commit.committed_at <= claim.end.committed_at
            for _, path, change, touches in self._revised(claim)
            for touch in touches
            if touch.position > self._graph.position[proof.commit.id]
            and self._graph.ordered[touch.position].committed_at <= claim.end.committed_at
        ]
        self._edits.load(self._repo, (c for _, *changes in suspects for c in changes if c))
        return {
            claim
            for claim, draft, last, theirs in suspects
            if self._brings_back(draft, last, theirs)
        }

    def _brings_back(self, draft: Change, last: Change | None, in_trunk: Change) -> bool:
        """Whether trunk's change has what the draft did and the branch's last version does not."""
        drafted, made = self._edits.get(draft), self._edits.get(in_trunk)
        if not drafted or not made:
            return draft.ends_like(in_trunk) or (
                draft.old_mode != draft.new_mode == in_trunk.new_mode != in_trunk.old_mode
            )
        kept = self._edits.get(last) if last else None
        withdrawn = set(drafted.signs).difference(kept.signs if kept else ())
        return bool(withdrawn) and withdrawn.issubset(made.signs)

    def _left_in_proof(self, proofs: dict[Claim, Proof]) -> set[Claim]:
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

    def _revised(self, claim: Claim) -> Iterator[tuple[Commit, str, Change, list[Touch]]]:
        """Each version of a file that is not the branch's last, with trunk's changes to it."""
        for commit in self._branches.commits(claim.end)[1:]:
            for path, change in self._branches.step_changes(commit).items():
                if not change.ends_like(claim.changes.get(path)):
                    yield commit, path, change, self._trunk.touches(path, change, claim.bases)

    def _drafts(self, claim: Claim, proof: Proof) -> Iterator[_Draft]:
        position = self._graph.position[proof.commit.id]
        paths: dict[Commit, set[str]] = {}
        for commit, path, _, touches in self._revised(claim):
            last = claim.changes.get(path)
            taken = [touch for touch in touches if touch.position <= position]
            if taken and not (taken[-1].position == position and taken[-1].change.ends_like(last)):
                paths.setdefault(commit, set()).update(self._trunk.names_of(path))
        for commit, revised in paths.items():
            yield _Draft(
                claim, commit, revised, Merge(commit.tree, proof.commit.tree, claim.end.tree)
            )

    def _took_files(self, draft: _Draft) -> bool:
        return any(
            change.ends_like(touch.change)
            for path, change in self._branches.step_changes(draft.commit).items()
            if path in draft.paths
            for touch in self._trunk.touches(path, change, draft.claim.bases)
        )
