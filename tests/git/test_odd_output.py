"""Fuzzes the readers of git's output, by having the real git print awkward names and content."""

import os
import random

import pytest

from support.scanning import findings

PIECES = [
    *("\n", " ", "\t", '"', "\\", ":", "?", "*", "-", "1 .M ", "\r", "\u2028", "修", "\udcff"),
    *("diff --git a/0 b/0\n", "@@ ", "+++ ", "--- ", "<<<<<<< ", "a" * 40, " R100"),
]


def awkward(chance, count):
    return "".join(chance.choices(PIECES, k=count)).replace("/", "")


@pytest.mark.parametrize("seed", range(5))
def test_awkward_names_and_content_change_no_answer(repo, seed):
    chance = random.Random(seed)
    names = [f"{awkward(chance, 3)}{number}" for number in range(4)]
    middle = b"\n" + b"".join(b"%d\n" % number for number in range(9))

    def content():
        return os.fsencode(awkward(chance, 4))

    top, bottom = content(), content()
    repo.commit(dict.fromkeys(names, top + middle + bottom))
    for branch in ("squashed", "open"):
        repo.branch(branch, {name: content() + branch.encode() + middle + bottom for name in names})
    repo.commit(
        {name: top + middle + content() + b"trunk" for name in names}, awkward(chance, 3) + "x"
    )
    repo.squash("squashed")
    agent = repo.worktree(f"{awkward(chance, 3)}x", "-b", "agent")
    repo.git("worktree", "lock", f"--reason={awkward(chance, 4)}", str(agent))
    agent.write({names[0]: "parked"})
    agent.git("stash", f"--message={awkward(chance, 4)}")
    agent.write({names[0]: None, names[1]: "edited", f"{names[2]}new": "new"})

    found = {finding.check: finding for finding in findings(repo).values()}
    assert sorted(found) == ["dirty_worktree", "old_stash", "unmerged_branch"]
    assert found["unmerged_branch"].subject == "open"
    assert found["unmerged_branch"].detail.startswith("conflicts with main in ")
    assert found["unmerged_branch"].detail.endswith("; 1 commit, 4 files")
    assert found["dirty_worktree"].detail == "3 uncommitted files"
