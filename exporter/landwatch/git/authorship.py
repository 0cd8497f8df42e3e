"""Reads the authors and trailers of unlanded commits."""

from collections.abc import Collection

from landwatch.git.runner import Git, lines
from landwatch.model.agents import Authorship
from landwatch.model.facts import Tip
from landwatch.model.text import to_text

_NEWEST_COMMITS = 20
_MAX_TRAILERS = 50
_MAX_LENGTH = 300
_FORMAT = "--format=%x00%H %P%n%an <%ae>%n%(trailers:only,unfold)"


class AuthorshipReader:
    """Kept between scans, so that each tip is read once."""

    def __init__(self) -> None:
        self._by_tip: dict[str, Authorship] = {}

    def read(
        self, git: Git, tips: Collection[Tip], trunk: tuple[str, ...]
    ) -> dict[str, Authorship]:
        """By each tip's commit. What git cannot read has no authors."""
        known = self._by_tip
        new = [tip.commit for tip in tips if tip.commit not in known]
        commits = _list_commits(git, new, trunk) if new else {}
        self._by_tip = {
            tip.commit: known.get(tip.commit) or _authorship(tip, commits) for tip in tips
        }
        return self._by_tip


def _list_commits(git: Git, tips: list[str], trunk: tuple[str, ...]) -> dict[str, list[str]]:
    """For each commit: its first parent, its author, and its trailers."""
    options = ("--first-parent", "--ignore-missing", "--no-commit-header", _FORMAT, "--stdin")
    output = git.attempt("rev-list", *options, stdin=lines(*tips, *(f"^{tip}" for tip in trunk)))
    commits = {}
    for record in to_text(output.stdout).split("\0")[1:]:
        ids, *rest = record.split("\n")
        commit, parent, *_ = f"{ids} ".split(" ")
        commits[commit] = [parent, *(line[:_MAX_LENGTH] for line in rest if line)]
    return commits


def _authorship(tip: Tip, commits: dict[str, list[str]]) -> Authorship:
    authors: list[str] = []
    trailers: list[str] = []
    commit = tip.commit
    # Any commits below these have landed, and may be somebody else's.
    for _ in range(min(tip.landing.commits, _NEWEST_COMMITS)):
        if commit not in commits:
            break
        commit, *said = commits[commit]
        authors += said[:1]
        trailers += said[1:]
    return Authorship(tuple(dict.fromkeys(authors)), tuple(dict.fromkeys(trailers))[:_MAX_TRAILERS])
