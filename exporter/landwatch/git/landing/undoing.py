"""Catches a branch that took back some of its own work after trunk had taken it.

Such a branch's net change is all in trunk, yet trunk still has what the branch removed.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from landwatch.git.landing.branches import Branches
from landwatch.git.landing.changes import Change, TreeDiffs
from landwatch.git.landing.claims import Claim, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.merges import Merge, merge_all
from landwatch.git.landing.search import ProofSearch
from landwatch.git.landing.trunk import Touch, TrunkChanges
from landwatch.git.private import PrivateRepo

_Part = tuple[Commit, Commit | None]
"""A commit, and the one since which its work counts."""


class _Draft(NamedTuple):
    """A commit whose version of these files is not the branch's last, nor is trunk's."""

    claim: Claim
    commit: Commit
    paths: set[str]


class UndoGuard:
    """Checks each proof against the earlier versions of the branch's files."""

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

    def weak_spots(self, claim: Claim) -> tuple[set[str], frozenset[int]]:
        """To refute a proof, a later trunk commit needs one of these files or author dates."""
        revised = list(self._revised(claim))
        paths = {path for _, path, _, _ in revised} if self._repeats(claim) else set()
        return paths, frozenset(commit.authored_at for commit, _, _, _ in revised)

    def _repeats(self, claim: Claim) -> bool:
        return any(c.tree == claim.end.tree for c in self._branches.commits(claim.end)[1:])

    def _taken_after_proof(self, proofs: dict[Claim, Proof]) -> set[Claim]:
        """Trunk took commits one by one, and the proof is from before the one that was undone."""
        position = self._graph.position
        later = []
        for claim, proof in proofs.items():
            # Trunk often comes back to a draft by chance, long after a squash. So the proof must
            # be just as well explained by an earlier commit, or the draft must have been picked.
            repeats = self._repeats(claim)
            for commit, path, change, all_touches in self._revised(claim):
                touches = [
                    touch
                    for touch in all_touches
                    if touch.position > position[proof.commit.id]
                    and (
                        repeats
                        or self._graph.ordered[touch.position].authored_at == commit.authored_at
                    )
                ]
                later += [(claim, commit, path, change, touches)] * bool(touches)
        taken = self._landed_drafts((commit, claim.since) for claim, commit, *_ in later)
        suspects = [
            (claim, change, claim.changes.get(path), touch.change)
            for claim, commit, path, change, touches in later
            for touch in touches
            if (proof_of_draft := taken.get((commit, claim.since)))
            and touch.position <= position[proof_of_draft.id]
        ]
        self._edits.load(self._repo, (c for _, *changes in suspects for c in changes if c))
        return {
            claim
            for claim, draft, last, theirs in suspects
            if self._brings_back(draft, last, theirs)
        }

    def _landed_drafts(self, parts: Iterable[_Part]) -> dict[_Part, Commit]:
        """For each of them that trunk took, the trunk commit that did."""
        branches = self._branches
        related = [(end, since) for end, since in dict.fromkeys(parts) if branches.bases(end)]
        branches.load_updates((since, branches.bases(end)) for end, since in related if since)
        branches.load_spans(related)
        claims = (branches.claim(end, since) for end, since in related)
        answers = self._search.find(claim for claim in claims if claim.changes)
        return {(c.end, c.since): p.commit for c, p in answers.items() if isinstance(p, Proof)}

    def _brings_back(self, draft: Change, last: Change | None, in_trunk: Change) -> bool:
        """Whether trunk's change has what the draft did and the branch's last version does not."""
        drafted, made = self._edits.get(draft), self._edits.get(in_trunk)
        if not drafted or not made:
            return draft.ends_like(in_trunk) or (
                draft.old_mode != draft.new_mode == in_trunk.new_mode != in_trunk.old_mode
            )
        kept = self._edits.get(last) if last else None
        withdrawn = set(drafted.lines).difference(kept.lines if kept else ())
        return bool(withdrawn) and withdrawn.issubset(made.lines)

    def _left_in_proof(self, proofs: dict[Claim, Proof]) -> set[Claim]:
        """What the branch did after a draft, merged into the proof, must change nothing."""
        branches = self._branches
        drafts = self._drafts(proofs)
        # What it has merged from trunk since is not its doing, and trunk may edit that again.
        branches.load_updates((draft.commit, draft.claim.merged) for draft in drafts)
        rests = [
            Merge(
                branches.updated_tree(commit, claim.merged),
                proofs[claim].commit.tree,
                claim.end.tree,
            )
            for claim, commit, _ in drafts
        ]
        merged = merge_all(self._repo, rests)
        self._diffs.load(self._repo.git, ((rest.ours, merged[rest].tree) for rest in merged))

        refuted = set()
        conflicted = []
        for draft, rest in zip(drafts, rests, strict=True):
            result = merged[rest]
            if draft.paths & result.conflicts:
                conflicted.append(draft)
            if (draft.paths & self._diffs[rest.ours, result.tree].keys()) - result.conflicts:
                refuted.add(draft.claim)

        # A conflict is usually an accident of nearby edits. It counts if trunk took that draft.
        taken = self._landed_drafts((draft.commit, draft.claim.since) for draft in conflicted)
        for draft in conflicted:
            proof = taken.get((draft.commit, draft.claim.since))
            took_it = proof and not self._graph.leads_to(proof.id, draft.claim.bases)
            if took_it or self._took_files(draft, proofs[draft.claim]):
                refuted.add(draft.claim)
        return refuted

    def _revised(self, claim: Claim) -> Iterator[tuple[Commit, str, Change, list[Touch]]]:
        """Each version of a file that is not the branch's last, with trunk's changes to it."""
        for commit in self._branches.commits(claim.end, claim.since)[1:]:
            for path, change in self._branches.step_changes(commit).items():
                if not change.ends_like(claim.changes.get(path)):
                    yield commit, path, change, self._trunk.touches(path, change, claim.bases)

    def _drafts(self, proofs: dict[Claim, Proof]) -> list[_Draft]:
        """The drafts of which trunk may have taken something, up to the proof."""
        files: dict[tuple[Claim, str], tuple[list[Commit], set[Touch]]] = {}
        for claim, proof in proofs.items():
            self._repo.git.deadline.remaining()
            position = self._graph.position[proof.commit.id]
            for commit, path, _, touches in self._revised(claim):
                last = claim.changes.get(path)
                taken = [touch for touch in touches if touch.position <= position]
                if taken and not (
                    taken[-1].position == position and taken[-1].change.ends_like(last)
                ):
                    commits, all_taken = files.setdefault((claim, path), ([], set()))
                    commits.append(commit)
                    all_taken.update(taken)

        steps = {(claim, path): self._steps(claim, path) for claim, path in files}
        self._edits.load(
            self._repo,
            (
                change
                for (claim, path), (_, in_trunk) in files.items()
                if path in claim.changes
                for change in (
                    claim.changes[path],
                    *steps[claim, path],
                    *(t.change for t in in_trunk),
                )
            ),
        )
        paths: dict[tuple[Claim, Commit], set[str]] = {}
        for (claim, path), (commits, in_trunk) in files.items():
            last = claim.changes.get(path)
            withdrawn = self._lines_beyond(last, steps[claim, path])
            extra = self._lines_beyond(last, [touch.change for touch in in_trunk])
            for commit in commits:
                edit = self._edits.get(self._branches.step_changes(commit)[path])
                # Lines rule out most drafts, and save two merges for each.
                if edit and withdrawn is not None and extra is not None:
                    made = extra.intersection(edit.lines)
                    if made.isdisjoint(withdrawn) and made != set(edit.lines):
                        continue
                paths.setdefault((claim, commit), set()).update(self._trunk.names_of(path))
        return [_Draft(claim, commit, revised) for (claim, commit), revised in paths.items()]

    def _steps(self, claim: Claim, path: str) -> list[Change]:
        """What each of the claim's commits did to the file."""
        steps = map(self._branches.step_changes, self._branches.commits(claim.end, claim.since))
        return [changes[path] for changes in steps if path in changes]

    def _lines_beyond(self, last: Change | None, changes: list[Change]) -> set[int] | None:
        """The line edits that the changes make more often than `last`, if that is all they do."""
        count: Counter[int] = Counter()
        for change in changes:
            if not (edit := self._edits.get(change)) or change.old_mode != change.new_mode:
                return None
            count.update(edit.lines)
        kept = self._edits.get(last) if last else None
        return set(count - Counter(kept.lines)) if kept else None

    def _took_files(self, draft: _Draft, proof: Proof) -> bool:
        """As the draft had them; or, edited, in the very commit that took the rest."""
        position = self._graph.position[proof.commit.id]
        return any(
            change.ends_like(touch.change)
            or (touch.position == position and path not in draft.claim.changes)
            for path, change in self._branches.step_changes(draft.commit).items()
            if path in draft.paths
            for touch in self._trunk.touches(path, change, draft.claim.bases)
        )
