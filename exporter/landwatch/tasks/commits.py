"""Questions about commits by id. They are asked in batches, and the answers never change."""

from collections.abc import Collection, Iterable

from landwatch.git.runner import Git, lines

_MAX_REMEMBERED = 50_000


class Commits:
    """What git has said about commits: their trees, their times, and what reaches them."""

    def __init__(self) -> None:
        self._objects: dict[str, str] = {}
        self._times: dict[str, int] = {}
        self._reached: dict[tuple[str, frozenset[str]], bool] = {}

    def trim(self) -> None:
        for answers in (self._objects, self._times, self._reached):
            if len(answers) > _MAX_REMEMBERED:
                answers.clear()

    def load(self, git: Git, revisions: Iterable[str]) -> None:
        """Look up each revision and its tree."""
        wanted = {f"{each}^{{{kind}}}" for each in revisions for kind in ("commit", "tree")}
        if unknown := [name for name in wanted if name not in self._objects]:
            answers = git.text("cat-file", "--batch-check=%(objectname)", stdin=lines(*unknown))
            pairs = zip(unknown, answers.split("\n"), strict=True)
            self._objects.update(pair for pair in pairs if " " not in pair[1])

    def id_of(self, revision: str) -> str | None:
        return self._objects.get(f"{revision}^{{commit}}")

    def same_content(self, one: str, other: str) -> bool:
        """False if either is missing."""
        tree = self._objects.get(f"{one}^{{tree}}")
        return tree is not None and tree == self._objects.get(f"{other}^{{tree}}")

    def times(self, git: Git, commits: Collection[str]) -> dict[str, int]:
        """When each was committed; 0 if it is missing."""
        if unknown := _present(git, [commit for commit in commits if commit not in self._times]):
            options = ("--no-walk=unsorted", "--timestamp", "--stdin")
            for line in git.text("rev-list", *options, stdin=lines(*unknown)).splitlines():
                time, commit = line.split(" ")
                self._times[commit] = int(time)
        return {commit: self._times.get(commit, 0) for commit in commits}

    def is_reached(self, git: Git, commit: str, tips: Iterable[str]) -> bool:
        """True as well if the commit is missing, since then it is nobody's own."""
        key = (commit, frozenset(tips))
        if key not in self._reached:
            present = _present(git, [commit, *key[1]])
            revisions = lines(commit, *(f"^{tip}" for tip in key[1] & present))
            self._reached[key] = commit not in present or not git.run(
                "rev-list", "--max-count=1", "--stdin", stdin=revisions
            )
        return self._reached[key]


def _present(git: Git, commits: list[str]) -> set[str]:
    """The ledger can name any id, and rev-list's own --ignore-missing can crash git."""
    if not commits:
        return set()
    listing = git.text("cat-file", "--batch-check", "--buffer", stdin=lines(*commits))
    rows = (line.split(" ") for line in listing.split("\n"))
    return {row[0] for row in rows if row[1] == "commit"}
