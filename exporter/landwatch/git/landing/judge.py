"""Reaches a verdict on each of a batch of commits that are not ancestors of trunk."""

from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from landwatch.git.landing.branches import Branches
from landwatch.git.landing.changes import Changes, TreeDiffs
from landwatch.git.landing.claims import Claim, Miss, Proof
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.landing.parts import PartSearch, Progress
from landwatch.git.landing.search import ProofSearch
from landwatch.git.landing.trunk import TrunkChanges
from landwatch.git.landing.undoing import UndoGuard
from landwatch.git.private import PrivateRepo
from landwatch.model.facts import Fate, Landing, Method
from landwatch.model.text import to_text


class Verdict(Struct, frozen=True, omit_defaults=True):
    """Whether one commit has landed, and which new trunk commits could change that answer."""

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


class Judge:
    """Runs the stages of the proof on a batch of branch tips."""

    def __init__(
        self,
        repo: PrivateRepo,
        graph: TrunkGraph,
        own: dict[str, Commit],
        tips: Collection[Commit],
        diffs: TreeDiffs,
        edits: LineEdits,
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._tips = tips
        self._diffs = diffs
        self._edits = edits
        self._branches = branches = Branches(repo, own, graph, diffs)
        spans = {*map(branches.span, tips), *filter(None, map(branches.step, own.values()))}
        diffs.load(repo.git, spans)
        paths = {path for span in spans for path in diffs.paths(span)}
        trunk = TrunkChanges(repo, graph, diffs, paths)
        self._search = search = ProofSearch(repo, graph, trunk, diffs, edits)
        self._guard = UndoGuard(repo, graph, trunk, branches, diffs, edits, search)
        self._parts = PartSearch(repo, graph, branches, edits, search, self._prove)

    def verdicts(self) -> Iterator[tuple[str, Verdict]]:
        """Each as it is reached, the cheapest first, so that running out of time loses few."""
        every = [Progress(self._branches.claim(tip)) for tip in self._tips]
        settled = self._search.without_merging(each.whole for each in every if each.whole.changes)
        quick = {each: None for each in every if each.whole in settled}
        for group in (list(quick), [each for each in every if each not in quick]):
            yield from self._judge(group)

    def _judge(self, group: list[Progress]) -> Iterator[tuple[str, Verdict]]:
        single = {each: None for each in group if len(self._branches.commits(each.tip)) == 1}
        for some in (list(single), [each for each in group if each not in single]):
            answers = self._prove(each.whole for each in some)
            for each in some:
                if isinstance(answer := answers.get(each.whole), Proof):
                    each.note_proof(each.whole, answer, self._graph)
                elif answer:
                    each.note_miss(each.whole, answer)
            going_on = [each for each in some if not each.proof and each not in single]
            while some:
                yield from self._finish({*some}.difference(going_on))
                some, going_on = going_on, self._parts.advance(going_on)

    def _prove(self, claims: Iterable[Claim]) -> dict[Claim, Proof | Miss]:
        branches = self._branches
        answers = self._search.find(claim for claim in claims if claim.changes)
        proofs = {claim: found for claim, found in answers.items() if isinstance(found, Proof)}
        for claim in self._guard.refuted(proofs):
            touched = (p for c in branches.commits(claim.end) for p in branches.step_changes(c))
            answers[claim] = Miss(self._search.miss({*touched, *claim.changes}).watch, undone=True)
        return answers

    def _finish(self, done: Collection[Progress]) -> Iterator[tuple[str, Verdict]]:
        self._branches.load_spans((each.reached, None) for each in done if each.reached)
        rests = {each: self._rest(each) for each in done if not self._is_all_taken(each)}
        changes = [change for rest in rests.values() for change in rest.values()]
        self._edits.load(self._repo, changes)
        # A partial clone is meant to lack some.
        blobs = {c.new_blob for c in changes if c.is_blob and not self._repo.partial}
        missing = blobs.difference(self._edits.sizes(self._repo, blobs))
        for each, rest in rests.items():
            if path := next((path for path in rest if rest[path].new_blob in missing), None):
                each.doubt = f"the object of {to_text(path)} is unreadable; run `git fsck`"
        for each in done:
            yield each.tip.id, self._verdict(each, rests.get(each))

    def _verdict(self, progress: Progress, rest: Changes | None) -> Verdict:
        part, reached = self._landed_part(progress), progress.reached
        own = self._branches.commits(progress.tip)
        names = {commit.id for commit in own}
        revised, dates = self._guard.weak_spots(progress.whole) if part else ((), frozenset[int]())
        return Verdict(
            part if part and rest is None else self._pending(progress, rest or {}),
            roots=tuple(commit.id for commit in own if names.isdisjoint(commit.parents)),
            watch=self._search.miss(revised).watch.union(() if rest is None else progress.watch),
            drafted_at=dates,
            part=part,
            taken=tuple(c.id for c in self._branches.commits(reached)) if reached else (),
        )

    def _is_all_taken(self, progress: Progress) -> bool:
        """Also when it has only merged trunk since, and so has no change left."""
        reached, tip = progress.reached, progress.tip
        return reached == tip or (
            not progress.whole.changes and reached == self._branches.last_real_change(tip)
        )

    def _rest(self, progress: Progress) -> Changes:
        """The change that trunk lacks."""
        branches, reached, whole = self._branches, progress.reached, progress.whole
        if not reached or self._merged_back(progress):
            return whole.changes
        rest = branches.claim(progress.tip, reached)
        if not rest.changes and progress.tip in progress.undoing:
            return branches.step_changes(branches.last_real_change(progress.tip)) or whole.changes
        if rest.bases == whole.bases:
            return rest.changes
        # It has merged trunk since, with conflicts, and trunk's files are not its work.
        own = {*whole.changes, *branches.claim(reached).changes}
        return {path: rest.changes[path] for path in own if path in rest.changes}

    def _merged_back(self, progress: Progress) -> bool:
        """Whether the branch has merged the trunk commit that took its earlier parts."""
        proof = progress.proof
        return bool(proof and self._graph.leads_to(proof.commit.id, progress.whole.bases))

    def _landed_part(self, progress: Progress) -> Landing | None:
        proof, reached = progress.proof, progress.reached
        if not proof or not reached:
            return None
        commits = self._branches.commits(reached)
        files = len(self._branches.claim(reached).changes)
        if not files and self._merged_back(progress):
            files = len({path for part, _ in progress.parts for path in part.changes})
        return Landing(
            Fate.LANDED if files else Fate.EMPTY,
            method=proof.method if progress.parts[0][0] is progress.whole else Method.IN_PARTS,
            proof=proof.commit.id,
            proof_at=proof.commit.committed_at,
            base=progress.whole.bases[0],
            commits=len(commits),
            files=files,
            first_at=min(commit.authored_at for commit in commits),
            last_at=progress.tip.committed_at,
        )

    def _pending(self, progress: Progress, rest: Changes) -> Landing:
        tip, reached = progress.tip, progress.reached
        commits = self._branches.commits(tip, since=reached)
        changed = self._branches.last_real_change(tip)
        in_part = reached and not self._merged_back(progress)
        return Landing(
            (Fate.UNKNOWN if progress.doubt else Fate.UNLANDED) if rest else Fate.EMPTY,
            reason=progress.doubt,
            base=reached.id if reached and in_part else progress.whole.bases[0],
            commits=len(commits),
            files=len(rest),
            fingerprint=self._edits.fingerprint(rest),
            content=self._edits.content(rest),
            first_at=min(commit.authored_at for commit in commits),
            last_at=tip.committed_at,
            earlier=changed.id if changed != tip else None,
        )
