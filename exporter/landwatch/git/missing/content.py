"""Looks for what commits wrote, line by line, in other commits and in worktrees.

This tells work that was reworked or moved from work that was dropped. It never proves a landing.
"""

import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterable
from itertools import islice

from landwatch.git.missing.commits import Commit, Diff, Entry, read_changes, read_diffs
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import lines
from landwatch.model.facts import Worktree
from landwatch.model.text import to_os, to_text
from landwatch.system.files import read_file

MAX_FILE_BYTES = 1 << 20
_MAX_PATHS = 200
_HAS_A_WORD = re.compile(rb"[\w\x80-\xff]")

Trace = tuple[str, bool, bytes | Entry]
"""A path, and a line or a whole file that it has (True) or no longer has (False)."""


class Content:
    """The traces that each of some commits has left in the newest of them, `tip`."""

    def __init__(self, repo: PrivateRepo, tip: str, commits: Iterable[Commit]) -> None:
        self._repo, self._tip = repo, tip
        self._lines: dict[str, frozenset[bytes]] = {}
        commits = list(commits)
        diffs: dict[str, Diff] = {commit.id: {} for commit in commits}
        diffs |= read_changes(repo, commits)
        self.paths = {commit: set(diff) for commit, diff in diffs.items()}
        every_path = dict.fromkeys(path for diff in diffs.values() for path in diff)
        self._paths = list(islice(every_path, _MAX_PATHS))
        since = read_diffs(repo, ((commit, tip) for commit in diffs), self._paths)
        self._final: dict[str, Entry] = {}
        changes = [
            (commit, path, *diff[path])
            for commit, diff in diffs.items()
            for path in self._paths
            if path in diff
        ]
        for commit, path, _, new in changes:
            self._final[path] = since.get(commit, {}).get(path, (new, new))[0]
        self._load([*self._final.values(), *(e for change in changes for e in change[2:])])
        self.traces: dict[str, set[Trace]] = {commit: set() for commit in diffs}
        for commit, path, old, new in changes:
            self.traces[commit] |= self._traces(path, old, new)
        self.all: set[Trace] = set().union(*self.traces.values())

    def in_commits(self, commits: Collection[str]) -> dict[str, set[Trace]]:
        if not self.all:
            return {}
        present = self._repo.sizes(commits, "commit")
        diffs = read_diffs(self._repo, ((commit, self._tip) for commit in present), self._paths)
        self._load(theirs for diff in diffs.values() for _, theirs in diff.values())
        return {
            commit: self._found(self._final | {path: pair[1] for path, pair in diff.items()})
            for commit, diff in diffs.items()
        }

    def in_any(self, commits: Collection[str]) -> set[Trace]:
        return set().union(*self.in_commits(commits).values())

    def in_edits(self, worktree: Worktree) -> set[Trace]:
        files = {}
        for path in self._paths:
            if to_text(path) in worktree.changed:
                file = f"{to_os(worktree.path)}/{path}"
                files[path], data = read_entry(file, len(self._tip))
                self._lines[files[path].blob] = _lines_of(data)
        return self._found(files)

    def _traces(self, path: str, old: Entry, new: Entry) -> set[Trace]:
        before, after, final = map(self._lines_in, (old, new, self._final[path]))
        if added := after - before:
            return {(path, True, line) for line in added & final}
        if removed := before - after:
            return {(path, False, line) for line in removed - final}
        return {(path, True, new)} if new == self._final[path] else set()

    def _found(self, files: dict[str, Entry]) -> set[Trace]:
        return {
            (path, has, part)
            for path, has, part in self.all
            if (file := files.get(path))
            and has == (part == file if isinstance(part, Entry) else part in self._lines_in(file))
        }

    def _lines_in(self, entry: Entry) -> frozenset[bytes]:
        return self._lines.get(entry.blob, frozenset())

    def _load(self, entries: Iterable[Entry]) -> None:
        sizes = self._repo.sizes({e.blob for e in entries} - self._lines.keys(), "blob")
        if small := [blob for blob, size in sizes.items() if size <= MAX_FILE_BYTES]:
            output = self._repo.git.attempt("cat-file", "--batch", "--buffer", stdin=lines(*small))
            start = 0
            for blob in small:
                start = output.stdout.find(b"\n", start) + 1
                self._lines[blob] = _lines_of(output.stdout[start : start + sizes[blob]])
                start += sizes[blob] + 1


def is_mostly_in(traces: set[Trace], found: set[Trace]) -> bool:
    return 2 * len(traces & found) >= len(traces)


def read_entry(file: str, id_length: int) -> tuple[Entry, bytes]:
    """A worktree's file as git would add it, and its content. A large one is read only in part."""
    try:
        mode = os.lstat(file).st_mode
        if stat.S_ISLNK(mode):
            kind, data = "120000", os.fsencode(os.readlink(file))
        elif stat.S_ISREG(mode):
            kind = "100755" if mode & stat.S_IXUSR else "100644"
            data = read_file(file, MAX_FILE_BYTES + 1)
        else:
            kind, data = "160000", b""
    except OSError:
        return Entry("000000", "0" * id_length), b""
    digest = hashlib.new("sha1" if id_length == 40 else "sha256", b"blob %d\0" % len(data) + data)
    return Entry(kind, digest.hexdigest()), data


def _lines_of(data: bytes) -> frozenset[bytes]:
    """Binary files have none, and blank lines and lone brackets say nothing about the work."""
    if b"\0" in data or len(data) > MAX_FILE_BYTES:
        return frozenset()
    return frozenset(filter(_HAS_A_WORD.search, map(bytes.strip, data.split(b"\n"))))
