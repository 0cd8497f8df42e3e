"""Reads where a checkout stands from git's own files, which is far quicker than starting git."""

import os
import re
import stat
from pathlib import Path

_MAX_LINE_BYTES = 8192
_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_BRANCH_PREFIX = "ref: refs/heads/"


class Checkout:
    """A main checkout or a linked worktree. What cannot be read here is left to the scan."""

    def __init__(self, path: Path, git_dir: Path) -> None:
        self.path = path
        self.git_dir = git_dir
        self.common_dir = _real(git_dir / _last_line(git_dir / "commondir"))

    @property
    def is_linked(self) -> bool:
        return self.git_dir != self.common_dir

    @property
    def ledger_dir(self) -> Path:
        return self.common_dir / "landwatch" / "ledger"

    @property
    def branch(self) -> str | None:
        head = _last_line(self.git_dir / "HEAD")
        # With reftable, HEAD is a placeholder.
        if head.startswith(_BRANCH_PREFIX) and not head.endswith("/.invalid"):
            return head.removeprefix(_BRANCH_PREFIX)
        return None

    @property
    def commit(self) -> str | None:
        if (branch := self.branch) is None:
            found = _last_line(self.git_dir / "HEAD")
        else:
            ref = f"refs/heads/{branch}"
            found = _last_line(self.common_dir / ref) or self._packed(ref)
        return found if _COMMIT.fullmatch(found) else None

    @property
    def commit_made_here(self) -> str | None:
        """HEAD, if its last move was a commit and not a switch, a reset or a pull."""
        entry, _, action = _last_line(self.git_dir / "logs" / "HEAD").partition("\t")
        commit = self.commit
        return commit if action.startswith("commit") and f" {commit} " in entry else None

    @property
    def lock_reason(self) -> str:
        return _last_line(self.git_dir / "locked")

    def worktree_marked(self, word: str) -> "Checkout | None":
        """The linked worktree that was made under that name, or whose lock has that word in it."""
        folder = self.common_dir / "worktrees"
        for git_dir in folder.iterdir() if os.path.isdir(folder) else ():
            marked = git_dir.name == word or word in _last_line(git_dir / "locked").split()
            if marked and (dot_git := _last_line(git_dir / "gitdir")):
                return Checkout(_real(git_dir / dot_git).parent, git_dir)
        return None

    def _packed(self, ref: str) -> str:
        file, ending = self.common_dir / "packed-refs", os.fsencode(f" {ref}\n")
        if not os.path.isfile(file):
            return ""
        with open(file, "rb") as lines:
            found = next((line for line in lines if line.endswith(ending)), b"")
        return os.fsdecode(found.removesuffix(ending))


def checkout_at(folder: Path) -> Checkout | None:
    """The checkout or bare repository whose top is that very folder."""
    folder = _real(folder)
    pointer = _last_line(folder / ".git")
    git_dir = folder / (pointer.removeprefix("gitdir: ") if pointer else ".git")
    if os.path.lexists(git_dir / "HEAD"):
        return Checkout(folder, _real(git_dir))
    if os.path.lexists(folder / "HEAD") and os.path.isdir(folder / "objects"):
        return Checkout(folder, folder)
    return None


def checkout_around(path: Path) -> Checkout | None:
    """The nearest checkout that holds the path, which need not exist any more."""
    folder = _real(path)
    return next(filter(None, map(checkout_at, (folder, *folder.parents))), None)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _last_line(file: Path) -> str:
    """Empty if the file cannot be read."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return ""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return ""
        content = os.pread(descriptor, _MAX_LINE_BYTES, max(status.st_size - _MAX_LINE_BYTES, 0))
    finally:
        os.close(descriptor)
    line = content.rstrip(b"\r\n").rpartition(b"\n")[2]
    return "" if b"\0" in line else os.fsdecode(line)
