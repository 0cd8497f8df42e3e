"""Reading, replacing and locking files, and temporary folders."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple


def write_atomically(file: Path, content: bytes, *, mode: int = 0o600, sync: bool = False) -> None:
    """Replace the file in one step. With `sync`, the content is on disk before it is visible."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".landwatch-") as folder:
        draft = Path(folder, file.name)
        with draft.open("wb") as stream:
            stream.write(content)
            if sync:
                stream.flush()
                os.fsync(stream.fileno())
        draft.chmod(mode)
        draft.replace(file)


@contextlib.contextmanager
def locked(file: Path, *, wait: bool = True) -> Iterator[int]:
    """Hold an exclusive lock on the file, and yield its descriptor.

    Without `wait`, it raises BlockingIOError if another process holds the lock.
    """
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield descriptor
        finally:
            # Closing would not release it while a child process still has a copy.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
    finally:
        os.close(descriptor)


def keep_file(file: str | Path, content: bytes) -> None:
    """Make the file hold this, writing only if it does not already."""
    if read_file(file) != content:
        with open(file, "wb") as stream:
            stream.write(content)


def read_file(file: str | Path, max_bytes: int = 16 << 20) -> bytes:
    """Return nothing for a missing file, and do not wait on a pipe put in its place."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK | os.O_CLOEXEC)
    except (FileNotFoundError, NotADirectoryError):
        return b""
    try:
        return os.read(descriptor, min(os.fstat(descriptor).st_size, max_bytes))
    finally:
        os.close(descriptor)


class FileVersion(NamedTuple):
    """Differs after any write to a file, unless the write is within one tick of its clock."""

    inode: int
    size: int
    modified_at: int
    changed_at: int


def version_of(seen: os.stat_result) -> FileVersion:
    return FileVersion(seen.st_ino, seen.st_size, seen.st_mtime_ns, seen.st_ctime_ns)


def version_at(file: str) -> FileVersion | int | None:
    """The error's number, if the file cannot be looked at."""
    try:
        return version_of(os.stat(file))
    except OSError as error:
        return error.errno


def modified_at(path: str | Path) -> float | None:
    """None if nothing is at that path."""
    try:
        return os.lstat(path).st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return None


def require_room(folder: Path) -> None:
    """Raises OSError unless files can be written there. Git's own complaints are less clear."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
        for _ in range(2):  # A write that only half fits succeeds.
            probe.write(bytes(1 << 15))


@contextlib.contextmanager
def temporary_folder() -> Iterator[Path]:
    """In memory, if the usual place is on the same full disk as the state folder."""
    try:
        require_room(parent := Path(tempfile.gettempdir()))
    except OSError:
        if not os.path.isdir(parent := Path("/dev/shm")):
            raise
    folder = Path(tempfile.mkdtemp(prefix="landwatch-", dir=parent))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
