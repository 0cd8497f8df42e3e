"""Runs jobs that may hang for good, as anything on a dead disk does, without holding up others."""

import os
import threading
import time
from collections.abc import Callable

_AT_ONCE = max(os.cpu_count() or 2, 4)
_PATIENCE = 1.0
_HELD_BY_SLOW_JOBS = 64


class Workers:
    """Starts a few jobs at a time. One that is slow stops counting, so the queue keeps moving."""

    def __init__(self) -> None:
        self.changed = threading.Event()
        """Set whenever a job ends."""
        self._started: dict[threading.Thread, float] = {}

    def has_room(self) -> bool:
        starts = list(self._started.copy().values())
        young = sum(time.monotonic() - start < _PATIENCE for start in starts)
        return young < (_AT_ONCE if len(starts) < _HELD_BY_SLOW_JOBS else 1)

    def start(self, job: Callable[[], None]) -> None:
        def run() -> None:
            try:
                job()
            finally:
                del self._started[thread]
                self.changed.set()

        thread = threading.Thread(target=run, daemon=True)
        self._started[thread] = time.monotonic()
        thread.start()

    def pause(self, seconds: float = _PATIENCE / 4) -> None:
        """Until a job ends, or for this long."""
        self.changed.wait(max(seconds, 0))
        self.changed.clear()
