"""Which unlanded commits a set of refs keeps alive."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from landwatch.git.private import PrivateRepo
from landwatch.git.runner import lines


class Reach:
    """The commits that some tips reach and trunk does not. A missing tip reaches nothing."""

    def __init__(self, repo: PrivateRepo, tips: Iterable[str], trunk: tuple[str, ...]) -> None:
        self.tips = frozenset(tips)
        self.trunk = trunk
        self._commits: set[str] = set()
        self._children: dict[str, list[str]] = defaultdict(list)
        if self.tips.issubset(trunk):
            return
        revisions = lines(*repo.sizes(self.tips, "commit", "tag"), *(f"^{tip}" for tip in trunk))
        listing = repo.git.text("rev-list", "--parents", "--stdin", stdin=revisions)
        for line in listing.splitlines():
            commit, *parents = line.split(" ")
            self._commits.add(commit)
            for parent in parents:
                self._children[parent].append(commit)

    def __contains__(self, commit: str) -> bool:
        return commit in self._commits

    def tips_after(self, commits: Collection[str]) -> set[str]:
        """The tips that descend from any of these."""
        later: set[str] = set()
        waiting = [commit for commit in commits if commit in self._commits]
        while waiting:
            children = set(self._children.get(waiting.pop(), ())) - later
            later |= children
            waiting += children
        return later & self.tips
