"""Finds the trunk commit that proves a claim, trying what is cheap first."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, islice

from msgspec import Struct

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

_COMPARED_FILES = 3
_MORE_COMPARED_FILES = 20
_BEST_CANDIDATES = 4
_EARLIEST_CANDIDATES = 6
TOO_LARGE = f"is over {MAX_COMPARED_BYTES >> 20} MiB, too large to merge"


class _File(Struct, frozen=True):
    """What trunk did to one file that a claim changes."""

    touches: list[Touch]
    positions: set[int]
    alike: list[Touch]
    """The touches that left it with the same content as the claim does."""


class _OpenClaim:
    """A claim that whole files neither prove nor refute, and the evidence for it."""

    def __init__(self, claim: Claim, files: dict[str, _File]) -> None:
        self.claim = claim
        self.touches = {path: file.touches for path, file in files.items()}
        self.files = Counter(chain.from_iterable(file.positions for file in files.values()))
        """For each trunk position, how many of the claim's files that commit touched."""
        self.score: Counter[int] = Counter()
        self.earliest = max(file.touches[0].position for file in files.values())
        """No commit before this position can hold the whole change."""
        self.uncompared: list[str] = []
        """Paths whose lines have yet to be compared with trunk's, the cheapest first."""
        self.candidates: list[Commit] = []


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
        self._files: dict[tuple[str, Change, tuple[str, ...]], _File] = {}
        self._known: dict[Claim, Proof | Miss | _OpenClaim] = {}

    def find(self, claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
        wanted = list(claims)
        answers = self.without_merging(wanted)
        pending = [each for c in wanted if isinstance(each := self._known[c], _OpenClaim)]
        answers |= self._unmergeable(pending)

        # The best candidate nearly always is the one, so the rest wait for a second batch.
        trials = [(e, c) for e in pending if e.claim not in answers for c in e.candidates[:1]]
        answers |= self._by_merging(trials)
        tried = {each.claim: commit for each, commit in trials}
        pending = [each for each in pending if each.claim not in answers]
        # Comparing more of its files costs less than the merges that this may save.
        answers |= self._by_lines(pending, _MORE_COMPARED_FILES)
        answers |= self._by_merging(
            [
                (each, commit)
                for each in pending
                if each.claim not in answers
                for commit in each.candidates
                if commit != tried.get(each.claim)
            ]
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
        change = claim.changes[path]
        key = (path, change, claim.bases)
        if key not in self._files:
            touches = self._trunk.touches(*key)
            alike = [touch for touch in touches if touch.change.new_blob == change.new_blob]
            self._files[key] = _File(touches, {touch.position for touch in touches}, alike)
        return self._files[key]

    def _by_whole_files(self, claim: Claim) -> Proof | Miss | _OpenClaim:
        changes = claim.changes
        # A file that the branch renamed may have taken edits from trunk on the way.
        may_rename = any(change.new_mode == ABSENT for change in changes.values()) and any(
            change.old_mode == ABSENT for change in changes.values()
        )
        files, alike = {}, {}
        for path, change in changes.items():
            files[path] = file = self._file(claim, path)
            # A file that trunk moved is gone from its path, but it was not deleted.
            alike[path] = [t for t in file.alike if (self._trunk.moved_to(t) or path) in changes]
            may_differ = change.edits_lines or may_rename or change.old_blob == change.new_blob
            if not file.touches or not (alike[path] or may_differ):
                return self.miss([path])

        pending = _OpenClaim(claim, files)
        same = Counter(
            touch.position
            for path, touches in alike.items()
            for touch in touches
            if touch.path == path and changes[path].ends_like(touch.change)
        )
        for position in sorted(p for p, count in same.items() if count == len(changes)):
            if self._may_prove(pending, position):
                return Proof(self._graph.ordered[position], Method.SAME_FILES)
        pending.score.update(touch.position for touches in alike.values() for touch in touches)
        edited = [path for path in changes if changes[path].edits_lines and not alike[path]]
        pending.uncompared = sorted(edited, key=lambda path: (len(files[path].touches), path))
        return pending

    def _by_lines(self, pending: list[_OpenClaim], files: int) -> dict[Claim, Miss]:
        """Compare so many more files of each claim, and choose its candidates if it holds up."""
        self._edits.load(
            self._repo,
            (
                change
                for each in pending
                for path in each.uncompared[:files]
                for change in (each.claim.changes[path], *(t.change for t in each.touches[path]))
            ),
        )
        missed = {}
        for each in pending:
            self._repo.git.deadline.remaining()
            paths, each.uncompared = each.uncompared[:files], each.uncompared[files:]
            if path := next((path for path in paths if not self._made_edits(each, path)), None):
                missed[each.claim] = self.miss([path])
            else:
                each.candidates = self._candidates(each)
        return missed

    def _made_edits(self, pending: _OpenClaim, path: str) -> bool:
        """Whether trunk made each of the claim's line edits. Commits score for those they made."""
        edit = self._edits.get(pending.claim.changes[path])
        wanted = edit.net() if edit else set()
        missing = set(wanted)
        for touch in pending.touches[path] if wanted else ():
            # A move or a rewrite as binary shows no lines, so it may have made any of them.
            theirs = self._edits.get(touch.change)
            made = wanted.intersection(theirs.lines) if theirs else wanted
            pending.score[touch.position] += len(made) if theirs else 0
            if missing & made:
                missing -= made
                pending.earliest = max(pending.earliest, touch.position)
        return not missing

    def _candidates(self, pending: _OpenClaim) -> list[Commit]:
        places = {*pending.files, *(self._graph.position[c] for c in pending.claim.after)}
        possible = [p for p in sorted(places) if p >= pending.earliest]

        def first(count: int, order: list[int]) -> Iterable[int]:
            return islice((place for place in order if self._may_prove(pending, place)), count)

        best = sorted(possible, key=lambda place: (-pending.score[place], -pending.files[place]))
        chosen = [*first(_BEST_CANDIDATES, best), *first(_EARLIEST_CANDIDATES, possible)]
        return [self._graph.ordered[place] for place in dict.fromkeys(chosen)]

    def _by_merging(self, trials: list[tuple[_OpenClaim, Commit]]) -> dict[Claim, Proof]:
        proofs = self._contained(trials)
        return proofs | self._squashed([each for each in trials if each[0].claim not in proofs])

    def _may_prove(self, pending: _OpenClaim, position: int) -> bool:
        graph, claim = self._graph, pending.claim
        commit = graph.ordered[position].id
        if not all(graph.is_ancestor(earlier, commit) for earlier in claim.after):
            return False
        if claim.since and graph.leads_to(commit, claim.merged):
            return False
        # On a side branch, it counts only if the merge of that branch kept those changes.
        merge = graph.merged_in(commit)
        if merge and pending.files[graph.position[merge]] < len(claim.changes):
            return False
        # Beside the base, a file can match by never having had what the branch undoes.
        descends = all(graph.is_ancestor(base, commit) for base in claim.bases)
        return descends or pending.files[position] == len(claim.changes)

    def _unmergeable(self, pending: list[_OpenClaim]) -> dict[Claim, Miss]:
        """Git reads a file whole to merge it, and cannot when a partial clone lacks it."""
        blobs = {
            (each.claim, path): (change.old_blob, change.new_blob)
            for each in pending
            for path, change in each.claim.changes.items()
            if each.candidates and change.edits_lines and not self._edits.get(change)
        }
        sizes = self._repo.sizes({blob for pair in blobs.values() for blob in pair}, "blob")
        return {
            claim: self.miss(claim.changes, f"{to_text(path)} {TOO_LARGE}")
            for (claim, path), pair in blobs.items()
            if max(sizes.get(blob, 0) for blob in pair) > MAX_COMPARED_BYTES
        }

    def _contained(self, trials: list[tuple[_OpenClaim, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit changes nothing."""
        merged = merge_all(self._repo, (each.claim.onto(commit.tree) for each, commit in trials))
        return {
            each.claim: Proof(commit, Method.CONTAINED)
            for each, commit in reversed(trials)
            if merged[each.claim.onto(commit.tree)].gives(commit.tree)
        }

    def _squashed(self, trials: list[tuple[_OpenClaim, Commit]]) -> dict[Claim, Proof]:
        """Merging the change into the commit's parent gives the commit."""
        onto_parents = [
            (each.claim, commit, parent)
            for each, commit in trials
            if each.files[self._graph.position[commit.id]] == len(each.claim.changes)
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
