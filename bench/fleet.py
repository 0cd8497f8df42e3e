"""Builds a repository as a fleet of agents leaves it, and knows the right answer for it.

Of ten branches, four are merged, three squashed and three left. Each edits three files. Every
second worktree has twenty uncommitted files.
"""

import os
import random
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

FILES = 2000
FATES = ["merged"] * 4 + ["squashed"] * 3 + ["left"] * 3
AUTHOR = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")


def git(repo: Path, *args: str, stdin: str | None = None) -> str:
    command = ["git", "-C", repo, *AUTHOR, "-c", "maintenance.auto=false", *args]
    done = subprocess.run(command, input=stdin, text=True, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"git {args[0]}: {done.stderr}")
    return done.stdout


@dataclass
class Fleet:
    repo: Path
    worktrees: list[Path] = field(default_factory=list)
    late: set[str] = field(default_factory=set)
    """The subjects that a scan must report."""
    commits: int = 0

    def touch_everything(self, seconds_ago: float) -> None:
        """Afterwards no file's time matches the index, though no content has changed."""
        when = time.time() - seconds_ago
        for worktree in self.worktrees:
            for parent, _, names in os.walk(worktree):
                for name in (".", *names):
                    os.utime(f"{parent}/{name}", (when, when))

    def add_to_trunk(self) -> None:
        self.commits += 1
        name = file_name(self.commits * 37 % FILES)
        with (self.repo / name).open("a") as file:
            file.write(f"later = {self.commits}\n")
        git(self.repo, "commit", "--quiet", "--message=Later", name)

    def add_worktree(self, name: str) -> Path:
        folder = self.repo.parent / "worktrees" / name
        git(self.repo, "worktree", "add", "--quiet", "-b", f"wip/{name}", str(folder), "main")
        self.worktrees.append(folder)
        return folder


def file_name(number: int) -> str:
    return f"src/part{number % 20}/unit{number // 20 % 10}/module{number}.py"


def build(folder: Path, branches: int = 1000, worktrees: int = 50, files: int = FILES) -> Fleet:
    fleet = Fleet(folder / "repo")
    fleet.repo.mkdir(parents=True)
    git(fleet.repo, "init", "--quiet", "--initial-branch=main")
    git(fleet.repo, "fast-import", "--quiet", stdin="".join(history(fleet, branches, files)))
    git(fleet.repo, "reset", "--quiet", "--hard")
    for number in range(worktrees):
        worktree = fleet.add_worktree(f"agent{number}")
        if number % 2:
            fleet.late.add(str(worktree))
            for each in range(10):
                (worktree / f"draft{each}.md").write_text("to do\n")
                (worktree / file_name(each)).write_text("rewritten\n")
    fleet.touch_everything(7200)
    for worktree in fleet.worktrees:
        git(worktree, "update-index", "-q", "--refresh")
    return fleet


def history(fleet: Fleet, branches: int, files: int):
    """The input of `git fast-import`. Each branch forks from where trunk then is."""
    chance = random.Random(1)
    start = int(time.time()) - 2 * 86400

    def commit(ref: str, mark: int, parents: list[int], contents: dict[str, str]):
        yield f"commit refs/heads/{ref}\nmark :{mark}\n"
        yield f"committer Bench <bench@example.org> {start + mark} +0000\ndata {len(ref)}\n{ref}\n"
        for place, parent in enumerate(parents):
            yield f"{'merge' if place else 'from'} :{parent}\n"
        for name, text in contents.items():
            yield f"M 644 inline {name}\ndata {len(text)}\n{text}\n"

    tree = {
        file_name(n): "".join(f"setting{n}x{k} = {k}\n" for k in range(60)) for n in range(files)
    }
    names = list(tree)
    yield from commit("main", 1, [], tree)
    for number in range(branches):
        trunk, branch, fate = 2 * number + 1, f"agent/{number}", FATES[number % 10]
        edits = {name: f"{tree[name]}feature{number} = 1\n" for name in chance.sample(names, 3)}
        yield from commit(branch, trunk + 1, [trunk], edits)
        if fate == "left":
            fleet.late.add(branch)
            edits = {"VERSION": f"{number}\n"}
        tree.update(edits)
        yield from commit("main", trunk + 2, [trunk, trunk + 1][: 1 + (fate == "merged")], edits)
