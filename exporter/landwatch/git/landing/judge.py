"""Decides the fate of a batch of commits that are not ancestors of trunk."""

from collections.abc import Collection, Iterable

from msgspec import Struct

from landwatch.git.landing.changes import Changes, TreeDiffs
from landwatch.git.landing.claims import Claim, Miss, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.search import ProofSearch
from landwatch.git.landing.trunk import TrunkChanges
from landwatch.git.landing.undoing import UndoGuard
from landwatch.git.landing.work import Branches
from landwatch.git.private import PrivateRepo
from landwatch.model.facts import Fate, Landing, Method


class Verdict(Struct, frozen=True, omit_defaults=True):
    landing: Landing
    roots: tuple[str, ...] = ()
    """Those of its own commits that rest on trunk."""
    watch: frozenset[str] = frozenset()
    """File names. It stands until trunk touches one of them, or takes one of the roots."""
    drafted_at: frozenset[int] = frozenset()
    """Nor may trunk get a commit with one of these author dates, which may be a pick."""
    part: Landing | None = None
    taken: tuple[str, ...] = ()
    """The landing of as much of it as has landed, and the commits that came along with that."""


class _Case:
    """How far one branch has been proved."""

    def __init__(self, tip: Commit, whole: Claim) -> None:
        self.tip = tip
        self.whole = whole
        self.reached: Commit | None = None
        """The newest of its commits that has landed."""
        self.proof: Proof | None = None
        self.watch: set[str] = set()
        self.doubt = ""
        self.undoing: set[Commit] = set()
        """Its commits at which trunk is known to have something that it took back."""

    def note(self, end: Commit, answer: Proof | Miss) -> None:
        if isinstance(answer, Proof):
            self.reached, self.proof = end, answer
        else:
            self.watch |= answer.watch
            self.doubt = self.doubt or answer.doubt
            self.undoing.update([end] * answer.undone)


class Judge:
    def __init__(
        self,
        repo: PrivateRepo,
        graph: TrunkGraph,
        own: dict[str, Commit],
        diffs: TreeDiffs,
        edits: LineEdits,
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._diffs = diffs
        self._edits = edits
        self._branches = Branches(repo, own, graph, diffs)

    def judge(self, tips: Collection[Commit]) -> dict[str, Verdict]:
        branches, git = self._branches, self._repo.git
        commits = {c.id: c for tip in tips for c in branches.commits(tip)}.values()
        spans = {*map(branches.span, tips), *filter(None, map(branches.step, commits))}
        self._diffs.load(git, spans)
        paths = {path for span in spans for path in self._diffs.paths(span)}
        trunk = TrunkChanges(self._repo, self._graph, self._diffs, paths)
        search = ProofSearch(self._repo, self._graph, trunk, self._diffs, self._edits)
        guard = UndoGuard(
            self._repo, self._graph, trunk, branches, self._diffs, self._edits, search
        )

        def prove(claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
            answers = search.find(claim for claim in claims if claim.changes)
            proofs = {claim: found for claim, found in answers.items() if isinstance(found, Proof)}
            for claim in guard.refuted(proofs):
                touched = (p for c in branches.commits(claim.end) for p in branches.step_changes(c))
                answers[claim] = Miss(search.miss({*touched, *claim.changes}).watch, undone=True)
            return answers

        cases = [_Case(tip, branches.claim(tip)) for tip in tips]
        answers = prove(case.whole for case in cases)
        for case in cases:
            if case.whole in answers:
                case.note(case.tip, answers[case.whole])
        unproved = {case: None for case in cases if not case.proof}

        # Trunk may have taken the branch in parts. Each round proves the next part of each.
        advancing = list(unproved)
        while parts := self._next_parts(advancing):
            answers = prove(claim for claims in parts.values() for claim in claims)
            advancing = [case for case, claims in parts.items() if _advance(case, claims, answers)]

        rests = {case: self._rest(case) for case in unproved if not self._is_all_taken(case)}
        self._edits.load(self._repo, (c for rest in rests.values() for c in rest.values()))
        verdicts = {}
        for case in cases:
            part = self._landed_part(case, in_parts=case in unproved)
            own = branches.commits(case.tip)
            names = {commit.id for commit in own}
            revised, dates = guard.weak_spots(case.whole) if part else ((), frozenset[int]())
            verdicts[case.tip.id] = Verdict(
                part if part and case not in rests else self._pending(case, rests[case]),
                roots=tuple(commit.id for commit in own if names.isdisjoint(commit.parents)),
                watch=search.miss(revised).watch.union(case.watch if case in rests else ()),
                drafted_at=dates,
                part=part,
                taken=tuple(c.id for c in branches.commits(case.reached)) if case.reached else (),
            )
        return verdicts

    def _is_all_taken(self, case: _Case) -> bool:
        """Also when it has only merged trunk since, and so has no change left."""
        if case.reached == case.tip:
            return True
        return not case.whole.changes and case.reached == self._branches.last_real_change(case.tip)

    def _next_parts(self, cases: list[_Case]) -> dict[_Case, list[Claim]]:
        ends = {}
        for case in cases:
            stops = self._branches.stops(case.tip)
            if case.reached:
                line = [*stops, case.tip]
                stops = line[line.index(case.reached) + 1 :]
            if stops:
                ends[case] = stops
        spans = (self._branches.span(end, case.reached) for case in ends for end in ends[case])
        self._diffs.load(self._repo.git, spans)
        return {
            case: [
                self._branches.claim(
                    end, case.reached, case.proof.commit.id if case.proof else None
                )
                for end in stops
            ]
            for case, stops in ends.items()
        }

    def _rest(self, case: _Case) -> Changes:
        """The change that trunk lacks."""
        if not case.proof or not case.reached or self._merged_back(case, case.proof):
            return case.whole.changes
        since_landing = self._diffs[case.reached.tree, case.tip.tree]
        if not since_landing and case.tip in case.undoing:
            undo = self._branches.last_real_change(case.tip)
            return self._branches.step_changes(undo) or case.whole.changes
        if self._branches.bases(case.reached) == case.whole.bases:
            return since_landing
        # It has merged trunk since, and trunk's files are not its work.
        own = {*case.whole.changes, *self._branches.claim(case.reached).changes}
        return {path: since_landing[path] for path in own if path in since_landing}

    def _merged_back(self, case: _Case, proof: Proof) -> bool:
        return self._graph.leads_to(proof.commit.id, case.whole.bases)

    def _landed_part(self, case: _Case, *, in_parts: bool) -> Landing | None:
        if not case.proof or not case.reached:
            return None
        commits = self._branches.commits(case.reached)
        self._diffs.load(self._repo.git, [span := self._branches.span(case.reached)])
        files = len(self._diffs.paths(span))
        return Landing(
            Fate.LANDED if files else Fate.EMPTY,
            method=Method.IN_PARTS if in_parts else case.proof.method,
            proof=case.proof.commit.id,
            proof_at=case.proof.commit.committed_at,
            base=case.whole.bases[0],
            commits=len(commits),
            files=files,
            first_at=min(commit.authored_at for commit in commits),
            last_at=case.tip.committed_at,
        )

    def _pending(self, case: _Case, rest: Changes) -> Landing:
        commits = self._branches.commits(case.tip, since=case.reached)
        changed = self._branches.last_real_change(case.tip)
        in_part = case.reached and case.proof and not self._merged_back(case, case.proof)
        return Landing(
            (Fate.UNKNOWN if case.doubt else Fate.UNLANDED) if rest else Fate.EMPTY,
            reason=case.doubt,
            base=case.reached.id if case.reached and in_part else case.whole.bases[0],
            commits=len(commits),
            files=len(rest),
            fingerprint=self._edits.fingerprint(rest),
            first_at=min(commit.authored_at for commit in commits),
            last_at=case.tip.committed_at,
            earlier=changed.id if changed != case.tip else None,
        )


def _advance(case: _Case, claims: list[Claim], answers: dict[Claim, Proof | Miss]) -> bool:
    """Move to the newest commit that is now proved, and say whether there was one."""
    before, proof = case.reached, case.proof
    for claim in claims:
        if claim in answers:
            case.note(claim.end, answers[claim])
        elif (
            proof
            and case.proof is proof
            and claim.merged == claim.bases
            and claim.end not in case.undoing
        ):
            # A part with no change comes along, unless trunk took something from inside it, or
            # it merged trunk's changes only to take them out again.
            case.note(claim.end, proof)
    return case.reached != before
