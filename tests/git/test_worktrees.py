"""Worktrees as agents and their harnesses leave them."""

import os
import random
import shutil
import time
from pathlib import Path

import pytest

from support.repos import DAY, HOUR, Repo
from support.scanning import findings, late, scan, write_config


@pytest.fixture
def agent(repo):
    return repo.worktree("agent")


@pytest.mark.parametrize(
    "leave",
    [
        lambda tree: tree.write({"new.txt": "half"}),
        lambda tree: tree.write({"file.txt": "half"}),
        lambda tree: tree.write({"file.txt": None}),
        lambda tree: tree.write({"deep/er/new\nline.txt": "half"}),
        lambda tree: tree.git("mv", "file.txt", "moved.txt"),
        lambda tree: (tree.path / "link").symlink_to("/nowhere"),
        lambda tree: Repo.create(tree.path / "cloned"),
    ],
    ids=["new", "edit", "deletion", "odd name", "staged rename", "dangling link", "repository"],
)
def test_uncommitted_change_is_late_only_once_it_is_left_alone(repo, agent, leave):
    repo.git("config", "status.showUntrackedFiles", "no")
    leave(agent)
    assert late(repo) == []
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]


def test_agent_that_is_still_editing_keeps_its_old_commits_quiet(repo, agent):
    agent.commit({"work.txt": "work"})
    agent.write({"old.txt": "old", "notes/deep/plan.md": "1"})
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent", "unmerged_branch:agent"]
    agent.write({"notes/deep/plan.md": "2"})
    assert late(repo) == []


def test_ignored_files_are_neither_work_nor_activity(repo, agent, tmp_path):
    repo.write({".git/info/exclude": "*.log\n"})
    (tmp_path / "ignore").write_text("*.swp\n")
    repo.git("config", "--global", "core.excludesFile", str(tmp_path / "ignore"))
    agent.write({"file.txt": None})
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]
    agent.write({"server.log": "beat", "a.swp": ""})
    assert late(repo) == ["dirty_worktree:agent"]


def test_ignore_paths_covers_untracked_and_tracked_files(repo, agent, tmp_path):
    config = write_config(tmp_path, "ignore_paths: [node_modules, /file.txt]")
    agent.write({"web/node_modules/x/y.js": "x", "file.txt": "generated"})
    agent.idle()
    assert late(repo, config_file=config) == []
    agent.write({"web/file.txt": "real"})
    assert findings(repo, config_file=config)["dirty_worktree:agent"].detail == "1 uncommitted file"


def test_main_checkout_gets_a_day_and_nested_worktrees_are_not_its_edits(repo):
    repo.git("worktree", "add", "--detach", ".claude/worktrees/a")
    repo.idle(2 * DAY)
    assert late(repo) == []
    repo.write({"file.txt": "edited"})
    repo.idle()
    assert late(repo) == []
    repo.idle(2 * DAY)
    assert late(repo) == ["dirty_checkout:repo"]


def test_commits_on_a_detached_head_until_something_holds_them(repo):
    pool = repo.worktree("pool", "--detach")
    pool.idle(2 * DAY)
    assert late(repo) == []
    pool.commit({"work.txt": "work"})
    assert late(repo) == ["detached_commits:pool"]
    pool.git("branch", "saved")
    assert late(repo) == ["unmerged_branch:saved"]


def test_detached_commits_that_were_pushed_wait_for_review(repo):
    repo.add_remote()
    codex = repo.worktree("codex", "--detach")
    codex.commit({"work.txt": "work"})
    codex.git("push", "origin", "HEAD:refs/heads/fix")
    repo.git("worktree", "add", "--detach", "../reviewer", "origin/fix")
    assert late(repo) == []
    assert late(repo, limits=("awaiting_merge=1h",)) == ["awaiting_merge:codex"]


@pytest.mark.parametrize(
    "command",
    ["rebase main", "rebase --apply main", "merge main", "cherry-pick main", "revert main~1"],
)
def test_operation_stopped_by_a_conflict(repo, agent, command):
    repo.edit_line(3, "trunk")
    repo.edit_line(3, "trunk again")
    agent.edit_line(3, "agent")
    agent.git(*command.split(), check=False)
    assert "stuck_operation:agent" not in late(repo)
    repo.idle()
    found = findings(repo)
    assert found["stuck_operation:agent"].detail == f"{command.split()[0]} in progress"
    assert found["stuck_operation:agent"].is_late(time.time())
    assert "detached_commits:agent" not in found


def test_am_and_left_over_lock(repo, agent):
    agent.git("am", stdin="From: A <a@example.org>\nSubject: x\n\nno patch\n", check=False)
    repo.write({".git/index.lock": ""})
    repo.idle()
    details = {name: each.detail for name, each in findings(repo).items() if "stuck" in name}
    assert details == {
        "stuck_operation:agent": "am in progress",
        "stuck_operation:repo": "index.lock was left behind",
    }


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda repo, tree: shutil.rmtree(tree), "folder is missing"),
        (lambda repo, tree: tree.write({".git": None}), ".git file is missing"),
        (lambda repo, tree: tree.write({".git": "gitdir: /moved\n"}), "points elsewhere"),
        (
            lambda repo, tree: repo.write({".git/worktrees/agent/index": "x" * 99}),
            "git cannot read",
        ),
        (lambda repo, tree: repo.write({".git/worktrees/agent/HEAD": "junk"}), "HEAD is corrupt"),
    ],
)
def test_broken_worktree_keeps_its_finding_and_hides_no_other(repo, agent, damage, cause):
    other = repo.worktree("other")
    for tree in (agent, other):
        tree.write({"new.txt": "half"})
        tree.idle()
    dirty = ["dirty_worktree:agent", "dirty_worktree:other"]
    assert late(repo) == dirty
    damage(repo, agent)
    assert late(repo) == dirty
    assert cause in findings(repo)["broken_worktree:agent"].detail


def test_worktree_is_empty_only_if_nothing_was_ever_done_in_it(repo, agent):
    merged, discarded = repo.worktree("merged"), repo.worktree("discarded")
    merged.commit({"work.txt": "work"})
    repo.git("merge", "merged")
    agent.git("merge", "main")
    discarded.write({"draft.txt": "draft"})
    assert late(repo) == []
    discarded.write({"draft.txt": None})
    repo.idle(5 * HOUR)
    assert late(repo) == ["empty_worktree:agent"]


def test_every_stash_is_timed_from_its_creation(repo, agent):
    for age in (3 * DAY, 2 * DAY, HOUR):
        agent.write({"file.txt": str(age)})
        agent.git("stash", age=age)
    assert late(repo) == sorted(f"old_stash:{repo.tip(f'stash@{{{n}}}')}" for n in (1, 2))


def test_worktree_added_without_a_checkout_is_not_dirty(repo):
    repo.worktree("agent", "--no-checkout", "-b", "agent").idle()
    assert late(repo) == []


def test_touched_files_are_not_changes_and_are_not_read_again(repo, agent):
    agent.idle()
    assert late(repo) == []
    copies = list(Path(os.environ["LANDWATCH_STATE_DIR"]).glob("cache/*/worktrees/*/index"))
    assert len(copies) == 2
    mtime = int((agent.path / "file.txt").stat().st_mtime).to_bytes(4, "big")
    assert any(mtime in copy.read_bytes() for copy in copies)
    assert mtime not in (repo.path / ".git/worktrees/agent/index").read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_cached_status_agrees_with_git_after_any_sequence_of_changes(repo, agent, seed):
    chance = random.Random(seed)
    names = ["file.txt", "a", "dir/b", "dir/deep/c", "dir/.gitignore"]
    steps = [
        lambda: agent.write({chance.choice(names): chance.choice("bc")}),
        lambda: agent.write({chance.choice(names): chance.choice("bc")}),
        lambda: (agent.path / chance.choice(names)).unlink(missing_ok=True),
        lambda: repo.write({".git/info/exclude": chance.choice(["a", "dir", ""])}),
        lambda: agent.idle(chance.randrange(DAY)),
        lambda: agent.git("add", "-A"),
        lambda: agent.git("reset", chance.choice(["--hard", "--mixed", "--soft"]), "main"),
        agent.commit,
    ]
    for _ in range(30):
        chance.choice(steps)()
        options = ("--porcelain", "-z", "--no-renames", "-uall")
        status = agent.git("--no-optional-locks", "status", "--branch", *options).split("\0")[1:-1]
        dirty = [f for f in scan(repo).findings if f.check == "dirty_worktree"]
        assert sum(int(f.detail.split()[0]) for f in dirty) == len({line[3:] for line in status})


def test_worktree_that_git_has_forgotten_is_broken_until_its_folder_goes(repo, agent):
    agent.write({"new.txt": "half"})
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]
    shutil.rmtree(repo.path / ".git/worktrees/agent")
    assert sorted(findings(repo)) == ["broken_worktree:agent", "dirty_worktree:agent"]
    shutil.rmtree(agent)
    assert list(findings(repo)) == ["discarded_work:agent"]


def test_a_harness_checkpoint_ref_is_not_a_branch(repo):
    pool = repo.worktree("pool", "--detach")
    repo.git("update-ref", "refs/checkpoints/1", pool.commit({"work.txt": "work"}))
    assert late(repo) == ["detached_commits:pool"]


def test_new_worktree_at_an_old_ones_path_starts_its_own_clock(repo, agent):
    agent.idle(5 * HOUR)
    assert late(repo) == ["empty_worktree:agent"]
    repo.git("worktree", "remove", str(agent))
    repo.worktree("agent", "-b", "next")
    assert late(repo) == []
