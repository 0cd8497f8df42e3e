"""Which files differ between two trees, asked in batches and remembered."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from landwatch.git.private import PrivateRepo
from landwatch.git.runner import Git, GitError, lines

ABSENT = "000000"
_BATCH = 2000
_MAX_REMEMBERED_BYTES = 24 << 20
_DIFF = re.compile(r"([0-9a-f]+) ([0-9a-f]+)\n((?::[^\0]*+\0[^\0]*+\0)*+)")
_RENAMES = re.compile(r"([0-9a-f]+) ([0-9a-f]+)\n((?::[^\0]*+\0[^\0]*+\0[^\0]*+\0)*+)")

TreePair = tuple[str, str]


class Change(Struct, frozen=True, gc=False):
    """What happened to one path: its mode and object before and after."""

    old_mode: str
    new_mode: str
    old_blob: str
    new_blob: str

    @property
    def edits_lines(self) -> bool:
        """It is a plain file before and after, with other content."""
        plain = self.old_mode.startswith("100") and self.new_mode.startswith("100")
        return plain and self.old_blob != self.new_blob

    @property
    def is_blob(self) -> bool:
        """It ends as a file or a symbolic link, and not as nothing or a submodule."""
        return self.new_mode.startswith(("10", "12"))

    def ends_like(self, other: "Change | None") -> bool:
        return other is not None and (self.new_blob, self.new_mode) == (
            other.new_blob,
            other.new_mode,
        )


Changes = dict[str, Change]


class TreeDiffs:
    """The differences between pairs of trees, kept between scans as git's own compact text."""

    def __init__(self) -> None:
        self._raw: dict[TreePair, str] = {}
        self._bytes = 0

    def load(self, git: Git, pairs: Iterable[TreePair]) -> None:
        wanted = [pair for pair in dict.fromkeys(pairs) if pair not in self._raw]
        for start in range(0, len(wanted), _BATCH):
            for old, new, raw in _DIFF.findall(_diff(git, wanted[start : start + _BATCH])):
                self._raw[old, new] = raw
                self._bytes += len(raw) + 300
        # Git skips a pair that it cannot read, and exits 0.
        if any(pair not in self._raw for pair in wanted):
            raise GitError("git diff-tree: a tree is missing")

    def __getitem__(self, pair: TreePair) -> Changes:
        fields = self._raw[pair].split("\0")
        return dict(zip(fields[1::2], map(_change, fields[0:-1:2]), strict=True))

    def paths(self, pair: TreePair) -> list[str]:
        return self._raw[pair].split("\0")[1::2]

    def only(self, pair: TreePair, paths: set[str]) -> Changes:
        """The changes to these paths."""
        fields = self._raw[pair].split("\0")
        if paths.isdisjoint(fields[1::2]):
            return {}
        records = zip(fields[0:-1:2], fields[1::2], strict=True)
        return {path: _change(record) for record, path in records if path in paths}

    def trim(self) -> None:
        if self._bytes > _MAX_REMEMBERED_BYTES:
            self._raw, self._bytes = {}, 0


def may_rename(changes: Changes) -> bool:
    """Whether it both deletes and adds a file."""
    return any(change.new_mode == ABSENT for change in changes.values()) and any(
        change.old_mode == ABSENT for change in changes.values()
    )


def numbered_tree(repo: PrivateRepo, blobs: Iterable[str]) -> str:
    """Write a tree with a numbered file for each blob, so that one process can handle them all."""
    entries = (b"100644 %08d\0%s" % (n, bytes.fromhex(blob)) for n, blob in enumerate(blobs))
    return repo.write("tree", b"".join(entries))


def combined(first: Changes, second: Changes) -> Changes:
    """The net effect of one change after another."""
    net = first | second
    for path in second.keys() & first.keys():
        before, after = first[path], second[path]
        if (before.old_mode, before.old_blob) == (after.new_mode, after.new_blob):
            del net[path]
        else:
            net[path] = Change(before.old_mode, after.new_mode, before.old_blob, after.new_blob)
    return net


def renames(git: Git, pairs: list[TreePair]) -> Iterator[tuple[TreePair, str, str]]:
    """Old and new path of each file that was moved."""
    listing = _diff(git, pairs, "--find-renames", "-l5000", "--diff-filter=R")
    for old_tree, new_tree, raw in _RENAMES.findall(listing):
        fields = raw.split("\0")
        for old, new in zip(fields[1::3], fields[2::3], strict=True):
            yield (old_tree, new_tree), old, new


def file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _change(record: str) -> Change:
    return Change(*record[1:-2].split(" "))


def _diff(git: Git, pairs: list[TreePair], *options: str) -> str:
    stdin = lines(*(f"{old} {new}" for old, new in pairs))
    output = git.run("diff-tree", "--stdin", "-r", "-z", "--raw", *options, stdin=stdin)
    return output.decode(errors="surrogateescape")
