"""Answers "has it landed?" for any commit, working only on what is new since it was last asked."""

from collections.abc import Collection, Iterable

from msgspec import Struct, field
from msgspec.structs import replace

from landwatch.git.landing.changes import TreeDiffs, file_name
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, TrunkGraph, reachable, split, walk
from landwatch.git.landing.judge import Judge, Verdict
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError, lines
from landwatch.model.facts import Fate, Landing, Method
from landwatch.model.text import to_text

ALGORITHM = 1
"""Raise it whenever a verdict could come out differently, so that cached ones are dropped."""

MISSING = Landing(Fate.UNKNOWN, reason="its commit is no longer in the repository")
_ANCESTOR = Verdict(Landing(Fate.LANDED, Method.ANCESTOR))
_SHALLOW = "this shallow clone lacks the history to tell; run `git fetch --unshallow`"
_PARTIAL = "objects are missing, as in a partial clone, so it cannot be compared with trunk"


class Verdicts(Struct):
    """The cache. It never holds "cannot tell", and losing it only costs time."""

    algorithm: int = ALGORITHM
    trunk: tuple[str, ...] = ()
    shallow: frozenset[str] = frozenset()
    by_tip: dict[str, Verdict] = field(default_factory=dict)


class Prover:
    def __init__(self, verdicts: Verdicts | None = None) -> None:
        self.verdicts = verdicts if verdicts and verdicts.algorithm == ALGORITHM else Verdicts()
        self.unsaved = False
        self._diffs = TreeDiffs()
        self._edits = LineEdits()
        self._asked: set[str] = set()

    def start(self, repo: PrivateRepo, trunk: tuple[str, ...]) -> None:
        """Begin a scan: drop the verdicts that trunk's new commits could change."""
        self._diffs.trim()
        self._edits.trim()
        self._asked = set()
        known = self.verdicts
        if (known.trunk, known.shallow) != (trunk, repo.shallow):
            standing = self._still_standing(repo, trunk) if known.shallow == repo.shallow else {}
            self.verdicts = Verdicts(trunk=trunk, shallow=repo.shallow, by_tip=standing)
            self.unsaved = True

    def finish(self) -> None:
        """End a scan: forget the commits that it did not ask about."""
        for tip in self.verdicts.by_tip.keys() - self._asked:
            del self.verdicts.by_tip[tip]

    def forget_pruned(self, repo: PrivateRepo, tips: Collection[str]) -> None:
        """Git may prune a commit that no ref holds, and then it cannot be recovered."""
        cached = self.verdicts.by_tip
        pending = {tip for tip in tips if tip in cached and cached[tip].landing.pending}
        for tip in pending - repo.sizes(pending, "commit").keys():
            del cached[tip]

    def landings(self, repo: PrivateRepo, tips: Collection[str]) -> dict[str, Landing]:
        """A commit also counts as landed when a descendant among those asked about has."""
        self._asked.update(tips)
        cached = self.verdicts.by_tip
        fresh = self._decide(repo, [tip for tip in dict.fromkeys(tips) if tip not in cached])
        for tip, verdict in fresh.items():
            if verdict.landing.fate != Fate.UNKNOWN:
                cached[tip] = verdict
                self.unsaved = True
        landings = {tip: (fresh.get(tip) or cached[tip]).landing for tip in tips}

        pending = {tip for tip, landing in landings.items() if landing.pending}
        for witness in sorted(self._asked & cached.keys()) if pending else ():
            verdict = cached[witness]
            if verdict.part and verdict.part.fate == Fate.LANDED:
                for tip in pending.intersection(verdict.taken):
                    landings[tip] = replace(verdict.part, method=Method.DESCENDANT, witness=witness)
        return landings

    def _still_standing(self, repo: PrivateRepo, trunk: tuple[str, ...]) -> dict[str, Verdict]:
        known = self.verdicts
        if not known.by_tip or not known.trunk:
            return {}
        try:
            new, below = walk(repo.git, trunk, known.trunk)
            if unsure := set(known.trunk) - {*trunk, *below}:
                dropped = lines(*unsure, *(f"^{tip}" for tip in trunk))
                if repo.git.run("rev-list", "--max-count=1", "--stdin", stdin=dropped):
                    return {}  # Trunk was rewound, so even what had landed may be gone.
            trees = {name: commit.tree for name, commit in (new | below).items()}
            pairs = [
                (trees[commit.parents[0]] if commit.parents else repo.empty_tree, commit.tree)
                for commit in new.values()
            ]
            self._diffs.load(repo.git, pairs)
        except GitError:
            return {}
        names = {to_text(file_name(path)) for pair in pairs for path in self._diffs.paths(pair)}
        dates = {commit.authored_at for commit in new.values()}
        standing = {
            tip: verdict
            for tip, verdict in known.by_tip.items()
            if names.isdisjoint(verdict.watch)
            and new.keys().isdisjoint(verdict.roots)
            and dates.isdisjoint(verdict.drafted_at)
        }
        # Once git has pruned a commit that landed, its verdict is all that is left of it.
        landed = {tip for tip in known.by_tip.keys() - standing.keys() if known.by_tip[tip].part}
        pruned = landed - repo.sizes(landed, "commit").keys()
        return standing | {tip: known.by_tip[tip] for tip in pruned}

    def _decide(self, repo: PrivateRepo, tips: list[str]) -> dict[str, Verdict]:
        present = repo.sizes(tips, "commit")
        verdicts = {tip: Verdict(MISSING) for tip in tips if tip not in present}
        if not present:
            return verdicts
        own, graph = split(repo.git, present, self.verdicts.trunk)
        related = []
        for tip in present:
            commits, rests_on = reachable(own, tip)
            if not commits:
                verdicts[tip] = _ANCESTOR
            elif rests_on:
                related.append(own[tip])
            elif repo.shallow:
                verdicts[tip] = _unproved(commits.values(), Fate.UNKNOWN, _SHALLOW)
            else:
                reason = "it shares no history with trunk"
                verdicts[tip] = _unproved(commits.values(), Fate.UNLANDED, reason)
        return verdicts | self._judge(repo, related, own, graph)

    def _judge(
        self,
        repo: PrivateRepo,
        tips: list[Commit],
        own: dict[str, Commit],
        graph: TrunkGraph | None,
    ) -> dict[str, Verdict]:
        if not tips or not graph:
            return {}
        try:
            return Judge(repo, graph, own, self._diffs, self._edits).judge(tips)
        except GitError:
            if not repo.partial:
                raise
        if len(tips) == 1:
            commits = reachable(own, tips[0].id)[0].values()
            return {tips[0].id: _unproved(commits, Fate.UNKNOWN, _PARTIAL)}
        # One branch that cannot be compared must not cost the others their answers.
        verdicts: dict[str, Verdict] = {}
        for half in (tips[: len(tips) // 2], tips[len(tips) // 2 :]):
            verdicts |= self._judge(
                repo, half, *split(repo.git, (t.id for t in half), self.verdicts.trunk)
            )
        return verdicts


def _unproved(commits: Iterable[Commit], fate: Fate, reason: str) -> Verdict:
    tip, *_ = own = list(commits)
    landing = Landing(
        fate,
        reason=reason,
        commits=len(own),
        fingerprint=tip.tree[:24],
        first_at=min(commit.authored_at for commit in own),
        last_at=tip.committed_at,
    )
    return Verdict(landing, tuple(commit.id for commit in own if not commit.parents))
