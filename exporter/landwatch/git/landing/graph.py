"""The commits of branches, and the part of trunk that came after they forked."""

from collections.abc import Collection, Iterable
from operator import attrgetter

from msgspec import Struct

from landwatch.git.runner import Git, GitError, lines

_FORMAT = ("--no-commit-header", "--format=%m %H %T %ct %at %P")
_NEVER = 1 << 62


class Commit(Struct, frozen=True, gc=False):
    """What the proof needs to know of a commit."""

    id: str
    tree: str
    committed_at: int
    authored_at: int
    parents: tuple[str, ...]


def walk(
    git: Git, tips: Iterable[str], hidden: Iterable[str]
) -> tuple[dict[str, Commit], dict[str, Commit]]:
    """Return the commits that only `tips` reach, children first, and their hidden parents."""
    revisions = lines(*tips, *(f"^{commit}" for commit in hidden))
    listing = git.text(
        "rev-list", "--topo-order", "--boundary", *_FORMAT, "--stdin", stdin=revisions
    )
    return _parse(listing)


def read_commits(git: Git, names: list[str]) -> dict[str, Commit]:
    """Those of the commits that are there and can be read, without their history."""
    options = ("--no-walk=unsorted", "--ignore-missing", *_FORMAT, "--stdin")
    try:
        found = _parse(git.text("rev-list", *options, stdin=lines(*names)))[0]
    except GitError:
        halves = (names[: len(names) // 2], names[len(names) // 2 :]) if names[1:] else ()
        return {name: c for half in halves for name, c in read_commits(git, half).items()}
    return {name: found[name] for name in names if name in found}


def _parse(listing: str) -> tuple[dict[str, Commit], dict[str, Commit]]:
    own: dict[str, Commit] = {}
    boundary: dict[str, Commit] = {}
    for line in listing.splitlines():
        # A commit with a garbled date leaves that field empty.
        mark, name, tree, committed, authored, *parents = line.split(" ")
        commit = Commit(
            name, tree, int(committed or 0), int(authored or 0), tuple(filter(None, parents))
        )
        (boundary if mark == "-" else own)[name] = commit
    return own, boundary


def reachable(commits: dict[str, Commit], tip: str) -> tuple[dict[str, Commit], list[str]]:
    """Return those of `commits` that the tip reaches, and the other commits they rest on."""
    found: dict[str, Commit] = {}
    forks: dict[str, None] = {}
    waiting = [tip]
    while waiting:
        name = waiting.pop()
        if name not in commits:
            forks[name] = None
        elif name not in found:
            found[name] = commits[name]
            waiting += commits[name].parents
    return found, list(forks)


class TrunkGraph:
    """Trunk from its tips back to the oldest fork, ordered as trunk took its commits in.

    Ancestry is answered from two numbers per commit, both places on the first-parent line (the
    mainline): where it entered, and where it forked off.
    """

    def __init__(self, git: Git, tips: Collection[str], forks: Collection[Commit]) -> None:
        self.commits, self._below = _walk_back_to(git, tips, forks)
        mainline = self._first_parents(next(iter(self.commits)))
        self._on_a_line = {name for tip in tips for name in self._first_parents(tip)}
        self._mainline_commits = mainline[::-1]
        self._mainline = {name: place for place, name in enumerate(self._mainline_commits)}

        self._entered = dict(self._mainline)
        for name, commit in self.commits.items():
            entered = self._entered.setdefault(name, _NEVER)
            for parent in commit.parents:
                self._entered[parent] = min(self._entered.get(parent, _NEVER), entered)
        self._forked = dict(self._mainline)
        for name, commit in reversed(self.commits.items()):
            if name not in self._mainline:
                forked = (self._forked.get(parent, -1) for parent in commit.parents)
                self._forked[name] = max(forked, default=-1)

        self.ordered = list(reversed(self.commits.values()))
        self.ordered.sort(key=lambda commit: self._entered[commit.id])
        self.position = {commit.id: place for place, commit in enumerate(self.ordered)}
        self._forks = [fork.id for fork in forks]

    def _first_parents(self, name: str) -> list[str]:
        line = []
        while commit := self.commits.get(name):
            line.append(name)
            name = commit.parents[0] if commit.parents else ""
        return line

    def merged_in(self, commit: str) -> str | None:
        """The merge that brought it in, if trunk itself never stood at this commit."""
        if commit in self._on_a_line or self._entered[commit] == _NEVER:
            return None
        return self._mainline_commits[self._entered[commit]]

    def on_mainline(self, commit: str) -> bool:
        """If so, its ancestors are exactly the commits that are ordered before it."""
        return commit in self._mainline

    def down_to_mainline(self, commit: str) -> list[int] | None:
        """The positions of it and its first parents, to the first on the mainline, if any is."""
        positions = []
        while commit in self.commits:
            positions.append(self.position[commit])
            if commit in self._mainline:
                return positions
            commit = next(iter(self.commits[commit].parents), "")
        return None

    def is_in_every_branch(self, commit: Commit) -> bool:
        return all(self.is_ancestor(commit.id, fork) for fork in self._forks)

    def parent_tree(self, commit: Commit) -> str | None:
        if not commit.parents:
            return None
        return (self.commits.get(commit.parents[0]) or self._below[commit.parents[0]]).tree

    def is_ancestor(self, older: str, newer: str) -> bool:
        """A commit is its own ancestor."""
        if older == newer or self._entered[older] <= self._forked[newer]:
            return True
        if older in self._mainline or newer in self._mainline:
            return False
        waiting, seen = [newer], {newer}
        while waiting:
            for parent in self.commits[waiting.pop()].parents:
                if parent == older:
                    return True
                later = self.position.get(parent, -1) > self.position[older]
                if later and parent not in seen and parent not in self._mainline:
                    seen.add(parent)
                    waiting.append(parent)
        return False

    def leads_to(self, older: str, any_of: Iterable[str]) -> bool:
        return any(self.is_ancestor(older, newer) for newer in any_of)

    def newest(self, forks: Iterable[str]) -> tuple[str, ...]:
        """The merge bases: those forks that are no ancestor of another."""
        bases: list[str] = []
        for fork in sorted(forks, key=self.position.__getitem__, reverse=True):
            if not self.leads_to(fork, bases):
                bases.append(fork)
        return tuple(bases)


def split(
    git: Git, tips: Iterable[str], trunk: Collection[str]
) -> tuple[dict[str, Commit], TrunkGraph | None]:
    """Return the commits that trunk lacks, children first, and trunk since they forked from it."""
    own, forks = walk(git, tips, trunk)
    # Git's walk trusts dates. After a wrong one, it takes some of trunk's commits for the tips'.
    if trunk and any(not commit.parents for commit in own.values()):
        roots = git.text("rev-list", "--max-parents=0", "--stdin", stdin=lines(*trunk)).split()
        forks |= {root: own[root] for root in roots if root in own}
    if not forks:
        return own, None
    graph = TrunkGraph(git, trunk, forks.values())
    return {name: commit for name, commit in own.items() if name not in graph.commits}, graph


def _walk_back_to(
    git: Git, tips: Collection[str], forks: Collection[Commit]
) -> tuple[dict[str, Commit], dict[str, Commit]]:
    # Dates only suggest which fork is the oldest, so check that the walk reached them all.
    for _ in range(3):
        oldest = min(forks, key=attrgetter("committed_at"))
        commits, below = walk(git, tips, oldest.parents)
        forks = [fork for fork in forks if fork.id not in commits]
        if not forks:
            return commits, below
    return walk(git, tips, ())
