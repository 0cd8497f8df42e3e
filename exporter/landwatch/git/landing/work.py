"""A branch's own commits, and the claims that can be made about them."""

from landwatch.git.landing.changes import Changes, TreeDiffs, TreePair
from landwatch.git.landing.claims import Claim
from landwatch.git.landing.graph import Commit, TrunkGraph, reachable
from landwatch.git.landing.merges import common_tree
from landwatch.git.private import PrivateRepo

_MAX_STOPS = 100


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
        for commit in reversed(own.values()):
            forks = {
                fork for parent in commit.parents for fork in self._bases.get(parent, [parent])
            }
            self._bases[commit.id] = graph.newest(forks)

    def bases(self, commit: Commit) -> tuple[str, ...]:
        return self._bases[commit.id]

    def commits(self, end: Commit, since: Commit | None = None) -> list[Commit]:
        earlier = reachable(self._own, since.id)[0] if since else {}
        return [c for c in reachable(self._own, end.id)[0].values() if c.id not in earlier]

    def stops(self, tip: Commit) -> list[Commit]:
        """Earlier states of the branch that trunk may have taken, oldest first."""
        line = [tip]
        while line[-1].parents and line[-1].parents[0] in self._own:
            line.append(self._own[line[-1].parents[0]])
        return [commit for commit in line[_MAX_STOPS:0:-1] if self.bases(commit)]

    def span(self, end: Commit, since: Commit | None = None) -> TreePair:
        """The trees around the work: from where it forked, or else from an earlier commit."""
        if since:
            return since.tree, end.tree
        bases = self.bases(end)
        if len(bases) == 1:
            return self._graph.commits[bases[0]].tree, end.tree
        if bases not in self._common_trees:
            self._common_trees[bases] = common_tree(self._repo, bases)
        return self._common_trees[bases], end.tree

    def claim(self, end: Commit, since: Commit | None = None, after: str | None = None) -> Claim:
        span = self.span(end, since)
        return Claim(
            self.bases(since or end), span[0], end, self.changes(span), self.bases(end), after
        )

    def step(self, commit: Commit) -> TreePair | None:
        """The trees around one commit, unless it is a merge."""
        if len(commit.parents) != 1:
            return None
        parent = self._own.get(commit.parents[0]) or self._graph.commits[commit.parents[0]]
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
        while tip.parents and (parent := self._own.get(tip.parents[0])):
            merges_trunk = tip.parents[1:] and not self._own.keys() & tip.parents[1:]
            if not merges_trunk and tip.tree != parent.tree:
                break
            tip = parent
        return tip
