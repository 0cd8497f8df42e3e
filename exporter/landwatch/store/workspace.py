"""One repository's share of the state folder, and the lock that says who may write it."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import msgspec

from landwatch.git.landing.prover import Verdicts
from landwatch.git.worktrees import modified_at
from landwatch.model.times import DAY
from landwatch.store.database import make_state_dir

_CACHE_LIFE = 30 * DAY


class Workspace:
    def __init__(self, state_dir: Path, repo_path: str) -> None:
        name = hashlib.sha256(repo_path.encode()).hexdigest()[:16]
        self.cache = state_dir / "cache" / name
        """Safe to delete."""
        self.fetched = state_dir / "remotes" / f"{name}.git"
        self.ledger = state_dir / "ledgers" / name
        """For a repository that has no git folder here to keep one in."""
        self._state_dir = state_dir
        self._lock_file = state_dir / "locks" / name
        self._lock: IO[bytes] | None = None

    def take(self) -> bool:
        """Become the one process that records this repository, if no other is. Raises OSError."""
        with contextlib.suppress(FileNotFoundError):
            if self._lock and os.path.samestat(
                os.fstat(self._lock.fileno()), self._lock_file.stat()
            ):
                return True
        self.release()
        make_state_dir(self._state_dir)
        self._lock_file.parent.mkdir(exist_ok=True)
        if not self.cache.exists():
            _remove_idle(self.cache.parent)
        self._lock = self._lock_file.open("ab")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.release()
        return self._lock is not None

    def release(self) -> None:
        if self._lock:
            self._lock.close()
            self._lock = None

    def load_verdicts(self) -> Verdicts | None:
        try:
            return msgspec.msgpack.decode((self.cache / "verdicts").read_bytes(), type=Verdicts)
        except (OSError, ValueError):
            return None

    def save_verdicts(self, verdicts: Verdicts) -> None:
        draft = self.cache / "verdicts.new"
        draft.write_bytes(msgspec.msgpack.encode(verdicts))
        draft.replace(self.cache / "verdicts")


def _remove_idle(caches: Path) -> None:
    """Those of repositories that are no longer watched. Every scan renews its own."""
    for cache in caches.glob("*"):
        if (modified_at(cache) or 0) < time.time() - _CACHE_LIFE:
            shutil.rmtree(cache, ignore_errors=True)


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
