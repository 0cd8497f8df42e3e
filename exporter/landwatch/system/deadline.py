"""The time limit of a scan or a fetch, which also ends the processes that it started."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator

from landwatch.model.errors import LandwatchError
from landwatch.model.times import format_duration


class OutOfTimeError(LandwatchError):
    """A deadline has passed. It is no `GitError`, which would blame one worktree or branch."""


class Deadline:
    """The time that one piece of work may take. Cancelling it kills the git that it is running."""

    def __init__(self, seconds: float, parent: "Deadline | None" = None) -> None:
        self.seconds = seconds
        self._ends_at = time.monotonic() + seconds
        self._cancelled = False
        self._parent = parent
        self._processes: set[int] = parent._processes if parent else set()
        self._lock: threading.Lock = parent._lock if parent else threading.Lock()

    def remaining(self) -> float:
        """Raises OutOfTimeError once there is none."""
        left = self._ends_at - time.monotonic()
        if self._parent:
            left = min(left, self._parent.remaining())
        if self._cancelled:
            raise OutOfTimeError("was stopped")
        if left <= 0:
            raise OutOfTimeError(f"timed out after {format_duration(max(self.seconds, 1))}")
        return left

    def cancel(self) -> None:
        self._cancelled = True
        with self._lock:
            for group in self._processes:
                kill_group(group)

    @contextlib.contextmanager
    def guarding(self, process: "subprocess.Popen[bytes]") -> Iterator[None]:
        with self._lock:
            self._processes.add(process.pid)
        try:
            yield
        finally:
            # Before it is reaped, while its id cannot belong to anyone else.
            with self._lock:
                self._processes.discard(process.pid)


def kill_group(group: int) -> None:
    """Kill a process group, unless it has already ended."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
