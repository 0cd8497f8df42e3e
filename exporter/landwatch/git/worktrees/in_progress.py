"""Tells a worktree that git is changing right now from one that is broken or edited."""

import os
import time
from itertools import islice

from msgspec.structs import replace

from landwatch.git.worktrees.inspection import Inspector
from landwatch.git.worktrees.listing import ListedWorktree, link_fault
from landwatch.model.facts import Worktree
from landwatch.model.memory import Memory, SeenWorktree
from landwatch.model.text import to_os, to_text
from landwatch.model.times import MINUTE
from landwatch.system.files import modified_at, read_file

_LONGEST_CHECKOUT = 10 * MINUTE
_JUST_NOW = 2.0
_PAUSE = 0.25
_MAX_FOLDERS = 20_000


def inspect(inspector: Inspector, memory: Memory, checkout: ListedWorktree) -> Worktree:
    """One that is half made or half removed is unread for this scan, and keeps what it had."""
    path = to_text(checkout.folder)
    unread = Worktree(
        path=path,
        head=checkout.head,
        branch=checkout.branch,
        broken="git is adding or removing it",
        in_progress=True,
    )
    if checkout.lock_reason == "initializing":
        locked_for = time.time() - (modified_at(checkout.git_dir / "locked") or 0)
        if locked_for < _LONGEST_CHECKOUT:
            return unread
    worktree = inspector.inspect(checkout)
    if worktree is None:
        return unread
    seen = memory.worktrees.get(path)
    if worktree.broken and _only_looks_broken(checkout, worktree, seen):
        return replace(unread, lock_reason=checkout.lock_reason)
    if worktree.edits and _only_looks_edited(inspector, checkout, worktree, seen):
        return replace(worktree, edits=None, changed=frozenset())
    return worktree


def _only_looks_broken(
    checkout: ListedWorktree, worktree: Worktree, seen: SeenWorktree | None
) -> bool:
    if checkout.is_main:
        return False
    if seen and seen.broken:
        return seen.in_progress and _is_changing(checkout)
    if not seen and not _was_just_touched(checkout):
        return False
    return _is_changing(checkout) or _has_changed(checkout, worktree)


def _only_looks_edited(
    inspector: Inspector, checkout: ListedWorktree, worktree: Worktree, seen: SeenWorktree | None
) -> bool:
    """New edits may be git's own writes. The next scan finds any that are real."""
    if not seen:
        return _was_just_touched(checkout) and _is_being_removed(checkout, worktree)
    if seen.edits:
        return False
    return _is_being_removed(checkout, worktree) or _has_moved(inspector, checkout)


def _is_being_removed(checkout: ListedWorktree, worktree: Worktree) -> bool:
    """Its files go one by one, and read as deletions for as long as its `.git` is left."""
    files = (checkout.folder / to_os(path) for path in worktree.changed)
    if checkout.is_main or all(map(os.path.lexists, files)):
        return False
    before = _count_files(checkout)
    time.sleep(_PAUSE)
    return bool(link_fault(checkout)) or _count_files(checkout) < before


def _has_moved(inspector: Inspector, checkout: ListedWorktree) -> bool:
    """Git writes the files and the index first, and moves HEAD after them."""
    if time.time() - (modified_at(checkout.git_dir) or 0) < _PAUSE:
        time.sleep(_PAUSE)
    return inspector.current_head(checkout) not in (None, checkout.head)


def _was_just_touched(checkout: ListedWorktree) -> bool:
    times = map(modified_at, (checkout.git_dir, checkout.folder, checkout.folder.parent))
    return time.time() - max(filter(None, times), default=0) < _JUST_NOW


def _is_changing(checkout: ListedWorktree) -> bool:
    before = _state(checkout)
    time.sleep(_PAUSE)
    # Not the git folder itself, which a `git gc` beside the removal can make again.
    return _state(checkout) != before or not os.path.exists(checkout.git_dir / "gitdir")


def _has_changed(checkout: ListedWorktree, worktree: Worktree) -> bool:
    """Git may have finished adding it, or deleted its folder, since the listing."""
    head = read_file(checkout.git_dir / "HEAD").strip(b"0\n")
    has_got_a_head = not (checkout.head or checkout.branch) and head.startswith(b"ref: refs/heads/")
    was_unlinked = (worktree.broken or "").startswith(("its .git", "its folder"))
    if was_unlinked:
        return has_got_a_head or not link_fault(checkout)
    return has_got_a_head or not os.path.lexists(checkout.folder)


def _state(checkout: ListedWorktree) -> object:
    return modified_at(checkout.git_dir), _count_files(checkout)


def _count_files(checkout: ListedWorktree) -> int:
    folders = islice(os.walk(checkout.folder), _MAX_FOLDERS)
    return sum(1 + len(files) for _, _, files in folders)
