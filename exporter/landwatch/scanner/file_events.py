"""Gives each watched repository file events, where they can work, for as long as it is watched."""

import logging
import sys
from typing import TYPE_CHECKING

from landwatch.model.file_events import EventCoverage
from landwatch.scanner.watch import Watch

if TYPE_CHECKING:
    from landwatch.system.file_events import FileEvents

log = logging.getLogger(__name__)


class RepoEvents:
    """The exporter's file events. Without them, every scan reads every worktree."""

    def __init__(self) -> None:
        self._events = _open_events()

    def configure(self, watch: Watch, interval: float) -> None:
        """Follow the repository's current settings."""
        if not (self._events and watch.target.settings.file_events):
            self.withdraw(watch)
        elif kept := watch.observer.kept_statuses:
            kept.interval = interval
        else:
            from landwatch.git.worktrees.kept_status import KeptStatuses

            watch.observer.kept_statuses = KeptStatuses(self._events, interval)

    def withdraw(self, watch: Watch) -> None:
        kept, watch.observer.kept_statuses = watch.observer.kept_statuses, None
        if kept:
            kept.close()

    def coverage(self, watch: Watch) -> EventCoverage:
        kept = watch.observer.kept_statuses
        return kept.coverage() if kept else EventCoverage()

    def deliver(self) -> None:
        """Call this between scans too, so that the kernel's queue does not overflow."""
        if self._events:
            self._events.deliver()

    def close(self) -> None:
        if self._events:
            self._events.close()


def _open_events() -> "FileEvents | None":
    if sys.platform != "linux":
        log.info("file events are used only on Linux, so every scan reads every worktree")
        return None
    from landwatch.system.file_events import FileEvents

    try:
        return FileEvents()
    except OSError as error:
        log.info("no file events, so every scan reads every worktree: %s", error.strerror)
        return None
