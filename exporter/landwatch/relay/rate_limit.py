"""Keeps within a bot's rate limit; DingTalk blocks for ten minutes a bot that passes it."""

import time
from collections import deque
from collections.abc import Callable

Rate = tuple[int, float]
"""At most this many messages in any span of this many seconds."""


class RateLimiter:
    """Says when the next message may be sent."""

    def __init__(self, rates: tuple[Rate, ...], clock: Callable[[], float] = time.monotonic):
        self._rates = rates
        self._clock = clock
        self._slots: deque[float] = deque(maxlen=max((most for most, _ in rates), default=0))
        self._paused_until = float("-inf")

    def reserve(self, patience: float) -> float | None:
        """Take the next slot and return how long to wait for it, or None if that is too long."""
        now = self._clock()
        slot = max(now, self._paused_until)
        for most, span in self._rates:
            if len(self._slots) >= most:
                slot = max(slot, self._slots[-most] + span)
        if slot - now > patience:
            return None
        self._slots.append(slot)
        return slot - now

    def pause(self, seconds: float) -> None:
        self._paused_until = self._clock() + seconds
