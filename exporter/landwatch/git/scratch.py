"""Throw-away repositories in which the self-test and the drill plant faults."""

import os
import time
from pathlib import Path

from landwatch.git.runner import NO_USER_CONFIG, Git
from landwatch.system.deadline import Deadline


class ScratchRepo:
    """A checkout of landwatch's own. Its commits are dated `age` seconds ago."""

    def __init__(self, path: Path, age: float = 0, deadline: Deadline | None = None) -> None:
        self.path = path
        self.age = age
        self.deadline = deadline

    @classmethod
    def create(cls, path: Path, age: float = 0, deadline: Deadline | None = None) -> "ScratchRepo":
        """With one commit on `main`."""
        path.mkdir(parents=True)
        repo = cls(path.resolve(), age, deadline)
        repo.git("init", "--template=", "--initial-branch=main")
        repo.commit("README")
        return repo

    def git(self, *args: str) -> str:
        date = f"{int(time.time() - self.age)} +0000"
        identity = {"NAME": "landwatch", "EMAIL": "landwatch@localhost", "DATE": date}
        env = {
            f"GIT_{role}_{key}": value
            for role in ("AUTHOR", "COMMITTER")
            for key, value in identity.items()
        }
        options = ("-c", "maintenance.auto=false", "-c", f"core.excludesFile={os.devnull}")
        return Git.at(self.path, self.deadline).using(*options, **NO_USER_CONFIG, **env).text(*args)

    def commit(self, file: str) -> str:
        """Commit a new file on the current branch, and return the commit's id."""
        (self.path / file).write_text(f"{file}\n")
        self.git("add", file)
        self.git("commit", "-m", f"Add {file}")
        return self.git("rev-parse", "HEAD")

    def branch(self, name: str) -> str:
        """Add a branch with one commit that trunk lacks, and return the commit's id."""
        self.git("switch", "--create", name, "main")
        commit = self.commit(name.replace("/", "-"))
        self.git("switch", "main")
        return commit

    def worktree(self, name: str, *options: str) -> "ScratchRepo":
        """Add one beside this checkout; by default on a new branch of the same name."""
        path = self.path.parent / name
        self.git("worktree", "add", *(options or ("-b", name)), os.fspath(path))
        return ScratchRepo(path, self.age, self.deadline)
