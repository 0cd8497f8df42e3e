"""Answers "has it landed?" for any commit, working only on what is new since it was last asked."""

from collections.abc import Collection

from msgspec import Struct, field
from msgspec.structs import replace

from landwatch.git.landing import batches
from landwatch.git.landing.changes import TreeDiffs, file_name
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import walk
from landwatch.git.landing.judge import Verdict
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError, lines
from landwatch.model.facts import Fate, Landing, Method
from landwatch.model.text import to_text

ALGORITHM = 2
"""Raise it whenever a verdict could come out differently, so that cached ones are dropped."""

MISSING = batches.MISSING
NOT_YET = batches.NOT_YET


class Verdicts(Struct):
    """The cache. It never holds "cannot tell", and losing it only costs time."""

    algorithm: int = ALGORITHM
    trunk: tuple[str, ...] = ()
    shallow: frozenset[str] = frozenset()
    by_tip: dict[str, Verdict] = field(default_factory=dict)
    batch_limits: dict[str, int] = field(default_factory=dict)
    """For each tip that ran out of time, the size of the largest batch that it may join."""


class Prover:
    """Keeps the verdicts on one trunk up to date, from scan to scan."""

    def __init__(self, verdicts: Verdicts | None = None) -> None:
        self.verdicts = verdicts or Verdicts()
        self.unsaved = False
        self._diffs = TreeDiffs()
        self._edits = LineEdits()
        self._batches = batches.Batches(self._diffs, self._edits)
        self._asked: set[str] = set()
        self._unknown: dict[str, Verdict] = {}
        """What this scan could not tell, and does not try again."""

    def start(self, repo: PrivateRepo, trunk: tuple[str, ...]) -> None:
        """Begin a scan: drop the verdicts that trunk's new commits could change."""
        self._diffs.trim()
        self._edits.trim()
        self._asked, self._unknown = set(), {}
        known = self.verdicts
        if (known.algorithm, known.trunk, known.shallow) != (ALGORITHM, trunk, repo.shallow):
            standing = self._still_standing(repo, trunk) if known.shallow == repo.shallow else {}
            self.verdicts = Verdicts(ALGORITHM, trunk, repo.shallow, standing, known.batch_limits)
            self.unsaved = True

    def finish(self) -> None:
        """End a scan: forget the commits that it did not ask about."""
        for kept in (self.verdicts.by_tip, self.verdicts.batch_limits):
            for tip in kept.keys() - self._asked:
                del kept[tip]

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
        unknown = self._unknown
        self._decide(repo, [t for t in dict.fromkeys(tips) if t not in cached and t not in unknown])
        landings = {tip: (cached.get(tip) or unknown[tip]).landing for tip in tips}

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
            if known.algorithm == ALGORITHM
            and names.isdisjoint(verdict.watch)
            and new.keys().isdisjoint(verdict.roots)
            and dates.isdisjoint(verdict.drafted_at)
        }
        # Once git has pruned a commit that landed, its verdict is all that is left of it.
        landed = {tip for tip in known.by_tip.keys() - standing.keys() if known.by_tip[tip].part}
        pruned = landed - repo.sizes(landed, "commit").keys()
        return standing | {tip: known.by_tip[tip] for tip in pruned}

    def _decide(self, repo: PrivateRepo, tips: list[str]) -> None:
        """Judge them in batches, keeping each verdict as it is reached."""
        known = self.verdicts
        for tip, verdict in self._batches.verdicts(repo, tips, known.trunk, known.batch_limits):
            if verdict.landing.fate == Fate.UNKNOWN:
                self._unknown[tip] = verdict
            else:
                known.by_tip[tip] = verdict
            self.unsaved |= tip in known.by_tip or tip in known.batch_limits
