"""The evidence behind a verdict, for a person to read."""

from contextlib import suppress

from msgspec import Struct

from landwatch.git.landing.branches import Branches
from landwatch.git.landing.changes import ABSENT, TreeDiffs
from landwatch.git.landing.graph import split, walk
from landwatch.git.landing.merges import Merge, merge_all
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError
from landwatch.model.facts import Fate, Landing
from landwatch.model.text import to_text


class Lacking(Struct, frozen=True):
    """The commits and files of a branch that trunk does not have."""

    commits: list[str]
    """Short id and subject, newest first."""
    files: dict[str, str]
    """Each path, and what happens to it."""


def commit_titles(repo: PrivateRepo, *revisions: str) -> list[str]:
    listing = repo.git.text(
        "rev-list", "--no-commit-header", "--abbrev=12", "--format=%h %s", *revisions
    )
    return listing.split("\n") if listing else []


def find_lacking(repo: PrivateRepo, trunk: tuple[str, ...], tip: str, landing: Landing) -> Lacking:
    if not landing.commits:
        return Lacking([], {})
    hidden = (*trunk, *filter(None, [landing.base]))
    try:
        commits = commit_titles(repo, tip, *(f"^{commit}" for commit in hidden))
    except GitError:
        return Lacking([], {})  # The landing's reason names the damage.
    if not landing.base:
        return Lacking(commits, {})
    base, theirs, *trunk_trees = repo.git.text(
        "rev-parse", *(f"{commit}^{{tree}}" for commit in (landing.base, tip, *trunk))
    ).split()
    diffs = TreeDiffs()
    own, graph = split(repo.git, [tip], trunk)
    if graph and landing.base in own:
        # What it has merged from trunk since the part that landed is not its work.
        branches = Branches(repo, own, graph, diffs)
        update = (own[landing.base], branches.bases(own[tip]))
        with suppress(GitError):  # A partial clone cannot merge.
            branches.load_updates([update])
        base = branches.updated_tree(*update)
    diffs.load(repo.git, [(base, theirs)])
    files = {
        path: "added" if c.old_mode == ABSENT else "deleted" if c.new_mode == ABSENT else "changed"
        for path, c in diffs[base, theirs].items()
    }
    if landing.fate == Fate.UNLANDED:
        files = _not_yet_taken(repo, diffs, files, [Merge(base, t, theirs) for t in trunk_trees])
    return Lacking(commits, {to_text(path): what for path, what in sorted(files.items())})


def _not_yet_taken(
    repo: PrivateRepo, diffs: TreeDiffs, files: dict[str, str], merges: list[Merge]
) -> dict[str, str]:
    try:
        merged = merge_all(repo, merges)
    except GitError:
        return files  # A partial clone cannot merge.
    diffs.load(repo.git, ((merge.ours, result.tree) for merge, result in merged.items()))
    lacking = dict(files)
    for merge, result in merged.items():
        differing = diffs[merge.ours, result.tree].keys() | result.conflicts
        if not differing <= files.keys():
            return files  # Trunk moved some of them, so the names do not line up.
        lacking = {
            path: f"{files[path]}, conflicts" if path in result.conflicts else what
            for path, what in lacking.items()
            if path in differing
        }
    return lacking or files


def merged_by(repo: PrivateRepo, trunk: tuple[str, ...], ancestor: str) -> str:
    """The commit that brought an ancestor into trunk: a merge, or the commit itself."""
    for tip in trunk:
        commits, _ = walk(repo.git, [tip], [ancestor])
        having = {ancestor}
        for commit in reversed(commits.values()):
            if not having.isdisjoint(commit.parents):
                having.add(commit.id)
        if tip in having:
            while tip != ancestor and commits[tip].parents[0] in having:
                tip = commits[tip].parents[0]
            return tip
    return ancestor
