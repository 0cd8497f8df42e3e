"""Which lines differ between two versions of a file, asked in batches and remembered."""

import hashlib
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from landwatch.git.landing.changes import ABSENT, Change, Changes, numbered_tree
from landwatch.git.private import PrivateRepo
from landwatch.model.caps import MAX_COMPARED_BYTES
from landwatch.system.parallel import in_shares

_BATCH_BYTES = 64 << 20
_MAX_REMEMBERED_LINES = 1_000_000
_FILE_HEADER = re.compile(rb"^diff --git a/(\d+) b/\d+\n.*\n(?:--- .*\n\+\+\+ .*\n)?", re.MULTILINE)
_HUNK_HEADER = re.compile(rb"^@@.*\n", re.MULTILINE)
_ADDED = re.compile(rb"^\+(.*(?:\n\\)?)", re.MULTILINE)
_REMOVED = re.compile(rb"^-(.*(?:\n\\)?)", re.MULTILINE)

BlobPair = tuple[str, str]


class Edit(Struct, frozen=True):
    """Lines added and removed, in order. White space counts."""

    digest: bytes
    """Of those and the lines next to them, which a rebase without conflicts leaves alone."""
    lines: "array[int]"
    """The hash of each added line, and the complement of each removed line's."""

    def net(self) -> set[int]:
        """Those that do not merely move, so any diff of the same change shows them too."""
        count = Counter(self.lines)
        return {line for line, times in count.items() if times > count[~line]}


class LineEdits:
    """The `Edit` of each change, kept between scans. A binary, huge or missing file has none."""

    def __init__(self) -> None:
        self._edits: dict[BlobPair, Edit | None] = {}
        self._lines = 0
        self._sizes: dict[str, int] = {}

    def load(self, repo: PrivateRepo, changes: Iterable[Change]) -> None:
        pairs = dict.fromkeys((c.old_blob, c.new_blob) for c in changes if c.edits_lines)
        wanted = [pair for pair in pairs if pair not in self._edits]
        sizes = self.sizes(repo, {blob for pair in wanted for blob in pair})
        for batch in _batches(wanted, sizes):
            for pair, edit in in_shares(lambda share: _compare(repo, share), batch, least=100):
                self._edits[pair] = edit
                self._lines += 50 + (len(edit.lines) if edit else 0)

    def sizes(self, repo: PrivateRepo, blobs: set[str]) -> dict[str, int]:
        """The size of each blob that has been seen, which includes those of these that exist."""
        self._sizes |= repo.sizes(blobs.difference(self._sizes), "blob")
        return self._sizes

    def get(self, change: Change) -> Edit | None:
        return self._edits.get((change.old_blob, change.new_blob)) if change.edits_lines else None

    def fingerprint(self, changes: Changes) -> str:
        """The same for a change before and after a rebase. Ledgers hold these, so it is fixed."""
        digest = hashlib.sha256()
        for path, change in sorted(changes.items()):
            digest.update(f"{path}\0".encode(errors="surrogateescape") + self._effect(change))
        return digest.hexdigest()[:24]

    def content(self, changes: Changes) -> str:
        """A fingerprint without the paths, which also survives a rebase across a rename."""
        effects = (
            # A deletion has no new content to tell it from another.
            self._effect(change) + (change.old_blob.encode() if change.new_mode == ABSENT else b"")
            for change in changes.values()
        )
        return hashlib.sha256(b"".join(sorted(effects))).hexdigest()[:24]

    def _effect(self, change: Change) -> bytes:
        edit = self.get(change)
        mode = f"{change.new_mode if change.new_mode != change.old_mode else ''}\0".encode()
        if change.old_blob == change.new_blob:
            return mode
        return mode + (edit.digest if edit else change.new_blob.encode())

    def trim(self) -> None:
        self._sizes = {}  # An object may be gone by the next scan.
        if self._lines > _MAX_REMEMBERED_LINES:
            self._edits, self._lines = {}, 0


def _batches(pairs: list[BlobPair], sizes: dict[str, int]) -> Iterator[list[BlobPair]]:
    batch: list[BlobPair] = []
    total = 0
    for pair in pairs:
        if all(sizes.get(blob, MAX_COMPARED_BYTES + 1) <= MAX_COMPARED_BYTES for blob in pair):
            batch.append(pair)
            total += sizes[pair[0]] + sizes[pair[1]]
        if total > _BATCH_BYTES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _compare(repo: PrivateRepo, pairs: list[BlobPair]) -> Iterator[tuple[BlobPair, Edit | None]]:
    old, new = (numbered_tree(repo, blobs) for blobs in zip(*pairs, strict=True))
    parts = _FILE_HEADER.split(repo.git.run("diff-tree", "--patch", "--unified=1", old, new))
    for number, patch in zip(parts[1::2], parts[2::2], strict=True):
        yield pairs[int(number)], _edit(patch) if patch.startswith(b"@@") else None


def _edit(patch: bytes) -> Edit:
    added, removed = _ADDED.findall(patch), _REMOVED.findall(patch)
    digest = hashlib.sha256(_HUNK_HEADER.sub(b"", patch)).digest()
    return Edit(digest, array("q", [*map(hash, added), *(~hash(line) for line in removed)]))
