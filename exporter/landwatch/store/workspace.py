"""One repository's share of the state folder, and the lock that says who may write it."""

import contextlib
import hashlib
import os
import shutil
import time
from pathlib import Path

import msgspec

from landwatch.git.landing.prover import Verdicts
from landwatch.model.times import DAY
from landwatch.store.database import make_state_dir
from landwatch.store.losses import LOCKS
from landwatch.system.files import locked, modified_at, write_atomically

_CACHE_LIFE = 30 * DAY


class Workspace:
    """The cache, fetched objects and lock of one repository."""

    def __init__(self, state_dir: Path, repo_path: str) -> None:
        name = hashlib.sha256(repo_path.encode()).hexdigest()[:16]
        self.cache = state_dir / "cache" / name
        """Safe to delete."""
        self.fetched = state_dir / "remotes" / f"{name}.git"
        self.ledger = state_dir / "ledgers" / name
        """For a repository that has no git folder here to keep one in."""
        self._state_dir = state_dir
        self._lock_file = state_dir / LOCKS / name
        self._held = contextlib.ExitStack()
        self._lock: int | None = None

    def take(self) -> bool:
        """Become the one process that records this repository, if no other is. Raises OSError."""
        with contextlib.suppress(FileNotFoundError):
            if self._lock is not None and os.path.samestat(
                os.fstat(self._lock), self._lock_file.stat()
            ):
                return True
        self.release()
        make_state_dir(self._state_dir)
        self._lock_file.parent.mkdir(exist_ok=True)
        if not self.cache.exists():
            _remove_idle(self.cache.parent)
        with contextlib.suppress(BlockingIOError):
            self._lock = self._held.enter_context(locked(self._lock_file, wait=False))
        return self._lock is not None

    def release(self) -> None:
        self._held.close()
        self._lock = None

    def load_verdicts(self) -> Verdicts | None:
        try:
            return msgspec.msgpack.decode((self.cache / "verdicts").read_bytes(), type=Verdicts)
        except (OSError, ValueError, msgspec.DecodeError):
            return None

    def save_verdicts(self, verdicts: Verdicts) -> None:
        write_atomically(self.cache / "verdicts", msgspec.msgpack.encode(verdicts))


def _remove_idle(caches: Path) -> None:
    """Those of repositories that are no longer watched. Every scan renews its own."""
    for cache in caches.glob("*"):
        if (modified_at(cache) or 0) < time.time() - _CACHE_LIFE:
            shutil.rmtree(cache, ignore_errors=True)
