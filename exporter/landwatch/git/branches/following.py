"""Follows unlanded work that a branch or worktree has left, to see whether it was thrown away."""

import contextlib
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from landwatch.git.branches.reach import Reach
from landwatch.git.private import PrivateRepo
from landwatch.git.reflog import Move
from landwatch.git.runner import GitError, lines
from landwatch.model.text import to_text

_LEAVES = ("checkout:", "reset:", "branch:")
_MAX_LOOSE_OBJECTS = 50_000


def latest_version(commit: str, subject: str, logs: Iterable[list[Move]]) -> str:
    """What the commit became by further commits, amends and rebases, as far as the logs tell."""
    versions = [(0, commit)]
    for moves in logs:
        current, on_it, seen = Move(commit, 0, ""), False, False
        for move in moves:
            rebased = seen and move.message.endswith(f"(finish): returning to refs/heads/{subject}")
            on_it = rebased or move.commit == current.commit or (on_it and not _leaves(move))
            seen |= on_it
            if on_it and move.commit != current.commit:
                current = move
        versions.append((current.time, current.commit))
    return max(versions, key=lambda version: version[0])[1]


def made_after_reset(commit: str, moves: list[Move]) -> list[str] | None:
    """The commits made since the ref was reset away from this one; None if it was not."""
    visits = [place for place, move in enumerate(moves) if move.commit == commit]
    since = moves[visits[-1] + 1 :] if visits else []
    if not since or not since[0].message.startswith(("reset:", "branch: Reset")):
        return None
    return [move.commit for move in since if move.made_a_commit]


def paths_changed(repo: PrivateRepo, spans: Collection[str]) -> set[str]:
    """A span is a commit, or a commit and a base separated by a space."""
    options = ("--stdin", "-r", "-z", "--name-only", "--no-commit-id")
    listing = repo.git.attempt("diff-tree", *options, stdin=lines(*spans)).stdout
    return set(to_text(listing).split("\0")[:-1])


def unreferenced_descendants(
    repo: PrivateRepo, objects: Path, trunk: tuple[str, ...], commits: dict[str, float]
) -> set[str]:
    """Later commits on top of these, each given with its time, whose refs and logs are gone.

    An agent commits once more, squashes and cleans up, all between two scans. What it squashed
    is then just a loose object.
    """
    since = min(commits.values())
    loose: list[str] = []
    for folder in objects.glob("??"):
        with contextlib.suppress(OSError), os.scandir(folder) as files:
            recent = (file.name for file in files if file.stat().st_mtime >= since)
            loose += (folder.name + name for name in recent if name.isalnum())
    candidates = repo.sizes(loose[:_MAX_LOOSE_OBJECTS], "commit")
    with contextlib.suppress(GitError):  # Git may have pruned an unreferenced commit's parent.
        return Reach(repo, candidates, trunk).tips_after(commits)
    return set()


def before_catching_up(commit: str, moves: list[Move]) -> str | None:
    """Where the ref stood before the rebases and merges that brought it to this commit."""
    if not moves or moves[-1].commit != commit:
        return None
    settled = next((move for move in reversed(moves) if not move.only_caught_up), None)
    return settled.commit if settled and settled.commit != commit else None


def _leaves(move: Move) -> bool:
    return not move.message or move.message.startswith(_LEAVES)
