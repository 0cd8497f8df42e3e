"""What worktrees take up on disk, and what removing one would delete unseen."""

import contextlib
import os
from collections.abc import Collection

from landwatch.model.caps import MAX_MEASURED_FILES
from landwatch.system.deadline import Deadline

_BLOCK = 512


def disk_use(folder: str, apart: Collection[str], deadline: Deadline) -> tuple[int, bool]:
    """Bytes in use, without the worktrees in `apart`; and whether the count was cut short."""
    size = files = 0
    linked: set[int] = set()
    waiting = [folder]
    while waiting:
        deadline.remaining()
        # An agent may delete files meanwhile.
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                files += 1
                if files > MAX_MEASURED_FILES:
                    return size, True
                seen = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    waiting += [entry.path] * (entry.path not in apart)
                elif seen.st_nlink > 1:
                    if seen.st_ino in linked:
                        continue
                    linked.add(seen.st_ino)
                size += seen.st_blocks * _BLOCK
    return size, False
