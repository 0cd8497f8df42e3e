"""Which unlanded commits a set of refs keeps alive."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError, lines


def rev_list(
    repo: PrivateRepo, tips: Collection[str], hidden: Collection[str], *options: str
) -> list[str]:
    """The lines that `git rev-list` prints, leaving out any tip whose history is unreadable."""
    if not tips:
        return []
    revisions = lines(*tips, *(f"^{commit}" for commit in hidden))
    try:
        listing = repo.git.text(
            "rev-list", "--ignore-missing", *options, "--stdin", stdin=revisions
        )
    except GitError:
        every = list(tips)
        halves = (every[: len(every) // 2], every[len(every) // 2 :]) if every[1:] else ()
        return [line for half in halves for line in rev_list(repo, half, hidden, *options)]
    return listing.split("\n") if listing else []


class Reach:
    """The commits that some tips reach and trunk does not. A missing tip reaches nothing."""

    def __init__(self, repo: PrivateRepo, tips: Iterable[str], trunk: tuple[str, ...]) -> None:
        self.tips = frozenset(tips)
        self.trunk = trunk
        self._commits: dict[str, list[str]] = {}
        self._children: dict[str, list[str]] = defaultdict(list)
        for line in rev_list(repo, self.tips.difference(trunk), trunk, "--parents"):
            commit, *parents = line.split(" ")
            self._commits[commit] = parents
            for parent in parents:
                self._children[parent].append(commit)

    def __contains__(self, commit: str) -> bool:
        return commit in self._commits

    def first_parents(self, commit: str, limit: int) -> list[str]:
        """From the commit towards trunk."""
        line: list[str] = []
        while commit in self._commits and len(line) < limit:
            line.append(commit)
            commit = next(iter(self._commits[commit]), "")
        return line

    def tips_after(self, commits: Collection[str]) -> set[str]:
        """The tips that descend from any of these."""
        later: set[str] = set()
        waiting = [commit for commit in commits if commit in self._commits]
        while waiting:
            children = set(self._children.get(waiting.pop(), ())) - later
            later |= children
            waiting += children
        return later & self.tips
