"""The commits of branches that trunk lacks, and the claims that can be made about them."""

from collections.abc import Iterable

from landwatch.git.landing.changes import Changes, TreeDiffs, TreePair, combined
from landwatch.git.landing.claims import Claim
from landwatch.git.landing.graph import Commit, TrunkGraph, reachable
from landwatch.git.landing.merges import Merge, Merged, common_tree, merge_all
from landwatch.git.private import PrivateRepo

_MAX_EARLIER_COMMITS = 100


class Branches:
    """All commits that are not in trunk, of the branches being proved together."""

    def __init__(
        self, repo: PrivateRepo, own: dict[str, Commit], graph: TrunkGraph, diffs: TreeDiffs
    ) -> None:
        self._repo = repo
        self._own = own
        self._graph = graph
        self._diffs = diffs
        self._bases: dict[str, tuple[str, ...]] = {}
        self._changes: dict[TreePair, Changes] = {}
        self._common_trees: dict[tuple[str, ...], str] = {}
        self._updated: dict[tuple[Commit, tuple[str, ...]], Merged] = {}
        for commit in reversed(own.values()):
            forks = {
                fork for parent in commit.parents for fork in self._bases.get(parent, [parent])
            }
            self._bases[commit.id] = graph.newest(forks)

    def bases(self, commit: Commit) -> tuple[str, ...]:
        """Its merge bases with trunk."""
        return self._bases[commit.id]

    def commits(self, end: Commit, since: Commit | None = None) -> list[Commit]:
        """Those of `since..end`, starting with `end`."""
        earlier = reachable(self._own, since.id)[0] if since else {}
        return [c for c in reachable(self._own, end.id)[0].values() if c.id not in earlier]

    def first_parents(self, tip: Commit) -> list[Commit]:
        """The latest states of the branch, any of which trunk may have taken, oldest first."""
        line = [tip]
        while len(line) <= _MAX_EARLIER_COMMITS and (parent := self._own_parent(line[-1])):
            line.append(parent)
        return [commit for commit in reversed(line) if self.bases(commit)]

    def span(self, end: Commit, since: Commit | None = None) -> TreePair:
        """The trees around the work: from where it forked, or else from an earlier commit."""
        return self._start(end, since)[0], end.tree

    def claim(self, end: Commit, since: Commit | None = None, after: tuple[str, ...] = ()) -> Claim:
        """The diff of its span must have been loaded."""
        tree, bases = self._start(end, since)
        return Claim(
            bases, tree, end, self.changes((tree, end.tree)), self.bases(end), since, after
        )

    def load_spans(self, parts: Iterable[tuple[Commit, Commit | None]]) -> None:
        """Load the diff of each `(end, since)`. Oldest first, most follow from the one before."""
        spans = {self.span(end, since): end for end, since in parts}
        spans = {span: end for span, end in spans.items() if span not in self._changes}
        steps: dict[TreePair, TreePair] = {}
        seen: set[TreePair] = set()
        for span, end in spans.items():
            step = self.step(end)
            if step and ((before := (span[0], step[0])) in seen or before in self._changes):
                steps[span] = step
            seen.add(span)
        self._diffs.load(self._repo.git, (steps.get(span, span) for span in spans))
        for span, step in steps.items():
            self._changes[span] = combined(self.changes((span[0], step[0])), self.changes(step))

    def load_updates(self, wanted: Iterable[tuple[Commit, tuple[str, ...]]]) -> None:
        """Merge these trunk commits into each commit, as "Update branch" would have."""
        merges = {
            (commit, bases): Merge(self._tree(self.bases(commit)), commit.tree, self._tree(bases))
            for commit, bases in wanted
            if self.bases(commit) not in ((), bases) and (commit, bases) not in self._updated
        }
        merged = merge_all(self._repo, merges.values())
        self._updated |= {key: merged[merge] for key, merge in merges.items()}

    def updated_tree(self, commit: Commit, bases: tuple[str, ...]) -> str:
        """The result of `load_updates`, which may have conflict markers in it."""
        updated = self._updated.get((commit, bases))
        return updated.tree if updated else commit.tree

    def step(self, commit: Commit) -> TreePair | None:
        """The trees around one commit, unless it is a merge."""
        if len(commit.parents) != 1:
            return None
        parent = self._own_parent(commit) or self._graph.commits[commit.parents[0]]
        return parent.tree, commit.tree

    def step_changes(self, commit: Commit) -> Changes:
        step = self.step(commit)
        return self.changes(step) if step else {}

    def changes(self, span: TreePair) -> Changes:
        """Parsed once, since branches share commits and each has many claims."""
        if span not in self._changes:
            self._changes[span] = self._diffs[span]
        return self._changes[span]

    def last_real_change(self, tip: Commit) -> Commit:
        """The newest commit that is neither empty nor a merge from trunk."""
        while parent := self._own_parent(tip):
            merges_trunk = tip.parents[1:] and not self._own.keys() & tip.parents[1:]
            if not merges_trunk and tip.tree != parent.tree:
                break
            tip = parent
        return tip

    def _own_parent(self, commit: Commit) -> Commit | None:
        return self._own.get(commit.parents[0]) if commit.parents else None

    def _start(self, end: Commit, since: Commit | None) -> tuple[str, tuple[str, ...]]:
        """The tree that the work starts from, and the trunk commits that this tree includes."""
        bases = self.bases(end)
        if not since:
            return self._tree(bases), bases
        # What the branch has merged from trunk in between is not its work.
        updated = self._updated.get((since, bases))
        return (
            (updated.tree, bases) if updated and updated.clean else (since.tree, self.bases(since))
        )

    def _tree(self, bases: tuple[str, ...]) -> str:
        if len(bases) == 1:
            return self._graph.commits[bases[0]].tree
        if bases not in self._common_trees:
            self._common_trees[bases] = common_tree(self._repo, bases)
        return self._common_trees[bases]
