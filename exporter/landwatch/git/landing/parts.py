"""Proves a branch that trunk took in several parts, or finds how much of it trunk has."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from landwatch.git.landing.branches import Branches
from landwatch.git.landing.changes import Change
from landwatch.git.landing.claims import Claim, Miss, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.search import ProofSearch
from landwatch.git.private import PrivateRepo

_LONG_PARTS_TRIED = 6
"""Of the parts that only a merge can refute, how many are tried besides the shortest."""
_PARTS_OF_A_SERIES = 2
"""After this many parts, trunk is probably picking the commits one by one."""


class Progress:
    """How far one branch has been proved."""

    def __init__(self, whole: Claim) -> None:
        self.tip = whole.end
        self.whole = whole
        self.parts: list[tuple[Claim, Proof]] = []
        self.reached: Commit | None = None
        """The newest of its commits that has landed."""
        self.proof: Proof | None = None
        """Of the part that trunk took last."""
        self.watch: set[str] = set()
        self.doubt = ""
        self.undoing: set[Commit] = set()
        """Its commits at which trunk is known to have something that it took back."""
        self.skipped_parts = False

    def note_miss(self, claim: Claim, miss: Miss) -> None:
        self.watch |= miss.watch
        self.doubt = self.doubt or miss.doubt
        if miss.undone:
            self.undoing.add(claim.end)

    def note_proof(self, claim: Claim, proof: Proof, graph: TrunkGraph) -> None:
        self.parts.append((claim, proof))
        self.reached = claim.end
        if not self.proof or graph.position[proof.commit.id] > graph.position[self.proof.commit.id]:
            self.proof = proof


class PartSearch:
    """Finds the next part that trunk took, for many branches at a time."""

    def __init__(
        self,
        repo: PrivateRepo,
        graph: TrunkGraph,
        branches: Branches,
        edits: LineEdits,
        search: ProofSearch,
        prove: Callable[[Iterable[Claim]], dict[Claim, Proof | Miss]],
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._branches = branches
        self._edits = edits
        self._search = search
        self._prove = prove

    def advance(self, unproved: list[Progress]) -> list[Progress]:
        """Prove one more part of each branch. Return those that have more to try after it."""
        ends = {each: found for each in unproved if (found := self._ends(each))}
        before = {each: each.reached for each in ends}

        def stuck() -> list[Progress]:
            return [each for each in ends if each.reached == before[each]]

        series = {each: ends[each][:1] for each in ends if len(each.parts) >= _PARTS_OF_A_SERIES}
        self._take_out_of_order({each: some[0] for each, some in self._claims(series).items()})
        claims = self._claims({each: ends[each] for each in stuck()})
        self._take_longest(claims)
        self._take_out_of_order({e: claims[e][0] for e in stuck() if e.parts and e not in series})
        for each in stuck():
            empty = [claim for claim in claims[each] if self._comes_along(each, claim)]
            each.reached = empty[-1].end if empty else each.reached
        return [each for each in ends if each.reached not in (before[each], each.tip)]

    def _ends(self, progress: Progress) -> list[Commit]:
        """The commits with which its next part may end, oldest first."""
        line = self._branches.first_parents(progress.tip)
        if not progress.reached:
            return line[:-1]
        ends = line[line.index(progress.reached) + 1 :]
        # Each merge from trunk costs a merge here, so only the next and the last are looked past.
        bases = list(dict.fromkeys(map(self._branches.bases, [progress.reached, *ends])))
        return [end for end in ends if self._branches.bases(end) in (*bases[:2], bases[-1])]

    def _claims(self, ends: dict[Progress, list[Commit]]) -> dict[Progress, list[Claim]]:
        branches = self._branches
        parts = [(end, each.reached) for each in ends for end in ends[each]]
        branches.load_updates((since, branches.bases(end)) for end, since in parts if since)
        branches.load_spans(parts)
        claims = {}
        for each in ends:
            after = self._graph.newest({proof.commit.id for _, proof in each.parts})
            claims[each] = [branches.claim(end, each.reached, after) for end in ends[each]]
        return claims

    def _take_longest(self, claims: dict[Progress, list[Claim]]) -> None:
        """Each branch's claims come shortest first."""
        known = self._search.without_merging(c for cs in claims.values() for c in cs if c.changes)
        missed = {claim: answer for claim, answer in known.items() if isinstance(answer, Miss)}
        waiting = {}
        for each, some in claims.items():
            for claim in some:
                if claim in missed:
                    each.note_miss(claim, missed[claim])
            possible = [claim for claim in some if claim.changes and claim not in missed]
            waiting[each] = possible[:1] + possible[1:][-_LONG_PARTS_TRIED:]
            each.skipped_parts |= len(waiting[each]) < len(possible)

        while trials := {each: some.pop() for each, some in waiting.items() if some}:
            answers = self._prove(trials.values())
            for each, claim in trials.items():
                if isinstance(answer := answers[claim], Proof):
                    each.note_proof(claim, answer, self._graph)
                    del waiting[each]
                else:
                    each.note_miss(claim, answer)

    def _take_out_of_order(self, claims: dict[Progress, Claim]) -> None:
        """Trunk may take a commit before earlier ones, as long as it undoes nothing of theirs."""
        overlaps = {
            each: self._overlaps(each, claim)
            for each, claim in claims.items()
            if claim.end not in each.undoing and self._search.touched_every_file(claim)
        }
        changes = (c for found in overlaps.values() for _, *pair in found for c in pair)
        self._edits.load(self._repo, changes)
        freed = {}
        for each, found in overlaps.items():
            needed = {commit for commit, earlier, later in found if self._may_undo(earlier, later)}
            freed[each] = [replace(claims[each], after=self._graph.newest(needed))]
        self._take_longest(freed)

    def _overlaps(self, progress: Progress, claim: Claim) -> list[tuple[str, Change, Change]]:
        """Each earlier change to one of the claim's files: its proof, itself, and the claim's."""
        branches = self._branches
        overlaps = []
        since = None
        for place, (part, proof) in enumerate(progress.parts, 1):
            # Up to the next part, so as to include any commits that came along with this one.
            end = progress.parts[place][0].since if progress.parts[place:] else claim.since
            steps = map(branches.step_changes, branches.commits(end or part.end, since))
            overlaps += [
                (proof.commit.id, changes[path], claim.changes[path])
                for changes in (part.changes, *steps)
                for path in changes.keys() & claim.changes.keys()
            ]
            since = end
        return overlaps

    def _may_undo(self, earlier: Change, later: Change) -> bool:
        first, second = self._edits.get(earlier), self._edits.get(later)
        if not first or not second or later.old_mode != later.new_mode:
            return True
        return not {~line for line in first.lines}.isdisjoint(second.lines)

    def _comes_along(self, progress: Progress, claim: Claim) -> bool:
        """A part with no change does, unless trunk may have taken something from inside it."""
        if claim.changes or not claim.since or claim.end in progress.undoing:
            return False
        if claim.merged != claim.bases:
            return False  # It merged trunk's changes only to take them out again.
        if claim.end.parents[0] == claim.since.id:
            return True
        return not progress.skipped_parts and claim.bases == self._branches.bases(claim.since)
