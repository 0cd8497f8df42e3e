"""The process that watches a harness's agents, as one scan saw it."""

from msgspec import Struct


class Supervisor(Struct, frozen=True, kw_only=True):
    """The process that dispatches a FirstMate home's tasks, and its signs of life."""

    home: str
    in_flight: int = 0
    """How many tasks depend on it."""
    needed_since: float | None = None
    """When the oldest of those was dispatched, if that is known."""
    beat_at: float | None = None
    wakes: int = 0
    """How many are queued and unread."""
    oldest_wake_at: float | None = None
    problem: str | None = None
    """Why the home, or a part of it, could not be read."""
