"""Git folders of landwatch's own, which borrow a watched repository's objects.

Agents can write a watched repository's config, and that config can name programs: filters, merge
drivers, fsmonitor. Anything beyond listing refs runs here, where that config is never read.
"""

import hashlib
import os
import zlib
from collections.abc import Collection, Sequence
from pathlib import Path

from landwatch.git.runner import NO_USER_CONFIG, Git, lines
from landwatch.model.caps import MAX_COMPARED_BYTES
from landwatch.system.deadline import Deadline
from landwatch.system.files import keep_file

_CONFIG = """\
[core]
\trepositoryFormatVersion = 1
\tbare = {bare}
\thooksPath = /dev/null
\tbigFileThreshold = {big_file}
\tpackedGitLimit = 256m
\tpackedGitWindowSize = 32m
[extensions]
\tobjectFormat = {object_format}
"""


def lay_out(folder: Path, object_format: str, *, bare: bool = True, more: bytes = b"") -> None:
    """Write the least that git takes for a repository, but for its HEAD. `more` is config."""
    if not os.path.isdir(folder / "refs"):
        for part in ("objects/info", "info", "refs"):
            (folder / part).mkdir(parents=True, exist_ok=True)
    config = _CONFIG.format(bare=bare, big_file=MAX_COMPARED_BYTES, object_format=object_format)
    keep_file(folder / "config", config.encode() + more)


def alternates(object_dirs: Sequence[Path]) -> bytes:
    """The content of `objects/info/alternates`, quoted so that any path will do."""
    escaped = (os.fsencode(folder).replace(b"\\", b"\\\\") for folder in object_dirs)
    quoted = (name.replace(b'"', b'\\"').replace(b"\n", b"\\n") for name in escaped)
    return b"".join(b'"%s"\n' % name for name in quoted)


class PrivateRepo:
    """A bare repository with no refs, for asking about commits by id. It lasts for one scan."""

    def __init__(
        self,
        folder: Path,
        object_format: str,
        borrowed: Sequence[Path],
        shallow: frozenset[str],
        deadline: Deadline,
        *,
        partial: bool = False,
    ) -> None:
        self.shallow = shallow
        """Commits whose parents a shallow clone lacks."""
        self.partial = partial
        """Whether it is a partial clone, in which a missing object is no damage."""
        self._folder = folder
        self._object_format = object_format
        lay_out(folder, object_format)
        keep_file(folder / "HEAD", b"ref: refs/heads/none\n")
        keep_file(folder / "objects/info/alternates", alternates(borrowed))
        if shallow:
            keep_file(folder / "shallow", lines(*shallow))
        self.git = Git(
            *("-c", f"core.attributesFile={os.devnull}", "-c", "merge.directoryRenames=true"),
            *("-c", "core.fsync=none", "-c", "core.looseCompression=0"),
            deadline=deadline,
        ).using(GIT_DIR=os.fspath(folder), GIT_ATTR_NOSYSTEM="1", **NO_USER_CONFIG)
        self.empty_tree = hashlib.new(object_format, b"tree 0\0").hexdigest()

    def write(self, kind: str, body: bytes) -> str:
        """Store an object, without the process that `git hash-object` would cost."""
        content = b"%s %d\0%s" % (kind.encode(), len(body), body)
        name = hashlib.new(self._object_format, content).hexdigest()
        folder = f"{self._folder}/objects/{name[:2]}"
        if not os.path.exists(file := f"{folder}/{name[2:]}"):
            os.makedirs(folder, exist_ok=True)
            keep_file(file, zlib.compress(content, 1))
        return name

    def sizes(self, objects: Collection[str], *kinds: str) -> dict[str, int]:
        """The size of each that is present and of one of these kinds."""
        if not objects:
            return {}
        listing = self.git.text("cat-file", "--batch-check", "--buffer", stdin=lines(*objects))
        rows = (line.split(" ") for line in listing.split("\n"))
        return {row[0]: int(row[2]) for row in rows if len(row) == 3 and row[1] in kinds}
