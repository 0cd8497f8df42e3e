"""Proves work in trunk, or in the release line that it was branched from."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from landwatch.git.branches.reach import rev_list
from landwatch.git.landing.prover import Prover
from landwatch.git.private import PrivateRepo
from landwatch.git.reflog import Reflogs
from landwatch.git.snapshot import Snapshot
from landwatch.model.facts import Fate, Landing, Method

Prove = Callable[[Collection[str]], dict[str, Landing]]


class MergeClaims(Protocol):
    """Knows of merges on a forge, where the work may have been rebased or added to first."""

    def start(self, repo: PrivateRepo, snapshot: Snapshot, prove: Prove) -> None:
        """Begin a scan. `prove` answers from git alone."""

    def proved(self, commits: Collection[str]) -> dict[str, Landing]:
        """Those of these commits that such a merge is proved to have landed."""


class _Start(Struct, frozen=True):
    """The release lines that a commit may have been branched from, the shortest first."""

    lines: tuple[str, ...] = ()
    certain: bool = False
    """Otherwise it starts just where they left trunk, and may as well be from trunk."""


class _Starts:
    """Finds where commits were branched from, by following first parents."""

    def __init__(self, repo: PrivateRepo, snapshot: Snapshot) -> None:
        self.inputs = (snapshot.trunk_tips, snapshot.release_lines)
        self._trunk = snapshot.trunk_tips
        self._parents: dict[str, str] = {}
        self._load(repo, {tip for tips in snapshot.release_lines.values() for tip in tips})
        histories = [
            (list(self._first_parents(tip)), name)
            for name, tips in snapshot.release_lines.items()
            for tip in tips
            if tip in self._parents
        ]
        self._lines_at: dict[str, dict[str, None]] = defaultdict(dict)
        for history, name in sorted(histories, key=lambda each: len(each[0])):
            for commit in history:
                self._lines_at[commit][name] = None
        self._known: dict[str, _Start] = {}

    def of(self, repo: PrivateRepo, commits: Collection[str]) -> dict[str, _Start]:
        if not self._lines_at:
            return {}
        new = [commit for commit in commits if commit not in self._known]
        self._load(repo, [commit for commit in new if commit not in self._parents])
        for commit in new:
            fork = next((c for c in self._first_parents(commit) if c in self._lines_at), None)
            self._known[commit] = (
                _Start(tuple(self._lines_at[fork]), fork in self._parents) if fork else _Start()
            )
        return {commit: self._known[commit] for commit in commits if self._known[commit].lines}

    def _load(self, repo: PrivateRepo, tips: Collection[str]) -> None:
        for line in rev_list(repo, tips, self._trunk, "--first-parent", "--parents"):
            commit, parent, *_ = f"{line} ".split(" ")
            self._parents[commit] = parent

    def _first_parents(self, commit: str) -> Iterator[str]:
        """From the commit down to the first one that trunk has."""
        while commit:
            yield commit
            commit = self._parents.get(commit, "")


class Proofs:
    """Answers "has it landed?" for one scan at a time, and keeps its caches between them.

    A release line is compared only with work that was branched from it, so an old one that
    nobody works on costs nothing but the listing of its commits.
    """

    def __init__(self, in_trunk: Prover) -> None:
        self.claims: MergeClaims | None = None
        self._in_trunk = in_trunk
        self._in_lines: dict[str, Prover] = {}
        self._started: set[str] = set()
        self._starts: _Starts | None = None

    def start(self, repo: PrivateRepo, snapshot: Snapshot, reflogs: Reflogs | None) -> None:
        self._in_trunk.start(repo, snapshot.trunk_tips)
        self._in_lines = {name: self._in_lines[name] for name in self._started}
        for prover in self._in_lines.values():
            prover.finish()
        self._started = set()
        self._repo, self._snapshot, self._reflogs = repo, snapshot, reflogs
        if not self._starts or self._starts.inputs != (snapshot.trunk_tips, snapshot.release_lines):
            self._starts = _Starts(repo, snapshot)
        if self.claims:
            self.claims.start(repo, snapshot, self._from_git_alone)

    def forget_pruned(self, commits: Collection[str]) -> None:
        for prover in (self._in_trunk, *self._in_lines.values()):
            prover.forget_pruned(self._repo, commits)

    def landings(self, commits: Collection[str]) -> dict[str, Landing]:
        found = self._from_git_alone(commits)
        pending = {commit for commit, landing in found.items() if landing.pending}
        return found | self.claims.proved(pending) if self.claims and pending else found

    def _from_git_alone(self, commits: Collection[str]) -> dict[str, Landing]:
        assert self._starts
        starts = self._starts.of(self._repo, commits)
        # A line goes first, because an old one is far from trunk and slow to compare with it.
        found = self._in_their_lines({c: start for c, start in starts.items() if start.certain})
        found = {c: landing for c, landing in found.items() if not self._began_line(c, landing)}
        rest = [commit for commit in commits if commit not in found or found[commit].pending]
        for commit, landing in self._in_trunk.landings(self._repo, rest).items():
            if commit not in found or landing.fate == Fate.LANDED:
                found[commit] = landing
        unsure = {c: start for c, start in starts.items() if not start.certain and found[c].pending}
        for commit, landing in self._in_their_lines(unsure).items():
            if landing.fate == Fate.LANDED and not self._was_created_from_trunk(commit):
                found[commit] = landing
        return found

    def _in_their_lines(self, starts: dict[str, _Start]) -> dict[str, Landing]:
        found: dict[str, Landing] = {}
        for name in dict.fromkeys(name for start in starts.values() for name in start.lines):
            commits = [
                commit
                for commit, start in starts.items()
                if name in start.lines and (commit not in found or found[commit].pending)
            ]
            for commit, landing in self._prover(name).landings(self._repo, commits).items():
                if not landing.pending or name == starts[commit].lines[0]:
                    found[commit] = replace(landing, release_line=name)
        return found

    def _prover(self, line: str) -> Prover:
        prover = self._in_lines.setdefault(line, Prover())
        if line not in self._started:
            self._started.add(line)
            tips = self._repo.sizes(self._snapshot.release_lines[line], "commit")
            prover.start(self._repo, tuple(sorted(tips)))
        return prover

    def _began_line(self, commit: str, landing: Landing) -> bool:
        """Whether it is work for trunk, at which someone only made a branch with a line's name."""
        if landing.method != Method.ANCESTOR or not self._reflogs:
            return False
        log = self._reflogs.of_branch(landing.release_line or "")
        return {move.commit for move in log} == {commit} and self._was_created_from_trunk(commit)

    def _was_created_from_trunk(self, commit: str) -> bool:
        snapshot, reflogs = self._snapshot, self._reflogs
        names = (name for name, tip in snapshot.branches.items() if tip == commit)
        starts = map(reflogs.created_from, names) if reflogs else ()
        return any(f"/{start}".endswith(f"/{snapshot.trunk}") for start in starts)
