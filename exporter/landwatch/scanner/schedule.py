"""Starts each repository's scan when it is due, and gives up on those that take too long.

Times here are monotonic, so a wall clock that jumps neither skips scans nor bunches them.
"""

import math
import time
from functools import partial

from landwatch.model.times import format_duration
from landwatch.scanner.watch import Watch
from landwatch.system.deadline import Deadline
from landwatch.system.workers import Workers

_GRACE = 2.0
"""For a scan to notice its own deadline. One that does not is stuck in a system call."""


class ScheduledScan:
    """One repository's place in the schedule."""

    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self.due_at = 0.0
        self.deadline: Deadline | None = None
        """Set while a scan runs."""
        self.started_at = 0.0
        self.given_up_at = math.inf

    def stop(self) -> None:
        self.watch.close()  # first, so that the interrupted scan is not recorded as a failure
        if deadline := self.deadline:
            deadline.cancel()


class Schedule:
    """Runs the scans that are due, each in a thread of its own."""

    def __init__(self) -> None:
        self.workers = Workers()

    def advance(self, scheduled_scans: list[ScheduledScan], interval: float) -> float:
        """Do what is due, and return how long until something else is."""
        now = time.monotonic()
        for scheduled in sorted(scheduled_scans, key=lambda scheduled: scheduled.due_at):
            if not scheduled.deadline and scheduled.watch.forges.take_news():
                scheduled.due_at = now
            if deadline := scheduled.deadline:
                if now >= scheduled.given_up_at:
                    self._give_up(scheduled, deadline, interval)
            elif now >= scheduled.due_at and self.workers.has_room():
                timeout = scheduled.watch.target.settings.timeout
                scheduled.deadline = Deadline(timeout)
                scheduled.started_at, scheduled.due_at = now, now + interval
                scheduled.given_up_at = now + timeout + _GRACE
                self.workers.start(partial(_scan, scheduled, scheduled.deadline, interval))
        upcoming = (
            scheduled.given_up_at if scheduled.deadline else scheduled.due_at
            for scheduled in scheduled_scans
        )
        return min(max(min(upcoming, default=math.inf) - now, 0.05), 1.0)

    @staticmethod
    def _give_up(scheduled: ScheduledScan, deadline: Deadline, interval: float) -> None:
        # No second scan starts, since it would only hang beside the first.
        deadline.cancel()
        scheduled.given_up_at = time.monotonic() + interval
        error = f"timed out after {format_duration(deadline.seconds)}; is its disk mounted?"
        scheduled.watch.fail(error, time.monotonic() - scheduled.started_at)


def _scan(scheduled: ScheduledScan, deadline: Deadline, interval: float) -> None:
    try:
        scheduled.watch.scan(deadline)
    finally:
        # A scan that outlasts the interval still leaves the machine a pause.
        if scheduled.due_at:
            scheduled.due_at = max(scheduled.due_at, time.monotonic() + interval / 10)
        scheduled.deadline = None
