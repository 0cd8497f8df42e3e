"""Seeded random histories, held against a model that knows which changes trunk was given."""

import os
import random

import pytest

from support.repos import Repo
from support.scanning import scan

# The last few are those that have a branch undo a commit which trunk took by itself.
QUICK_SEEDS = (89, 174)
SEEDS = [
    pytest.param(seed, marks=() if seed in QUICK_SEEDS else pytest.mark.slow)
    for seed in sorted({*range(int(os.environ.get("HISTORIES", 4))), 89, 101, 122, 174, 197})
]
STEPS = 22


class History:
    """Every change writes a token of its own, so the model only has to track sets of them."""

    def __init__(self, repo, seed):
        self.repo = repo
        self.chance = random.Random(seed)
        self.count = 0
        self.given = set()
        self.landed = {}
        """For each branch that was itself merged, the changes that it had then."""
        self.seconds_per_step = seed % 2
        repo.now = 1_700_000_000
        self.changes = {}
        """For each branch, the changes on it that trunk did not have when they were made."""
        self.undone = set()
        lines = {name: "".join(f"{name}{n}\n" for n in range(25)) for name in ("a", "b", "dir/c")}
        repo.commit({**lines, "image.bin": b"\0"})

    def step(self):
        self.repo.now += self.seconds_per_step
        steps = [self.start, self.start, self.edit_trunk]
        if self.changes:
            steps += [self.extend, self.land, self.land, self.undo, self.catch_up]
        self.chance.choice(steps)()

    def change(self):
        self.count += 1
        token, chance, repo = f"token{self.count}", self.chance, self.repo
        texts = [n for n in repo.git("ls-files").split() if not n.endswith((".bin", ".sub"))]
        name = chance.choice(texts)
        lines = (repo.path / name).read_text().splitlines()
        kind = chance.choice(
            ["replace", "insert", "insert", "add", "rename", "mode", "binary", "sub"]
        )
        if kind in ("replace", "insert"):
            place = chance.randrange(len(lines))
            lines[place : place + (kind == "replace")] = [token]
            repo.write({name: "\n".join(lines) + "\n"})
        elif kind == "add":
            repo.write({f"dir/{token}": f"{token}\n"})
        elif kind == "rename":
            repo.git("mv", name, token)
        elif kind == "mode":
            repo.write({name: "\n".join([*lines, token]) + "\n"})
            (repo.path / name).chmod((repo.path / name).stat().st_mode ^ 0o111)
        elif kind == "binary":
            repo.write({"image.bin": b"\0" + token.encode()})
        else:
            (repo.path / "library.sub").mkdir(exist_ok=True)
            repo.git(
                "update-index", "--add", "--cacheinfo", f"160000,{self.count:040d},library.sub"
            )
        repo.commit(message=token)
        return token

    def pick(self):
        return self.chance.choice(sorted(self.changes))

    def start(self):
        parent = self.pick() if self.changes and self.chance.random() < 0.3 else "main"
        name = f"branch{self.count}"
        self.repo.start(name, parent)
        self.changes[name] = [*self.changes.get(parent, []), self.change()]

    def extend(self):
        self.repo.switch(name := self.pick())
        self.changes[name].append(self.change())

    def undo(self):
        """Only of a change that trunk has, so that the undoing is itself something to land."""
        name = self.pick()
        last = self.changes[name][-1]
        self.repo.switch(name)
        is_tip = self.repo.git("log", "-1", "--format=%s") == last
        if is_tip and last in self.given and last not in self.undone:
            self.undone.add(last)
            self.repo.git("revert", "--no-edit", "HEAD")
            self.changes[name].append(f"undo {last}")

    def edit_trunk(self):
        self.repo.switch("main")
        self.change()

    def catch_up(self):
        name = self.pick()
        if not any(change.startswith("undo") for change in self.changes[name]):
            self.repo.switch(name)
            self.attempt(self.chance.choice(["merge", "rebase"]), "main")

    def land(self):
        name, how = self.pick(), self.chance.choice(["merge", "squash", "squash", "rebase"])
        if any(change.startswith("undo") for change in self.changes[name]):
            return
        if how == "rebase":
            self.repo.git("switch", "--detach", name)
            landed = self.attempt("rebase", "--force-rebase", "main")
            if landed:
                self.repo.git("branch", "--force", "main")
        else:
            self.repo.switch("main")
            landed = self.attempt("merge", "--squash" if how == "squash" else "--no-ff", name)
            if landed and how == "squash":
                self.repo.commit(message="squash")
        if landed:
            self.given.update(self.changes[name])
            self.landed[name] = list(self.changes[name])
        self.repo.switch("main")

    def attempt(self, *args):
        self.repo.git("-c", "merge.directoryRenames=true", *args, check=False)
        stopped = (
            self.repo.git("ls-files", "--unmerged")
            or (self.repo.path / ".git/rebase-merge").exists()
        )
        if stopped:
            self.repo.git("rebase", "--abort", check=False)
            self.repo.git("reset", "--hard")
        return not stopped

    def unlanded(self):
        return {
            name for name, changes in self.changes.items() if not self.given.issuperset(changes)
        }


def reported(repo, **flags):
    report = scan(repo, **flags)
    assert report.ok, report.error
    return {
        (f.subject, f.detail, f.fingerprint)
        for f in report.findings
        if f.check == "unmerged_branch"
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_is_falsely_landed_and_a_cached_scan_equals_a_fresh_one(tmp_path, seed):
    history = History(Repo.create(tmp_path / "repo"), seed)
    for step in range(STEPS):
        history.step()
        cached = reported(history.repo)
        subjects = {subject for subject, *_ in cached}
        assert subjects >= history.unlanded(), f"falsely landed at step {step}"
        assert not any(history.landed.get(name) == history.changes[name] for name in subjects)
        if step % 3 == 0:
            assert cached == reported(history.repo, state_dir=str(tmp_path / f"fresh{step}"))
