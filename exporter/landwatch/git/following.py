"""Tells work that was thrown away from work that was only continued or rewritten."""

from landwatch.git.reflog import Move


def was_dropped(commit: str, moves: list[Move], *, has_new_work: bool) -> bool:
    """A branch or a detached HEAD has left this unlanded commit. Did it leave the work behind?"""
    visits = [place for place, move in enumerate(moves) if move.commit == commit]
    if moves and not visits:
        return True  # It was deleted, and its name used again.
    since = moves[visits[-1] + 1 :] if visits else []
    if any(move.message.startswith("checkout:") for move in since):
        return True
    # With new work in its place, a reset is how history is edited.
    was_reset = any(move.message.startswith(("reset:", "branch: Reset")) for move in since)
    return not has_new_work and (was_reset or not any(move.message for move in since))


def before_catching_up(commit: str, moves: list[Move]) -> str | None:
    """Where the ref stood before the rebases and merges that brought it to this commit."""
    if not moves or moves[-1].commit != commit:
        return None
    settled = next((move for move in reversed(moves) if not move.only_caught_up), None)
    return settled.commit if settled and settled.commit != commit else None
