"""Finds the trunk commit that proves a claim, trying what is cheap first."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice

from landwatch.git.landing.changes import Change, TreeDiffs, file_name, may_rename
from landwatch.git.landing.claims import Claim, Miss, Proof
from landwatch.git.landing.containment import Containment
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.merges import Merged, merge_all, resolves
from landwatch.git.landing.trunk import Touch, TrunkChanges
from landwatch.git.private import PrivateRepo
from landwatch.model.caps import MAX_COMPARED_BYTES
from landwatch.model.facts import Method
from landwatch.model.text import to_text

_COMPARED_FILES = 3
_BEST_CANDIDATES = 4
_EARLIEST_CANDIDATES = 6
TOO_LARGE = f"is over {MAX_COMPARED_BYTES >> 20} MiB, too large to merge"


class _File:
    """One change to a file, and what trunk did to that file since the change's bases."""

    def __init__(self, change: Change, touches: list[Touch]) -> None:
        self.change = change
        self.touches = touches
        self.positions = {touch.position for touch in touches}
        self.alike = [touch for touch in touches if touch.change.new_blob == change.new_blob]
        """The touches that left it with the same content as the change does."""
        self.needs_lines = change.edits_lines and not self.alike
        self.made: bool | None = None
        """Whether trunk made each of its line edits; None until they have been compared."""
        self.earliest = touches[0].position if touches else 0
        """No commit before this position can hold it."""
        self.scores = {touch.position: 1 for touch in self.alike}
        """How much of it each trunk commit made."""

    def compare_lines(self, edits: LineEdits) -> None:
        edit = edits.get(self.change)
        wanted = edit.net() if edit else set()
        missing = set(wanted)
        for touch in self.touches if wanted else ():
            # A move or a rewrite as binary shows no lines, so it may have made any of them.
            theirs = edits.get(touch.change)
            made = wanted.intersection(theirs.lines) if theirs else wanted
            if theirs and made:
                self.scores[touch.position] = len(made)
            if not missing.isdisjoint(made):
                missing -= made
                self.earliest = touch.position
        self.made = not missing


class _OpenClaim:
    """A claim that is neither proved nor refuted yet, and the evidence for it."""

    def __init__(self, claim: Claim, files: dict[str, _File]) -> None:
        self.claim = claim
        self.files = files
        edited = [path for path, file in files.items() if file.needs_lines]
        self.uncompared = sorted(edited, key=lambda path: (len(files[path].touches), path))
        """Paths whose lines have yet to be compared with trunk's, the cheapest first."""
        self.compared: list[str] = []

    @cached_property
    def touched(self) -> Counter[int]:
        """For each trunk position, how many of the claim's files that commit touched."""
        return Counter(chain.from_iterable(file.positions for file in self.files.values()))


class ProofSearch:
    """Answers claims in batches, and remembers the answers."""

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
        self._containment = Containment(repo, trunk)
        self._files: dict[tuple[str, Change, tuple[str, ...]], _File] = {}
        self._known: dict[Claim, Proof | Miss | _OpenClaim] = {}

    def find(self, claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
        wanted = list(claims)
        answers = self.without_merging(wanted)
        pending = [each for c in wanted if isinstance(each := self._known[c], _OpenClaim)]
        candidates = {each: self._candidates(each) for each in pending}
        answers |= self._unmergeable([each for each in pending if candidates[each]])

        # The best candidate nearly always is the one, so the rest wait for a second batch.
        for tried in (slice(0, 1), slice(1, None)):
            for prove in (self._contained, self._squashed):
                still_open = (each for each in pending if each.claim not in answers)
                answers |= prove(
                    [(each, c) for each in still_open for c in candidates[each][tried]]
                )
        for each in pending:
            answers.setdefault(each.claim, self.miss(each.claim.changes))
        self._known |= answers
        return answers

    def without_merging(self, claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
        """The answers to those claims that comparing files and lines settles."""
        wanted = list(claims)
        pending = []
        for claim in wanted:
            if claim not in self._known:
                self._repo.git.deadline.remaining()
                self._known[claim] = outcome = self._by_whole_files(claim)
                pending += [outcome] if isinstance(outcome, _OpenClaim) else []
        # One file refutes most of the claims that can be refuted.
        for files in (1, _COMPARED_FILES - 1):
            self._known |= self._by_lines(pending, files)
            pending = [each for each in pending if self._known[each.claim] is each]
        return {c: found for c in wanted if not isinstance(found := self._known[c], _OpenClaim)}

    def touched_every_file(self, claim: Claim) -> bool:
        return bool(claim.changes) and all(self._file(claim, p).touches for p in claim.changes)

    def miss(self, paths: Iterable[str], doubt: str = "") -> Miss:
        names = (name for path in paths for name in self._trunk.names_of(path))
        return Miss(frozenset(to_text(file_name(name)) for name in names), doubt)

    def _file(self, claim: Claim, path: str) -> _File:
        key = (path, claim.changes[path], claim.bases)
        if not (file := self._files.get(key)):
            file = self._files[key] = _File(key[1], self._trunk.touches(*key))
        return file

    def _by_whole_files(self, claim: Claim) -> Proof | Miss | _OpenClaim:
        changes = claim.changes
        # A file that the branch renamed may have taken edits from trunk on the way.
        renames = may_rename(changes)
        files = {}
        for path, change in changes.items():
            files[path] = file = self._file(claim, path)
            may_differ = renames or file.needs_lines or change.old_blob == change.new_blob
            if not file.touches or not (may_differ or self._alike(claim, path, file)):
                return self.miss([path])

        pending = _OpenClaim(claim, files)
        if not pending.uncompared:
            same = (
                {
                    t.position
                    for t in self._alike(claim, path, file)
                    if t.path == path and file.change.ends_like(t.change)
                }
                for path, file in files.items()
            )
            for position in sorted(set.intersection(*same)):
                if self._may_prove(pending, position):
                    return Proof(self._graph.ordered[position], Method.SAME_FILES)
        return pending

    def _alike(self, claim: Claim, path: str, file: _File) -> list[Touch]:
        """A file that trunk moved is gone from its path, but it was not deleted."""
        return [t for t in file.alike if (self._trunk.moved_to(t) or path) in claim.changes]

    def _by_lines(self, pending: list[_OpenClaim], count: int) -> dict[Claim, Miss]:
        """Compare more files of each claim. It is refuted if trunk never made one of its edits."""
        files = {each.files[path]: None for each in pending for path in each.uncompared[:count]}
        new = [file for file in files if file.made is None]
        # In the order of each file's history, git finds the bases of its deltas in its cache.
        changes = (c for file in new for c in (file.change, *(t.change for t in file.touches)))
        self._edits.load(self._repo, changes)
        for file in new:
            self._repo.git.deadline.remaining()
            file.compare_lines(self._edits)
        missed = {}
        for each in pending:
            each.compared += each.uncompared[:count]
            del each.uncompared[:count]
            if path := next((path for path in each.compared if not each.files[path].made), None):
                missed[each.claim] = self.miss([path])
        return missed

    def _candidates(self, pending: _OpenClaim) -> list[Commit]:
        """The trunk commits that are worth a merge, the likeliest first."""
        # Only its own comparisons count, so that a verdict never depends on the rest of the batch.
        files = [f for path, f in pending.files.items() if f.alike or path in pending.compared]
        earliest = max(f.touches[0].position for f in pending.files.values())
        earliest = max([earliest, *(file.earliest for file in files)])
        after = [self._graph.position[commit] for commit in pending.claim.after]
        places = sorted({*pending.touched, *after})
        possible = places[bisect_left(places, max([earliest, *after])) :]
        score = Counter(dict.fromkeys(possible, 0))
        for file in files:
            score.update(file.scores)

        def first(count: int, order: Iterable[int]) -> Iterable[int]:
            return islice((place for place in order if self._may_prove(pending, place)), count)

        best = sorted(possible, key=pending.touched.__getitem__, reverse=True)
        best.sort(key=score.__getitem__, reverse=True)
        chosen = [*first(_BEST_CANDIDATES, best), *first(_EARLIEST_CANDIDATES, possible)]
        return [self._graph.ordered[place] for place in dict.fromkeys(chosen)]

    def _may_prove(self, pending: _OpenClaim, position: int) -> bool:
        graph, claim = self._graph, pending.claim
        commit = graph.ordered[position].id
        if not all(graph.is_ancestor(earlier, commit) for earlier in claim.after):
            return False
        if claim.since and graph.leads_to(commit, claim.merged):
            return False
        # On a side branch, it counts only if the merge of that branch kept those changes.
        merge = graph.merged_in(commit)
        if merge and pending.touched[graph.position[merge]] < len(claim.changes):
            return False
        # Beside the base, a file can match by never having had what the branch undoes.
        descends = all(graph.is_ancestor(base, commit) for base in claim.bases)
        return descends or pending.touched[position] == len(claim.changes)

    def _unmergeable(self, pending: list[_OpenClaim]) -> dict[Claim, Miss]:
        """Git reads a file whole to merge it, and cannot when a partial clone lacks it."""
        blobs = {
            (each.claim, path): (change.old_blob, change.new_blob)
            for each in pending
            for path, change in each.claim.changes.items()
            if change.edits_lines and not self._edits.get(change)
        }
        sizes = self._edits.sizes(self._repo, {blob for pair in blobs.values() for blob in pair})
        return {
            claim: self.miss(claim.changes, f"{to_text(path)} {TOO_LARGE}")
            for (claim, path), pair in blobs.items()
            if max(sizes.get(blob, 0) for blob in pair) > MAX_COMPARED_BYTES
        }

    def _contained(self, trials: list[tuple[_OpenClaim, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit changes nothing."""
        holding = self._containment.holding((each.claim, commit) for each, commit in trials)
        return {
            each.claim: Proof(commit, Method.CONTAINED)
            for each, commit in reversed(trials)
            if (each.claim, commit) in holding
        }

    def _squashed(self, trials: list[tuple[_OpenClaim, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit's parent gives the commit."""
        onto_parents = [
            (each.claim, commit, parent)
            for each, commit in trials
            if each.touched[self._graph.position[commit.id]] == len(each.claim.changes)
            and (
                self._trunk.files_changed_by(commit) <= len(each.claim.changes)
                or may_rename(each.claim.changes)
            )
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
            if not ours or not theirs or ours.lines != theirs.lines:
                return False
        self._diffs.load(self._repo.git, [(merged.tree, commit.tree)])
        differences = self._diffs[merged.tree, commit.tree]
        return differences.keys() == merged.conflicts and all(
            resolves(self._blob(change.old_blob), self._blob(change.new_blob))
            for change in differences.values()
        )

    def _blob(self, name: str) -> bytes:
        return self._repo.git.run("cat-file", "blob", name)
