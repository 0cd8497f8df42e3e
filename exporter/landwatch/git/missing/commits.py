"""Reads commits by id, and finds recent ones that no ref or reflog leads to any more."""

import contextlib
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from msgspec import Struct

from landwatch.git.branches.reach import rev_list
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import lines
from landwatch.model.text import to_text

_FORMAT = ("--no-commit-header", "--format=%H%x00%T%x00%P%x00%ct%x00%at %ae%x00%s")
_MAX_LOOSE_OBJECTS = 50_000
_MAX_PACK_INDEX_BYTES = 100 << 20  # about three million objects
_DIFF = re.compile(r"([0-9a-f]{40,64})\0((?::[^\0]*+\0[^\0]*+\0)*+)")


class Commit(Struct, frozen=True):
    """One commit, with the parts that an amend or a rebase leaves as they were."""

    id: str
    tree: str
    parents: tuple[str, ...]
    committed_at: int
    authored: str
    """The author's date and address."""
    title: str

    @property
    def is_stash(self) -> bool:
        return bool(re.match(r"(WIP on|On|index on|untracked files on) [^:]+: ", self.title))


class Entry(Struct, frozen=True):
    """A file in a tree. A file that is not there has zeros for both."""

    mode: str
    blob: str


Diff = dict[str, tuple[Entry, Entry]]
"""Each path that differs, before and after."""


def read_commits(
    repo: PrivateRepo, tips: Collection[str], hidden: Collection[str] = (), *options: str
) -> dict[str, Commit]:
    """Those that `git rev-list` gives, newest first."""
    rows = (line.split("\0") for line in rev_list(repo, tips, hidden, *_FORMAT, *options))
    return {
        row[0]: Commit(row[0], row[1], tuple(row[2].split()), int(row[3] or 0), row[4], row[5])
        for row in rows
        if len(row) == 6
    }


def read_diffs(
    repo: PrivateRepo, pairs: Iterable[tuple[str, str | None]], paths: Collection[str] = ()
) -> dict[str, Diff]:
    """How each commit differs from the other of its pair, or else from its only parent.

    One that git cannot read is left out.
    """
    if not (asked := lines(*(f"{commit} {other or ''}".strip() for commit, other in pairs))):
        return {}
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--always")
    output = repo.git.attempt("diff-tree", *options, "--", *paths, stdin=asked).stdout
    diffs = {}
    for commit, raw in _DIFF.findall(os.fsdecode(output)):
        fields = raw.split("\0")
        records = (record[1:].split(" ") for record in fields[0:-1:2])
        diffs[commit] = {
            path: (Entry(record[0], record[2]), Entry(record[1], record[3]))
            for path, record in zip(fields[1::2], records, strict=True)
        }
    return diffs


def read_changes(repo: PrivateRepo, commits: Iterable[Commit]) -> dict[str, Diff]:
    """What each changes. For a merge or a stash entry, that is from its first parent."""
    return read_diffs(repo, ((each.id, next(iter(each.parents), None)) for each in commits))


def read_by_id(repo: PrivateRepo, ids: Collection[str]) -> dict[str, Commit]:
    """Those that git still has, in the order given."""
    return read_commits(repo, ids, (), "--no-walk=unsorted")


def changed_paths(repo: PrivateRepo, pairs: Iterable[tuple[str, str | None]]) -> set[str]:
    return {to_text(path) for diff in read_diffs(repo, pairs).values() for path in diff}


class RecentCommits:
    """Every commit that was written since a time, and perhaps some older ones.

    When a worktree and its branch are both removed, their reflogs go with them. What the agent
    did last is then to be found only among the repository's objects.
    """

    def __init__(self, repo: PrivateRepo, object_dirs: Iterable[Path], since: float) -> None:
        self.written_at: dict[str, float] = {}
        """Known only for loose objects."""
        packed_lately, index_bytes = False, 0
        for objects in object_dirs:
            for folder in objects.glob("??"):
                for name, seen in _files(folder):
                    if seen.st_mtime >= since and name.isalnum():
                        self.written_at[folder.name + name] = seen.st_mtime
            for name, seen in _files(objects / "pack"):
                packed_lately |= name.endswith(".pack") and seen.st_mtime >= since
                index_bytes += seen.st_size * name.endswith(".idx")
        names: Collection[str]
        if packed_lately and index_bytes <= _MAX_PACK_INDEX_BYTES:
            every = ("--batch-all-objects", "--unordered", "--buffer")
            listing = repo.git.attempt(
                "cat-file", *every, "--batch-check=%(objecttype) %(objectname)"
            )
            names = re.findall(r"^commit (\w+)$", listing.stdout.decode(), re.MULTILINE)
        else:
            names = repo.sizes(list(self.written_at)[:_MAX_LOOSE_OBJECTS], "commit")
        self.commits = read_by_id(repo, names)

    def reached_from(self, tips: Iterable[str]) -> set[str]:
        reached: set[str] = set()
        waiting = list(tips)
        while waiting:
            if (name := waiting.pop()) in self.commits and name not in reached:
                reached.add(name)
                waiting += self.commits[name].parents
        return reached


def _files(folder: Path) -> list[tuple[str, os.stat_result]]:
    """`git gc` may be removing them."""
    found = []
    with contextlib.suppress(OSError), os.scandir(folder) as files:
        for file in files:
            with contextlib.suppress(OSError):
                found.append((file.name, file.stat()))
    return found
