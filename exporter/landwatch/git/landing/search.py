"""Finds the trunk commit that proves a claim, trying what is cheap first."""

from collections import Counter
from collections.abc import Iterable

from landwatch.git.landing.changes import ABSENT, Change, TreeDiffs, file_name
from landwatch.git.landing.claims import Claim, Miss, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.merges import Merged, merge_all, resolves
from landwatch.git.landing.trunk import Touch, TrunkChanges
from landwatch.git.private import PrivateRepo
from landwatch.model.caps import MAX_COMPARED_BYTES
from landwatch.model.facts import Method
from landwatch.model.text import to_text

_PROBED_FILES = 3
_BEST_CANDIDATES = 4
_EARLIEST_CANDIDATES = 6
TOO_LARGE = f"is over {MAX_COMPARED_BYTES >> 20} MiB, too large to merge"


class _Lead:
    """A claim that is still open, and the evidence for it."""

    def __init__(self, claim: Claim, touches: dict[str, list[Touch]]) -> None:
        self.claim = claim
        self.touches = touches
        self.files = Counter(
            position for found in touches.values() for position in {t.position for t in found}
        )
        self.score: Counter[int] = Counter()
        self.earliest = 0
        """No commit before this position can hold the whole change."""
        self.probes: list[str] = []
        self.candidates: list[Commit] = []


class ProofSearch:
    def __init__(
        self,
        repo: PrivateRepo,
        graph: TrunkGraph,
        trunk: TrunkChanges,
        diffs: TreeDiffs,
        edits: LineEdits,
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._trunk = trunk
        self._diffs = diffs
        self._edits = edits

    def find(self, claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
        answers: dict[Claim, Proof | Miss] = {}
        leads: list[_Lead] = []
        for claim in claims:
            self._repo.git.deadline.remaining()
            outcome = self._by_whole_files(claim)
            if isinstance(outcome, _Lead):
                leads.append(outcome)
            else:
                answers[claim] = outcome

        self._edits.load(self._repo, (c for lead in leads for c in self._probed_changes(lead)))
        answers |= {lead.claim: miss for lead in leads if (miss := self._by_lines(lead))}
        leads = [lead for lead in leads if lead.claim not in answers]
        answers |= self._unmergeable(leads)

        # The best candidate nearly always is the one, so the rest wait for a second batch.
        for tried in (slice(0, 1), slice(1, None)):
            for prove in (self._contained, self._squashed):
                open_leads = (lead for lead in leads if lead.claim not in answers)
                answers |= prove([(lead, c) for lead in open_leads for c in lead.candidates[tried]])
        for lead in leads:
            answers.setdefault(lead.claim, self.miss(lead.claim.changes))
        return answers

    def miss(self, paths: Iterable[str], doubt: str = "") -> Miss:
        names = (name for path in paths for name in self._trunk.names_of(path))
        return Miss(frozenset(to_text(file_name(name)) for name in names), doubt)

    def _by_whole_files(self, claim: Claim) -> Proof | Miss | _Lead:
        touches = {}
        for path, change in claim.changes.items():
            touches[path] = self._trunk.touches(path, change, claim.bases)
            if not touches[path]:
                return self.miss([path])

        lead = _Lead(claim, touches)
        same: Counter[int] = Counter()
        # A file that the branch renamed may have taken edits from trunk on the way.
        may_rename = any(change.new_mode == ABSENT for change in claim.changes.values()) and any(
            change.old_mode == ABSENT for change in claim.changes.values()
        )
        for path, change in claim.changes.items():
            alike = [
                touch
                for touch in touches[path]
                if touch.change.new_blob == change.new_blob
                # A file that trunk moved is gone from its path, but it was not deleted.
                and (self._trunk.moved_to(touch) or path) in claim.changes
            ]
            same.update(t.position for t in alike if t.path == path and change.ends_like(t.change))
            lead.score.update(touch.position for touch in alike)
            if alike:
                continue
            if change.edits_lines:
                lead.probes.append(path)
            elif change.old_blob != change.new_blob and not may_rename:
                return self.miss([path])
        for position in sorted(p for p, files in same.items() if files == len(claim.changes)):
            if self._may_prove(lead, position):
                return Proof(self._graph.ordered[position], Method.SAME_FILES)
        lead.earliest = max(found[0].position for found in touches.values())
        lead.probes = sorted(lead.probes, key=lambda path: len(touches[path]))[:_PROBED_FILES]
        return lead

    def _probed_changes(self, lead: _Lead) -> Iterable[Change]:
        for path in lead.probes:
            yield lead.claim.changes[path]
            yield from (touch.change for touch in lead.touches[path])

    def _by_lines(self, lead: _Lead) -> Miss | None:
        """Rule the claim out if trunk never made one of its line edits; else rank the commits."""
        self._repo.git.deadline.remaining()
        for path in lead.probes:
            edit = self._edits.get(lead.claim.changes[path])
            wanted = edit.net() if edit else set()
            missing = set(wanted)
            for touch in lead.touches[path] if wanted else ():
                # A move or a rewrite as binary shows no lines, so it may have made any of them.
                theirs = self._edits.get(touch.change)
                made = wanted.intersection(theirs.signs) if theirs else wanted
                lead.score[touch.position] += len(made) if theirs else 0
                if missing & made:
                    missing -= made
                    lead.earliest = max(lead.earliest, touch.position)
            if missing:
                return self.miss([path])

        places = set(lead.files)
        if lead.claim.after:
            places.add(self._graph.position[lead.claim.after])
        possible = [p for p in sorted(places) if p >= lead.earliest and self._may_prove(lead, p)]
        best = sorted(possible, key=lambda place: (-lead.score[place], -lead.files[place]))
        chosen = dict.fromkeys(best[:_BEST_CANDIDATES] + possible[:_EARLIEST_CANDIDATES])
        lead.candidates = [self._graph.ordered[place] for place in chosen]
        return None

    def _may_prove(self, lead: _Lead, position: int) -> bool:
        graph, claim = self._graph, lead.claim
        commit = graph.ordered[position].id
        if claim.after and not graph.is_ancestor(claim.after, commit):
            return False
        if claim.after and graph.leads_to(commit, claim.merged):
            return False
        # On a side branch, it counts only if the merge of that branch kept those changes.
        merge = graph.merged_in(commit)
        if merge and lead.files[graph.position[merge]] < len(claim.changes):
            return False
        # Beside the base, a file can match by never having had what the branch undoes.
        descends = all(graph.is_ancestor(base, commit) for base in claim.bases)
        return descends or lead.files[position] == len(claim.changes)

    def _unmergeable(self, leads: list[_Lead]) -> dict[Claim, Miss]:
        """Git reads a file whole to merge it, and cannot when a partial clone lacks it."""
        blobs = {
            (lead.claim, path): (change.old_blob, change.new_blob)
            for lead in leads
            for path, change in lead.claim.changes.items()
            if lead.candidates and change.edits_lines and not self._edits.get(change)
        }
        sizes = self._repo.sizes({blob for pair in blobs.values() for blob in pair}, "blob")
        return {
            claim: self.miss(claim.changes, f"{to_text(path)} {TOO_LARGE}")
            for (claim, path), pair in blobs.items()
            if max(sizes.get(blob, 0) for blob in pair) > MAX_COMPARED_BYTES
        }

    def _contained(self, trials: list[tuple[_Lead, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit changes nothing."""
        merged = merge_all(self._repo, (lead.claim.onto(commit.tree) for lead, commit in trials))
        return {
            lead.claim: Proof(commit, Method.CONTAINED)
            for lead, commit in reversed(trials)
            if merged[lead.claim.onto(commit.tree)].gives(commit.tree)
        }

    def _squashed(self, trials: list[tuple[_Lead, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit's parent gives the commit."""
        onto_parents = [
            (lead.claim, commit, parent)
            for lead, commit in trials
            if lead.files[self._graph.position[commit.id]] == len(lead.claim.changes)
            and (parent := self._graph.parent_tree(commit))
        ]
        merged = merge_all(self._repo, (claim.onto(parent) for claim, _, parent in onto_parents))
        proofs: dict[Claim, Proof] = {}
        for claim, commit, parent in onto_parents:
            result = merged[claim.onto(parent)]
            if result.gives(commit.tree):
                proofs.setdefault(claim, Proof(commit, Method.SQUASHED))
            elif claim not in proofs and self._resolved(claim, commit, parent, result):
                proofs[claim] = Proof(commit, Method.RESOLVED)
        return proofs

    def _resolved(self, claim: Claim, commit: Commit, parent: str, merged: Merged) -> bool:
        """The squash conflicted, and was resolved by making exactly the branch's line edits."""
        taken = self._diffs[parent, commit.tree]
        if not merged.conflicts or not merged.conflicts <= taken.keys() & claim.changes.keys():
            return False
        pairs = [(claim.changes[path], taken[path]) for path in merged.conflicts]
        self._edits.load(self._repo, (change for pair in pairs for change in pair))
        for ours, theirs in (map(self._edits.get, pair) for pair in pairs):
            if not ours or not theirs or ours.signs != theirs.signs:
                return False
        self._diffs.load(self._repo.git, [(merged.tree, commit.tree)])
        differences = self._diffs[merged.tree, commit.tree]
        return differences.keys() == merged.conflicts and all(
            resolves(self._blob(change.old_blob), self._blob(change.new_blob))
            for change in differences.values()
        )

    def _blob(self, name: str) -> bytes:
        return self._repo.git.run("cat-file", "blob", name)
