"""What trunk did to the files that branches change."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import chain
from operator import attrgetter

from msgspec import Struct

from landwatch.git.landing.changes import ABSENT, Change, TreeDiffs, TreePair, file_name, renames
from landwatch.git.landing.graph import Commit, TrunkGraph
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError

_MAX_MOVES = 5
_position = attrgetter("position")


class Touch(Struct, frozen=True, gc=False):
    """One trunk commit's change to one path."""

    position: int
    path: str
    change: Change


class TrunkChanges:
    """Trunk's changes by path. Only certain file names are indexed, as there may be millions."""

    def __init__(
        self, repo: PrivateRepo, graph: TrunkGraph, diffs: TreeDiffs, paths: Iterable[str]
    ) -> None:
        self._repo = repo
        self._graph = graph
        self._diffs = diffs
        self._pairs: list[TreePair] = [
            (graph.parent_tree(commit) or repo.empty_tree, commit.tree) for commit in graph.ordered
        ]
        if graph.is_in_every_branch(oldest := graph.ordered[0]):
            # It proves nothing, and it may be a first commit that adds every file there is.
            self._pairs[0] = (oldest.tree, oldest.tree)
        self._names: set[str] = set()
        self._by_path: dict[str, list[Touch]] = defaultdict(list)
        self._added_by_name: dict[str, set[str]] = defaultdict(set)
        self._moves: dict[str, set[str]] = defaultdict(set)
        self._moved_to: dict[tuple[TreePair, str], str] = {}
        self._lines: dict[str, list[int] | None] = {}
        self._histories: dict[str, tuple[dict[int, Change], list[int]]] = {}
        diffs.load(repo.git, self._pairs)
        self._paths = set(chain.from_iterable(map(diffs.paths, self._pairs)))
        self._follow(set(paths))

    def touches(self, path: str, change: Change, bases: tuple[str, ...]) -> list[Touch]:
        """Trunk's changes since the bases to this file, under any name it came to have."""
        found = self._since(path, bases)
        if change.old_mode == ABSENT and not found:
            # Trunk may have moved the folder that the branch added the file to.
            others = self._added_by_name.get(file_name(path), ())
            found = [touch for other in others for touch in self._since(other, bases)]
            found = [touch for touch in found if touch.change.new_blob == change.new_blob]
            return sorted(found, key=_position)
        if path in self._moves:
            found += (
                t for other in self.names_of(path) - {path} for t in self._since(other, bases)
            )
            found.sort(key=_position)
        return found

    def moved_to(self, touch: Touch) -> str | None:
        return self._moved_to.get((self._pairs[touch.position], touch.path))

    def was_moved(self, path: str) -> bool:
        return path in self._moves

    def files_changed_by(self, commit: Commit) -> int:
        return len(self._diffs.paths(self._pairs[self._graph.position[commit.id]]))

    def version(self, path: str, commit: Commit) -> tuple[str, str] | None:
        """The file's mode and blob in that commit, if trunk's changes to it show them."""
        if commit.id not in self._lines:
            self._lines[commit.id] = self._graph.down_to_mainline(commit.id)
        if not (line := self._lines[commit.id]):
            return None
        if path not in self._histories:
            graph = self._graph
            changes = {touch.position: touch.change for touch in self._by_path.get(path, ())}
            mainline = [place for place in changes if graph.on_mainline(graph.ordered[place].id)]
            self._histories[path] = changes, mainline
        changes, mainline = self._histories[path]
        before = bisect_right(mainline, line[-1])
        for place in (*line, *mainline[max(before - 1, 0) : before]):
            if change := changes.get(place):
                return change.new_mode, change.new_blob
        return (changes[mainline[0]].old_mode, changes[mainline[0]].old_blob) if mainline else None

    def names_of(self, path: str) -> set[str]:
        names = {path}
        for _ in range(_MAX_MOVES if path in self._moves else 0):
            names |= {new for name in names for new in self._moves.get(name, ())}
        return names

    def _since(self, path: str, bases: tuple[str, ...]) -> list[Touch]:
        touches = self._by_path.get(path, [])
        graph = self._graph
        for base in bases:
            split = bisect_right(touches, graph.position[base], key=_position)
            earlier = () if graph.on_mainline(base) else touches[:split]
            beside = [
                t for t in earlier if not graph.is_ancestor(graph.ordered[t.position].id, base)
            ]
            touches = beside + touches[split:]
        return touches

    def _follow(self, paths: set[str]) -> None:
        followed: set[str] = set()
        for _ in range(_MAX_MOVES + 1):
            self._index({file_name(path) for path in paths} - self._names)
            followed |= paths
            self._find_moves(paths)
            paths = {new for path in paths for new in self._moves.get(path, ())} - followed

    def _index(self, names: set[str]) -> None:
        self._names |= names
        paths = {path for path in self._paths if file_name(path) in names} if names else set()
        for position, pair in enumerate(self._pairs if paths else ()):
            for path, change in self._diffs.only(pair, paths).items():
                self._by_path[path].append(Touch(position, path, change))
                if change.old_mode == ABSENT:
                    self._added_by_name[file_name(path)].add(path)

    def _find_moves(self, paths: Collection[str]) -> None:
        deletions = {
            touch.position
            for path in paths
            for touch in self._by_path.get(path, ())
            if touch.change.new_mode == ABSENT
        }
        if not deletions:
            return
        try:
            moves = list(renames(self._repo.git, [self._pairs[place] for place in deletions]))
        except GitError:
            return  # A partial clone lacks the content. Without the moves, less is proved.
        for pair, old, new in moves:
            self._moved_to[pair, old] = new
            self._moves[old].add(new)
