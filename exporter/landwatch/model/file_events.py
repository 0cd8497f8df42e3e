"""How far file events stand in for reading a repository's worktrees."""

from msgspec import Struct

FULL_READ_EVERY = 15
"""Intervals after which a worktree is read again, though no event came from it."""


class UnwatchableError(Exception):
    """Events would not show every change in a folder."""


class EventCoverage(Struct, frozen=True, kw_only=True):
    """One repository's use of file events, as of its latest scan."""

    read_in_full_at: float | None = None
    """When the worktree that has gone unread the longest was read."""
    missed_changes: int = 0
    """Changes that a periodic read found and no event had shown, since the exporter started."""
    watches: int = 0
    unwatched_worktrees: int = 0
    """Those in which events cannot work, so that every scan reads them."""
