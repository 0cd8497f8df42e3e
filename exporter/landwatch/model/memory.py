"""What earlier scans of one repository saw. The store keeps a row per dictionary entry."""

from msgspec import Struct

from landwatch.model.declared import JobMemory, TaskMemory


class Clock(Struct, frozen=True):
    """When a thing was first seen in the state that `mark` describes."""

    mark: str
    started_at: float


class Followed(Struct, frozen=True):
    """Unlanded work, remembered so that its deletion is noticed."""

    subject: str
    commit: str
    is_branch: bool
    fingerprint: str
    changed_at: float
    gone: bool = False


class SeenWorktree(Struct, frozen=True):
    created_at: float
    worked_in: bool
    fingerprint: str
    """Of what it held when it was last readable."""


class Memory(Struct, frozen=True, kw_only=True):
    clocks: dict[str, Clock] = {}
    followed: dict[str, Followed] = {}
    witnesses: dict[str, bool] = {}
    worktrees: dict[str, SeenWorktree] = {}
    tasks: dict[str, TaskMemory] = {}
    jobs: dict[str, JobMemory] = {}
