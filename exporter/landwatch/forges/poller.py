"""Decides when a project is polled, and keeps the result."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from msgspec.structs import replace

from landwatch.config.forges import Project
from landwatch.forges.interface import Forge, ForgeError, Usage
from landwatch.forges.poll import Interest, Listing, poll
from landwatch.model.text import printable
from landwatch.model.times import DAY, MINUTE
from landwatch.system.deadline import Deadline

log = logging.getLogger(__name__)

Connect = Callable[[Project, Usage, Deadline], AbstractContextManager[Forge]]

_BACKGROUND_TIMEOUT = 10 * MINUTE
_SHARE_OF_QUOTA = 0.09
"""The rest is left to the user and their agents, who draw on the same quota."""


class Poller:
    """One remote's project. One poll runs at a time, and `listing` may be read meanwhile."""

    def __init__(self, listing: Listing, connect: Connect) -> None:
        self.listing = listing
        self.usage = Usage()
        self.has_polled = False
        self._connect = connect
        self._thread: threading.Thread | None = None
        self._started_at = float("-inf")
        self._pause = 0.0

    def poll_now(self, project: Project, interest: Interest, deadline: Deadline) -> None:
        if not self._was_asked_to_wait():
            self._poll(project, interest, deadline)

    def poll_in_background(self, project: Project, interest: Interest, interval: float) -> None:
        """Start a poll if one is due, and return at once."""
        is_due = time.monotonic() - self._started_at >= max(interval / 2, self._pause)
        if is_due and not ((self._thread and self._thread.is_alive()) or self._was_asked_to_wait()):
            work = (project, interest, Deadline(_BACKGROUND_TIMEOUT))
            self._thread = threading.Thread(target=self._poll, args=work, daemon=True)
            self._thread.start()

    def _was_asked_to_wait(self) -> bool:
        return 0 < self.listing.poll.retry_at - time.time() <= DAY

    def _poll(self, project: Project, interest: Interest, deadline: Deadline) -> None:
        self._started_at, usage, before = time.monotonic(), self.usage, self.usage.requests
        try:
            with self._connect(project, usage, deadline) as forge:
                self.listing = poll(forge, self.listing, interest, usage)
        except ForgeError as error:
            self._fail(f"cannot read {project.url}: {error}", error.retry_after)
        except Exception as error:
            log.exception("polling %s failed; please report this", project.url)
            self._fail(f"cannot read {project.url}: landwatch failed: {type(error).__name__}")
        if usage.quota:
            allowed = _SHARE_OF_QUOTA * usage.quota / usage.quota_period
            self._pause = min((usage.requests - before) / allowed, _BACKGROUND_TIMEOUT)
        self.has_polled = True

    def _fail(self, error: str, wait: float = 0) -> None:
        if error != self.listing.poll.error:
            log.info("%s", printable(error))
        failed = replace(self.listing.poll, error=error, retry_at=wait and time.time() + wait)
        self.listing = replace(self.listing, poll=failed)
