"""Finds file systems that can change without this machine's kernel seeing it."""

import os
import re
from pathlib import Path

from landwatch.model.text import to_text

_MOUNTS = Path("/proc/self/mounts")
_LOCAL = {
    *("bcachefs", "btrfs", "ecryptfs", "ext2", "ext3", "ext4", "f2fs", "jfs"),
    *("overlay", "ramfs", "tmpfs", "xfs", "zfs"),
}


def shared_file_system(folder: Path) -> str | None:
    """The type of the first one at or inside this folder that is not known to be local."""
    rows = (line.split(b" ") for line in _MOUNTS.read_bytes().splitlines())
    types = {Path(_unescaped(point)): to_text(kind) for _, point, kind, *_ in rows}
    holding = next((point for point in (folder, *folder.parents) if point in types), None)
    used = (kind for point, kind in types.items() if point == holding or folder in point.parents)
    return next((kind for kind in used if kind not in _LOCAL), None)


def _unescaped(field: bytes) -> str:
    return os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda octal: bytes([int(octal[1], 8)]), field))
