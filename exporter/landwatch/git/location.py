"""Finds the repository that a path belongs to."""

import os
from pathlib import Path

from msgspec import Struct

from landwatch.git.runner import Git, GitError
from landwatch.model.text import shell_command, to_text
from landwatch.system.deadline import Deadline


class Location(Struct, frozen=True):
    """Equal for every route to one repository."""

    root: Path
    """The main checkout, or the bare repository itself."""
    common_dir: Path
    object_format: str

    @property
    def ledger_dir(self) -> Path:
        return self.common_dir / "landwatch" / "ledger"


def locate(path: str | os.PathLike[str], deadline: Deadline | None = None) -> Location:
    folder = os.path.abspath(path)
    shown = to_text(folder)
    if not os.path.isdir(folder):
        problem = "is not a folder" if os.path.exists(folder) else "does not exist"
        raise GitError(f"{shown} {problem}; check the path, and that its disk is mounted")
    git = Git.at(folder, deadline)
    output = git.attempt(
        "rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir"
    )
    if "dubious ownership" in output.stderr:
        trust = shell_command("git", "config", "--global", "--add", "safe.directory", shown)
        raise GitError(f"{shown} is owned by another user; run landwatch as them, or run: {trust}")
    if "not a git repository (or any" in output.stderr:
        raise GitError(f"{shown} is not a git repository; name a folder that is inside one")
    if output.status != 0:
        raise GitError(f"{shown}: {output.complaint}")
    object_format, _, common = os.fsdecode(output.stdout).removesuffix("\n").partition("\n")
    common_dir = Path(common).resolve()
    return Location(_root(git, common_dir), common_dir, object_format)


def _root(git: Git, common_dir: Path) -> Path:
    if common_dir.name == ".git":
        return common_dir.parent
    # A submodule's config points back at its checkout.
    config = os.fspath(common_dir / "config")
    if checkout := git.attempt("config", "--file", config, "core.worktree").stdout:
        return (common_dir / os.fsdecode(checkout[:-1])).resolve()
    # Nothing points back from a --separate-git-dir, so only its checkout can tell.
    seen = git.attempt("rev-parse", "--absolute-git-dir", "--show-toplevel")
    git_dir, _, top = os.fsdecode(seen.stdout).removesuffix("\n").partition("\n")
    return Path(top) if seen.status == 0 and Path(git_dir).resolve() == common_dir else common_dir


def looks_like_repository(folder: Path) -> bool:
    """Whether it is the top of a checkout or a bare repository, even a damaged one."""
    return os.path.lexists(folder / ".git") or (
        os.path.isdir(folder / "objects") and os.path.lexists(folder / "HEAD")
    )
