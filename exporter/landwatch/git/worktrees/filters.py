"""Files that a clean filter would have changed on their way into git. No filter is ever run."""

import hashlib
import os
import re
from collections.abc import Hashable
from functools import lru_cache
from pathlib import Path

from landwatch.git.runner import Git, lines

_POINTER = re.compile(rb"^(\w+) blob \d+\nversion \S+\noid sha256:(\w{64})\nsize (\d+)\n", re.M)
_LONGEST_POINTER = 1024


def filters_of(git: Git, paths: list[str]) -> dict[str, str]:
    stdin = b"".join(os.fsencode(path) + b"\0" for path in paths)
    fields = os.fsdecode(git.run("check-attr", "-z", "--stdin", "filter", stdin=stdin)).split("\0")
    named = zip(fields[0::3], fields[2::3], strict=False)
    return {path: name for path, name in named if name not in ("unspecified", "unset", "set")}


def unchanged_lfs_files(git: Git, folder: Path, blobs: dict[str, str]) -> set[str]:
    """Those whose content is what the pointer in the index describes."""
    listing = git.text("cat-file", "--batch-check", stdin=lines(*blobs.values()))
    rows = (line.split(" ") for line in listing.split("\n"))
    small = [row[0] for row in rows if len(row) == 3 and int(row[2]) <= _LONGEST_POINTER]
    contents = git.run("cat-file", "--batch", stdin=lines(*small))
    pointers = {
        blob.decode(): (oid.decode(), int(size)) for blob, oid, size in _POINTER.findall(contents)
    }
    return {
        path
        for path, blob in blobs.items()
        if blob in pointers and _matches(folder / path, *pointers[blob])
    }


def _matches(file: Path, oid: str, size: int) -> bool:
    try:
        seen = file.lstat()
        version = (seen.st_ino, seen.st_mtime_ns, seen.st_ctime_ns)
    except FileNotFoundError:
        return False
    return seen.st_size == size and content_hash(os.fspath(file), version) == oid


@lru_cache(maxsize=10_000)
def content_hash(file: str, _version: Hashable) -> str | None:
    """Read once for each version. None if it cannot be read."""
    try:
        with open(file, "rb", buffering=0) as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return None
