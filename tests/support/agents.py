"""Agents that work at random in a real repository, and keep their own record of each task's fate.

A test calls `Agents.act()` and scans whenever it likes, calling `scanned()` after each scan. To
add an action, subclass `Agents`, add a method that takes a task, and list it in `choices`.
"""

import itertools
import os
import random
import threading
import time
from dataclasses import dataclass, field

from support.repos import DAY, HOUR, Repo

_SHARED = "CHANGES"
_SLOTS = 400


@dataclass
class Commit:
    file: str
    was_late: bool = False


@dataclass
class Task:
    name: str
    tree: Repo
    slot: int
    """Its own line of the file that every task edits."""
    is_slow: bool
    """Its commits are dated two hours ago, so any scan finds it late."""
    fate: str = "open"
    """Or `landed`, `lost`, or `empty` if it ended with no commit."""
    has_branch: bool = True
    commits: list[Commit] = field(default_factory=list)
    was_seen: bool = False
    """A scan has seen it with commits."""
    edit: str | None = None
    """Its uncommitted file, which is dated two hours ago."""
    edit_was_seen: bool = False
    since_scan: list[str] = field(default_factory=list)

    @property
    def loss(self):
        return f"lost_work:{self.name.rstrip('r')}"


class Agents:
    """`must` holds the `check:subject` of each loss that a scan has to report. `may` holds true
    losses that it cannot always know of. It must report no other. A branch is given by its first
    name: renaming adds an `r`.
    """

    def __init__(self, repo, seed, prefix="task", beside=None):
        """`beside` is another set of agents that works in the same repository at the same time."""
        self.repo = repo
        self.random = random.Random(seed)
        self.tasks: list[Task] = []
        self.must: set[str] = set()
        self.may: set[str] = set()
        self.newest: dict[str, str] = {}
        """For a lost branch, the commit that its recovery command has to name."""
        self.stashes: dict[str, bool] = {}
        """Each entry, and whether a scan has seen it."""
        self.log: list[str] = []
        self._prefix = prefix
        self._numbers = itertools.count()
        self._slots = beside._slots if beside else iter(range(0, _SLOTS * 4, 4))
        self._trunk_lock = beside._trunk_lock if beside else threading.Lock()
        if not (repo.path / _SHARED).exists():
            repo.commit({_SHARED: "".join(f"entry {n}\n" for n in range(_SLOTS * 4))})

    @property
    def live(self):
        return [task for task in self.tasks if task.has_branch]

    def act(self, at_once=3):
        if len(self.live) < at_once and (not self.live or self.random.random() < 0.4):
            self.log.append(f"start {self.start().name}")
            return
        task = self.random.choice(self.live)
        # Agents work in bursts, which is what puts several steps between two scans.
        for _ in range(self.random.choice((1, 1, 2, 4))):
            if task.has_branch:
                choices = self.choices(task)
                self.do(self.random.choices(list(choices), list(choices.values()))[0], task)

    def do(self, action, task):
        self.log.append(f"{action} {task.name}")
        getattr(self, action)(task)
        task.since_scan.append(action)

    def choices(self, task):
        """What the task's agent may do next, each with its weight."""
        if task.fate == "landed":
            return {"clean_up": 6, "reuse": 1, "gc": 1}
        if task.edit:
            return {"commit_edit": 3, "discard_edit": 1, "stash": 1, "clean_up": 1}
        choices = {"commit": 5, "edit": 1, "gc": 0.5}
        if self.stashes:
            choices["drop_stash"] = 1
        if task.commits:
            choices |= {"amend": 3, "rebase": 2, "squash": 3, "fast_forward": 1, "merge": 1}
            choices |= {"clean_up": 0.7, "reuse": 0.7, "rename": 0.5}
        if len(task.commits) > 1:
            choices |= {"drop_last": 1.5, "fold": 1}
        return choices

    def scanned(self):
        self.log.append("scan")
        self.stashes = dict.fromkeys(self.stashes, True)
        for task in self.live:
            task.since_scan.clear()
            task.was_seen = bool(task.commits)
            task.edit_was_seen = bool(task.edit)
            for commit in task.commits:
                commit.was_late |= task.is_slow

    def start(self):
        name = f"{self._prefix}{next(self._numbers)}"
        with self._trunk_lock:
            tree = self.repo.worktree(name)
        return self._begin(name, tree)

    def commit(self, task):
        number = next(self._numbers)
        file = f"{task.tree.path.name}-{number}.txt"
        if not task.commits:
            lines = (task.tree.path / _SHARED).read_text().splitlines(keepends=True)
            lines[task.slot] = f"{task.name} does {number}\n"
            task.tree.write({_SHARED: "".join(lines)})
        task.tree.commit({file: f"draft {file}\n"}, f"Add {file}")
        task.commits.append(Commit(file))

    def amend(self, task):
        task.tree.write({task.commits[-1].file: f"{task.name} again {next(self._numbers)}\n"})
        task.tree.git("commit", "-qa", "--amend", "--no-edit")

    def rebase(self, task):
        task.tree.git("rebase", "-q", "main")

    def fold(self, task):
        """Squash its own commits into one."""
        task.tree.git("reset", "-q", "--soft", f"HEAD~{len(task.commits)}")
        task.tree.git("commit", "-q", "-m", f"All of {task.name}")
        task.commits = [Commit(task.commits[-1].file)]

    def drop_last(self, task):
        task.tree.git("reset", "-q", "--hard", "HEAD~1")
        if task.commits.pop().was_late:
            self.must.add(task.loss)

    def rename(self, task):
        task.name += "r"
        task.tree.git("branch", "-m", task.name)

    def squash(self, task):
        with self._trunk_lock:
            self.repo.squash(task.name)
        task.fate = "landed"

    def merge(self, task):
        with self._trunk_lock:
            self.repo.git("merge", "-q", "--no-ff", "--no-edit", task.name)
        task.fate = "landed"

    def fast_forward(self, task):
        with self._trunk_lock:
            self.rebase(task)
            self.repo.git("merge", "-q", "--ff-only", task.name)
        task.fate = "landed"

    def gc(self, task):
        self.repo.git("gc", "-q", check=False)  # Another agent's may be running.
        for each in self.live:
            each.since_scan.append("gc")

    def clean_up(self, task):
        tip = task.tree.tip()
        if task.edit:
            self.discard_edit(task)
        with self._trunk_lock:
            self.repo.git("worktree", "remove", "--force", str(task.tree))
            self.repo.git("branch", "-qD", task.name)
        if "drop_last" in task.since_scan:
            # With the reflogs gone, nothing shows that the commits were left out on purpose.
            self.may.add(task.loss)
        is_first_loss = task.loss not in self.must | self.may
        if (
            self._end(task)
            and is_first_loss
            and {*task.since_scan} <= {"commit", "amend", "rebase"}
        ):
            self.newest[task.loss] = tip

    def reuse(self, task):
        """Start the next task under the same name, in the same worktree."""
        way = self.random.choice((["reset", "--hard"], ["checkout", "-B", task.name]))
        task.tree.git(*way, "-q", "main")
        self._end(task)
        self._begin(task.name, task.tree).since_scan += (*task.since_scan, "reuse")

    def edit(self, task):
        task.edit = f"notes-{task.tree.path.name}-{next(self._numbers)}.txt"
        task.edit_was_seen = False
        task.tree.write({task.edit: f"thoughts on {task.edit}\n"})
        os.utime(task.tree.path / task.edit, (time.time() - 2 * HOUR,) * 2)

    def commit_edit(self, task):
        files = {task.edit: f"finished {task.edit}\n"} if self.random.random() < 0.5 else {}
        task.tree.commit(files, f"Add {task.edit}")
        task.commits.append(Commit(task.edit))
        if task.edit_was_seen:
            task.since_scan.append("commit_seen_edit")
        task.edit = None

    def discard_edit(self, task):
        task.tree.write({task.edit: None})
        if task.edit_was_seen:
            self.must.add(f"discarded_work:{task.tree.path.name}")
        task.edit = None

    def stash(self, task):
        task.tree.git("stash", "-q", "--include-untracked", age=2 * DAY)
        self.stashes[task.tree.tip("stash")] = False
        if task.edit_was_seen:
            task.since_scan.append("stash_seen_edit")
        task.edit = None

    def drop_stash(self, task):
        self.repo.git("stash", "drop", "-q")
        commit, was_seen = self.stashes.popitem()
        if was_seen:
            self.must.add(f"discarded_work:{commit}")
        for each in self.tasks:
            if "stash_seen_edit" in each.since_scan:
                self.may.add(f"discarded_work:{each.tree.path.name}")

    def _begin(self, name, tree):
        is_slow = self.random.random() < 0.6
        tree.age = 2 * HOUR if is_slow else 0
        self.tasks.append(Task(name, tree, next(self._slots), is_slow))
        return self.tasks[-1]

    def _end(self, task):
        """Returns whether a scan has to report it as lost."""
        task.has_branch = False
        if "commit_seen_edit" in task.since_scan and (
            task.fate != "landed" or "drop_last" in task.since_scan
        ):
            self.may.add(f"discarded_work:{task.tree.path.name}")
        if task.fate == "open":
            task.fate = "lost" if task.commits else "empty"
        if task.fate == "lost":
            (self.must if task.was_seen else self.may).add(task.loss)
        return task.fate == "lost" and task.was_seen
