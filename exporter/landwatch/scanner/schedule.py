"""Starts each repository's scan when it is due, and gives up on those that take too long.

Times here are monotonic, so a wall clock that jumps neither skips scans nor bunches them.
"""

import math
import time
from functools import partial

from landwatch.git.runner import Deadline
from landwatch.model.times import format_duration
from landwatch.scanner.crew import Crew
from landwatch.scanner.watch import Watch

_GRACE = 2.0
"""For a scan to notice its own deadline. One that does not is stuck in a system call."""


class Turn:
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
    def __init__(self) -> None:
        self.crew = Crew()

    def advance(self, turns: list[Turn], interval: float) -> float:
        """Do what is due, and return how long until something else is."""
        now = time.monotonic()
        for turn in sorted(turns, key=lambda turn: turn.due_at):
            if deadline := turn.deadline:
                if now >= turn.given_up_at:
                    self._give_up(turn, deadline, interval)
            elif now >= turn.due_at and self.crew.has_room():
                timeout = turn.watch.target.settings.timeout
                turn.deadline = Deadline(timeout)
                turn.started_at, turn.due_at = now, now + interval
                turn.given_up_at = now + timeout + _GRACE
                self.crew.start(partial(_scan, turn, turn.deadline, interval))
        upcoming = (turn.given_up_at if turn.deadline else turn.due_at for turn in turns)
        return min(max(min(upcoming, default=math.inf) - now, 0.05), 1.0)

    @staticmethod
    def _give_up(turn: Turn, deadline: Deadline, interval: float) -> None:
        # No second scan starts, since it would only hang beside the first.
        deadline.cancel()
        turn.given_up_at = time.monotonic() + interval
        error = f"timed out after {format_duration(deadline.seconds)}; is its disk mounted?"
        turn.watch.fail(error, time.monotonic() - turn.started_at)


def _scan(turn: Turn, deadline: Deadline, interval: float) -> None:
    try:
        turn.watch.scan(deadline)
    finally:
        # A scan that outlasts the interval still leaves the machine a pause.
        if turn.due_at:
            turn.due_at = max(turn.due_at, time.monotonic() + interval / 10)
        turn.deadline = None
