"""Lists a repository's worktrees, and sees what git is in the middle of in each."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct

from landwatch.git.location import Location
from landwatch.git.runner import Git
from landwatch.model.facts import Operation
from landwatch.model.text import to_text
from landwatch.system.files import modified_at, read_file

_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
    "index.lock": "index.lock",
}


class ListedWorktree(Struct, frozen=True, kw_only=True):
    """A worktree as git has it registered."""

    folder: Path
    git_dir: Path
    is_main: bool
    head: str | None
    tip: str | None
    """The same as `head`, but during a rebase the commit it started from."""
    branch: str | None
    lock_reason: str | None = None


def list_worktrees(git: Git, location: Location) -> list[ListedWorktree]:
    real_path = cache(os.path.realpath)
    git_dirs = {real_path(path): each for path, each in _linked_git_dirs(location.common_dir)}
    records = git.run("worktree", "list", "--porcelain", "-z").split(b"\0\0")[:-1]
    checkouts = []
    for place, record in enumerate(records):
        fields = {k: v for k, _, v in (line.partition(b" ") for line in record.split(b"\0"))}
        is_main = place == 0
        path = real_path(os.fsdecode(fields[b"worktree"]))
        folder = location.root if is_main else Path(path)
        git_dir = location.common_dir if is_main else git_dirs.get(path)
        if b"bare" in fields and has_checkout(git, location):
            fields = {
                b"HEAD": git.attempt("rev-parse", "--verify", "--quiet", "HEAD").stdout.strip(),
                b"branch": git.attempt("symbolic-ref", "--quiet", "HEAD").stdout.strip(),
            }
        # One that was added just now has no known git folder; the next scan sees it.
        if git_dir is None or b"bare" in fields or folder == location.common_dir:
            continue
        head = fields.get(b"HEAD", b"").decode()
        ref, tip = fields.get(b"branch", b""), head
        for state in () if ref else ("rebase-merge", "rebase-apply"):
            ref = read_file(git_dir / state / "head-name").strip() or ref
            tip = to_text(read_file(git_dir / state / "orig-head").strip()) or tip
        locked = fields.get(b"locked")
        checkouts.append(
            ListedWorktree(
                folder=folder,
                git_dir=git_dir,
                is_main=is_main,
                head=head if head.strip("0") else None,
                tip=tip if tip.strip("0") and tip.isalnum() else None,
                branch=to_text(ref[11:]) if ref.startswith(b"refs/heads/") else None,
                lock_reason=None if locked is None else to_text(locked),
            )
        )
    return checkouts


def has_checkout(git: Git, location: Location) -> bool:
    """Of a repository that is marked bare. Tools set `core.bare` in a checkout by mistake."""
    if location.root == location.common_dir or not os.path.exists(location.common_dir / "index"):
        return False
    names = git.attempt("ls-tree", "-z", "--name-only", "HEAD").stdout.split(b"\0")[:-1]
    return any(os.path.lexists(location.root / os.fsdecode(name)) for name in names)


def link_fault(checkout: ListedWorktree) -> str | None:
    """Why the folder is not this worktree any more."""
    if not os.path.isdir(checkout.folder):
        return (
            "its folder is missing"
            if modified_at(checkout.folder) is None
            else "it is not a folder"
        )
    if checkout.is_main:
        return None
    if os.path.isdir(f"{checkout.folder}/.git"):
        return "its folder is now a repository of its own"
    target = _link_target(checkout.folder)
    if not target:
        return "its .git file is missing"
    expected = os.fspath(checkout.git_dir)
    if target != expected and os.path.realpath(checkout.folder / target) != expected:
        return "its .git file points elsewhere"
    return None


def is_disowned(folder: Path) -> bool:
    target = _link_target(folder) if os.path.isfile(folder / ".git") else ""
    return bool(target) and not os.path.exists(folder / target)


def _link_target(folder: Path) -> str:
    return os.fsdecode(read_file(f"{folder}/.git").rstrip(b"\r\n").removeprefix(b"gitdir: "))


def created_at(checkout: ListedWorktree) -> float:
    """Git writes these two files when it adds a worktree, and seldom again."""
    files = (f"{checkout.git_dir}/commondir", f"{checkout.folder}/.git")
    return min(filter(None, map(modified_at, files)), default=0)


def read_operation(git: Git, git_dir: Path) -> Operation | None:
    present = set(os.listdir(git_dir))
    if {"reftable", "MERGE_MSG"} <= present:
        # There, these two are refs and not files.
        for marker in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
            asked = Git.inside(git_dir, git.deadline).attempt("rev-parse", "--verify", marker)
            if asked.status == 0 and present.isdisjoint(("rebase-merge", "rebase-apply")):
                return _operation(_MARKERS[marker], git_dir / "MERGE_MSG")
    for marker, name in _MARKERS.items():
        if marker not in present:
            continue
        if os.path.exists(git_dir / marker / "applying"):
            name = "am"
        elif marker == "sequencer" and read_file(git_dir / marker / "todo").startswith(b"revert"):
            name = "revert"
        return _operation(name, git_dir / marker)
    return None


def _operation(name: str, marker: Path) -> Operation | None:
    times = filter(None, map(modified_at, [marker, *marker.glob("*")]))
    last_step_at = max(times, default=None)
    return None if last_step_at is None else Operation(name, last_step_at)


def _linked_git_dirs(common_dir: Path) -> Iterator[tuple[str, Path]]:
    """The folder of each linked worktree, and its git folder."""
    try:
        git_dirs = list((common_dir / "worktrees").iterdir())
    except FileNotFoundError:
        return
    for git_dir in git_dirs:
        if link := os.fsdecode(read_file(f"{git_dir}/gitdir").rstrip(b"\r\n")):
            yield os.path.join(git_dir, link.removesuffix("/.git")), git_dir
