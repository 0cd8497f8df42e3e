"""Tells whether anything in a set of folders may have changed, from Linux's inotify."""

import itertools
import os
import threading
import time
from collections import Counter
from pathlib import Path

from watchdog.observers.inotify_c import (
    CallbackId,
    InotifyConstants,
    InotifyEvent,
    InotifyFD,
    Mask,
    WatchDescriptor,
)

from landwatch.model.file_events import UnwatchableError

SHARE_OF_WATCHES = 0.25
"""Of those that the user may have. Their editor needs watches too."""

_USER_LIMIT = Path("/proc/sys/fs/inotify/max_user_watches")
# Opening and reading are left out, so that landwatch's own reads raise no events.
_MASK = Mask(
    InotifyConstants.IN_ATTRIB
    | InotifyConstants.IN_CLOSE_WRITE
    | InotifyConstants.IN_CREATE
    | InotifyConstants.IN_DELETE
    | InotifyConstants.IN_DONT_FOLLOW
    | InotifyConstants.IN_EXCL_UNLINK
    | InotifyConstants.IN_MODIFY
    | InotifyConstants.IN_MOVE
    | InotifyConstants.IN_MOVE_SELF
    | InotifyConstants.IN_ONLYDIR
)
_SLEEP_SECONDS = 5


class Subscription:
    """What has happened in some folders. Whoever acts on a flag clears it first."""

    def __init__(self, number: int) -> None:
        self.id = CallbackId(number)
        self.watches: set[WatchDescriptor] = set()
        self.files_changed = False
        self.folders_changed = False
        """The folders that need a watch may be other ones now."""

    def on_event(self, event: InotifyEvent) -> None:
        self.files_changed = True
        if event.is_directory or event.is_move_self or event.name in (b".gitignore", b".git"):
            self.folders_changed = True

    def on_watch_deleted(self, wd: WatchDescriptor) -> None:
        self.on_events_lost()

    def on_queue_overflow(self) -> None:
        """watchdog calls `on_events_lost` next."""

    def on_events_lost(self) -> None:
        self.files_changed = self.folders_changed = True


class _Inotify(InotifyFD):
    """Is read on demand and never waits, so a scan sees every event from before it began."""

    def _check_inotify_fd(self, timeout_ms: int | None = None) -> bool:
        return super()._check_inotify_fd(0)


class FileEvents:
    """The process's one inotify instance.

    watchdog's `Observer` is not used, since it cannot leave an ignored folder out of a tree.
    """

    def __init__(self) -> None:
        self.limit = int(int(_USER_LIMIT.read_text()) * SHARE_OF_WATCHES)
        self._inotify = _Inotify()
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._subscriptions: set[Subscription] = set()
        self._watches: Counter[WatchDescriptor] = Counter()
        self._clock_offset = time.time() - time.monotonic()

    def subscribe(self) -> Subscription:
        with self._lock:
            subscription = Subscription(next(self._numbers))
            self._subscriptions.add(subscription)
        return subscription

    def watch(self, subscription: Subscription, folder: str) -> None:
        """Add one folder, without those inside it."""
        with self._lock:
            if len(self._watches) >= self.limit:
                raise UnwatchableError(
                    f"landwatch has used its share of {self.limit:,} inotify watches; "
                    "raise fs.inotify.max_user_watches"
                )
            try:
                watch = self._inotify.add_callback(
                    os.fsencode(folder), _MASK, subscription, subscription.id
                )
            except (FileNotFoundError, NotADirectoryError):
                raise
            except OSError as error:
                raise UnwatchableError(
                    f"{error.strerror}; raise fs.inotify.max_user_watches"
                ) from error
            if watch not in subscription.watches:
                subscription.watches.add(watch)
                self._watches[watch] += 1

    def unsubscribe(self, subscription: Subscription) -> None:
        with self._lock:
            self._subscriptions.discard(subscription)
            watches, subscription.watches = subscription.watches, set()
            self._inotify.remove_callbacks([(watch, subscription.id) for watch in watches])
            self._watches -= Counter(watches)

    def deliver(self) -> None:
        """Pass the queued events to their subscriptions."""
        with self._lock:
            # One read takes a full queue. Reading until none is left might never end.
            for event in self._inotify.read_events(event_buffer_size=8 << 20):
                self._inotify.handle_event(event)
            # The monotonic clock stands still while the machine sleeps.
            before, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
            if abs(self._clock_offset - before) > _SLEEP_SECONDS:
                for subscription in self._subscriptions:
                    subscription.on_events_lost()

    def close(self) -> None:
        self.deliver()  # watchdog leaves the descriptor open unless it has been read
        self._inotify.close()
