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
    """How many are queued and not acknowledged."""
    oldest_wake_at: float | None = None
    handling_since: float | None = None
    """When it began on wakes that it has not yet acknowledged."""
    handled_at: float | None = None
    """When it acknowledged the last ones."""
    problem: str | None = None
    """Why the home, or a part of it, could not be read."""
