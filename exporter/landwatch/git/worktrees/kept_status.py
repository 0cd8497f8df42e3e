"""Spares `git status` in worktrees where nothing has changed. Events are only hints for that."""

import itertools
import logging
import threading
import time
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from landwatch.git.runner import GitError
from landwatch.git.worktrees.shadow import Source
from landwatch.git.worktrees.status import Status, StatusReader
from landwatch.git.worktrees.watching import WorktreeWatch
from landwatch.model.file_events import FULL_READ_EVERY, EventCoverage, UnwatchableError
from landwatch.model.text import printable, to_text
from landwatch.system.file_events import FileEvents

log = logging.getLogger(__name__)


class _Kept(Struct):
    """One worktree's latest status, and the watch that tells whether it still holds."""

    turn: int
    """In which scans it is read without an event. This spreads those reads out."""
    status: Status | None = None
    read_at: float = 0
    watch: WorktreeWatch | None = None
    unannounced: bool = False
    """Its latest read found a change for which no event had come."""


class KeptStatuses:
    """The status of one repository's worktrees, from one scan to the next."""

    def __init__(self, events: FileEvents, interval: float) -> None:
        self.interval = interval
        self._events = events
        self._kept: dict[Path, _Kept] = {}
        self._turns = itertools.cycle(range(FULL_READ_EVERY))
        self._scans = 0
        self._missed = 0
        self._logged: set[str] = set()
        self._closed = False
        self._lock = threading.Lock()

    def start_scan(self, folders: Collection[Path]) -> None:
        self._events.deliver()
        self._scans += 1
        for folder in self._kept.keys() - set(folders):
            self.forget(folder)

    def status(self, reader: StatusReader, source: Source) -> Status:
        """What `reader` would give now, unless an event was missed."""
        is_new = source.folder not in self._kept
        kept = self._kept[source.folder] = self._kept.get(source.folder) or _Kept(next(self._turns))
        # Unset while it is read, so that a read that fails is repeated.
        before, kept.status = kept.status, None
        is_due = kept.turn == self._scans % FULL_READ_EVERY
        is_due |= abs(time.time() - kept.read_at) >= FULL_READ_EVERY * self.interval
        announced = self._take_change(kept, reader, source, may_retry=is_new or is_due)
        if before and kept.watch and not (announced or is_due):
            reader.keep_caches(kept.watch.sources)
            kept.status = before
            return before
        read_at = time.time()
        kept.status, kept.read_at = reader.edits(source), read_at
        kept.unannounced = not announced and before not in (None, kept.status)
        return kept.status

    def coverage(self) -> EventCoverage:
        kept = list(self._kept.values())
        return EventCoverage(
            read_in_full_at=min((each.read_at for each in kept if each.read_at), default=None),
            missed_changes=self._missed,
            watches=sum(len(watch.subscription.watches) for e in kept if (watch := e.watch)),
            unwatched_worktrees=sum(each.watch is None for each in kept),
        )

    def forget(self, folder: Path) -> None:
        if (kept := self._kept.pop(folder, None)) and kept.watch:
            self._events.unsubscribe(kept.watch.subscription)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for folder in list(self._kept):
                self.forget(folder)

    def _take_change(
        self, kept: _Kept, reader: StatusReader, source: Source, *, may_retry: bool
    ) -> bool:
        """Whether the worktree has to be read. It renews a watch that no longer fits."""
        if not kept.watch:
            if may_retry:
                self._watch(kept, reader, source)
            return True
        is_outdated = kept.watch.is_outdated(reader, source)
        changed = is_outdated or kept.watch.take_change(source)
        # Counted a scan later, because a change made during a read has its event only then.
        was_missed, kept.unannounced = kept.unannounced and not changed, False
        if was_missed:
            with self._lock:
                self._missed += 1
        if is_outdated or was_missed:
            self._watch(kept, reader, source)
        return changed or was_missed

    def _watch(self, kept: _Kept, reader: StatusReader, source: Source) -> None:
        old, kept.watch = kept.watch, None
        try:
            watch = WorktreeWatch(self._events, reader, source)
        except UnwatchableError as error:
            self._log_once(source.folder, str(error))
        except (GitError, OSError):
            pass  # The read that follows reports what is wrong with the worktree.
        else:
            with self._lock:
                kept.watch = watch
                if self._closed:
                    self.forget(source.folder)
                    self._events.unsubscribe(watch.subscription)
        finally:
            # Last, so that folders in both keep their watch.
            if old:
                self._events.unsubscribe(old.subscription)

    def _log_once(self, folder: Path, cause: str) -> None:
        with self._lock:
            if cause not in self._logged:
                self._logged.add(cause)
                said = f"no file events from {to_text(folder)}, so every scan reads it: {cause}"
                log.info("%s", printable(said))
