"""Real git repositories for tests."""

import os
import subprocess
import time
from pathlib import Path

HOUR = 3600
DAY = 24 * HOUR


class Repo:
    """A checkout or a worktree. Commits are dated `age` seconds ago."""

    def __init__(self, path, age=2 * HOUR):
        self.path = Path(path)
        self.age = age
        self.now = None

    def __fspath__(self):
        return str(self.path)

    def __str__(self):
        return str(self.path)

    @classmethod
    def create(cls, path, *init_options, age=2 * HOUR):
        """Trunk starts with `file.txt`, whose lines are the numbers 1 to 30."""
        path.mkdir(parents=True)
        repo = cls(path.resolve(), age)
        repo.git("init", "-q", "--template=", "-b", "main", *init_options)
        repo.commit({"file.txt": "".join(f"{number}\n" for number in range(1, 31))})
        return repo

    def git(self, *args, check=True, stdin=None, age=None):
        date = f"{int((self.now or time.time()) - (self.age if age is None else age))} +0000"
        env = {**os.environ, "GIT_EDITOR": "true"}
        for role in ("AUTHOR", "COMMITTER"):
            env[f"GIT_{role}_NAME"] = "Agent"
            env[f"GIT_{role}_EMAIL"] = "agent@example.org"
            env[f"GIT_{role}_DATE"] = date
        quiet = ["-c", "maintenance.auto=false", "-c", "protocol.file.allow=always"]
        done = subprocess.run(
            ["git", "-C", self.path, *quiet, *args],
            input=stdin,
            env=env,
            capture_output=True,
            text=True,
            errors="surrogateescape",
        )
        assert not check or done.returncode == 0, f"git {args}: {done.stdout}{done.stderr}"
        return done.stdout.strip()

    def write(self, files):
        """Write text or bytes to each path; None deletes it."""
        for name, content in files.items():
            path = self.path / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files=None, message="change", age=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, age=age)
        return self.tip()

    def edit_line(self, number, text, name="file.txt", age=None):
        lines = (self.path / name).read_text().splitlines()
        lines[number - 1] = text
        return self.commit({name: "\n".join(lines) + "\n"}, f"line {number}", age)

    def tip(self, ref="HEAD"):
        return self.git("rev-parse", ref)

    def switch(self, branch):
        self.git("switch", "-q", branch)

    def start(self, branch, at="HEAD"):
        self.git("switch", "-q", "-c", branch, at)

    def branch(self, name, files=None, age=None):
        """Add a branch with one commit of its own, and go back to `main`."""
        self.start(name, "main")
        tip = self.commit(files or {f"{name}.txt": f"{name}\n"}, age=age)
        self.switch("main")
        return tip

    def squash(self, branch):
        self.switch("main")
        self.git("merge", "-q", "--squash", branch)
        return self.commit(message=f"Squash {branch}")

    def worktree(self, name, *options):
        """Add a worktree beside the repository; by default on a new branch of the same name."""
        path = self.path.parent / name
        self.git("worktree", "add", "-q", *(options or ("-b", name)), str(path))
        return Repo(path.resolve(), self.age)

    def add_remote(self, name="origin"):
        remote = Repo(self.path.parent / f"{name}.git", self.age)
        self.git("init", "-q", "--template=", "--bare", "-b", "main", str(remote))
        self.git("remote", "add", name, str(remote))
        self.git("push", "-q", "-u", name, "main")
        return remote

    def idle(self, seconds=2 * HOUR):
        """Make every file and folder in it look last touched that long ago."""
        when = time.time() - seconds
        for path in [self.path, *self.path.rglob("*")]:
            os.utime(path, (when, when), follow_symlinks=False)
