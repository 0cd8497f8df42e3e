"""Late edits and late stash entries that go without landing."""

import shutil
import time

import pytest

from support.commands import landwatch
from support.missing import clean_up, gone, recover, run
from support.repos import DAY
from support.scanning import findings, late


@pytest.fixture
def dirty(repo, agent):
    agent.write({"new.txt": "half done\n", "file.txt": "rewritten\n"})
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]
    return agent


@pytest.fixture
def stash(repo, agent):
    agent.write({"new.txt": "half done\nand more\n", "file.txt": "rewritten\n"})
    agent.git("stash", "--include-untracked", age=2 * DAY)
    commit = repo.tip("stash")
    assert late(repo) == [f"old_stash:{commit}"]
    return commit


@pytest.mark.parametrize(
    ("commands", "what"),
    [
        (["worktree remove --force ."], "2 uncommitted files discarded (file.txt, new.txt)"),
        (["reset --hard", "clean -f"], "2 uncommitted files discarded (file.txt, new.txt)"),
        (["clean -f"], "1 uncommitted file discarded (new.txt)"),
        (["commit -am part", "clean -f"], "1 uncommitted file discarded (new.txt)"),
    ],
    ids=str,
)
def test_it_says_which_files_went(repo, dirty, commands, what):
    run(dirty, *commands)
    found = gone(repo)["discarded_work:agent"]
    assert found.detail == f"{what}; git has no copy"
    assert (found.severity, found.branch) == ("info", "agent")


def test_it_ends_by_itself_after_a_day(repo, dirty, monkeypatch):
    clean_up(repo, dirty)
    assert late(repo) == late(repo) == ["discarded_work:agent"]
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + DAY + 1)
    assert findings(repo) == findings(repo) == {}


def test_a_file_that_was_staged_can_be_recovered(repo, dirty):
    run(dirty, "add new.txt", "reset --hard")
    assert recover(gone(repo)["discarded_work:agent"]) == "half done\n"
    dirty.write({"new.txt": "half done\n", "file.txt": "rewritten\n"})
    assert gone(repo) == {}


def test_edits_that_were_committed_and_then_deleted_unseen_can_be_recovered(repo, dirty):
    commit = dirty.commit()
    clean_up(repo, dirty)
    assert gone(repo)["discarded_work:agent"].command.endswith(commit)


def test_a_change_to_the_same_file_in_trunk_does_not_hide_the_loss(repo, dirty):
    repo.edit_line(3, "theirs")
    run(dirty, "checkout file.txt", "merge main")
    assert "(file.txt)" in gone(repo)["discarded_work:agent"].detail


@pytest.mark.parametrize(
    "commands",
    [
        ["add .", "commit -m done"],
        ["add .", "mv new.txt renamed.txt"],
        ["add .", "commit -m done", "switch --detach main"],
        ["stash -u"],
        ["worktree move . ../moved"],
    ],
    ids=", ".join,
)
def test_edits_that_go_on_elsewhere_are_not_discarded(repo, dirty, commands):
    run(dirty, *commands)
    assert gone(repo) == {}


def test_edits_that_are_finished_landed_and_cleaned_up_between_scans(repo, dirty):
    dirty.commit({"new.txt": "all done\n"})
    repo.squash("agent")
    run(repo, "gc -q")
    clean_up(repo, dirty)
    assert findings(repo) == {}


def test_aborting_a_merge_that_was_stuck_discards_nothing(repo, agent):
    agent.edit_line(3, "ours")
    repo.edit_line(3, "theirs")
    agent.git("merge", "main", check=False)
    agent.idle()
    assert "dirty_worktree:agent" in late(repo)
    run(agent, "merge --abort")
    assert gone(repo) == {}


def test_a_file_that_becomes_ignored_is_still_there(repo, dirty):
    dirty.write({".gitignore": "new.txt\n"})
    assert gone(repo) == {}


def test_edits_that_were_not_late_or_were_closed_go_quietly(repo, dirty):
    fresh = repo.worktree("fresh")
    fresh.write({"try.txt": "an experiment\n"})
    assert landwatch("close", "-C", repo, dirty, "--reason", "not needed").returncode == 0
    findings(repo)
    clean_up(repo, dirty)
    clean_up(repo, fresh)
    assert findings(repo) == {}


@pytest.mark.parametrize(
    "commands", [["stash drop"], ["stash pop", "reset --hard", "clean -f"]], ids=", ".join
)
def test_a_late_stash_entry_that_is_thrown_away_can_be_put_back(repo, stash, commands):
    run(repo, *commands)
    recover(gone(repo)[f"discarded_work:{stash}"])
    assert list(findings(repo)) == [f"old_stash:{stash}"]


@pytest.mark.parametrize(
    "commands",
    [[], ["stash -u"], ["add .", "commit -m done"], ["switch -c other", "add .", "commit -m done"]],
    ids=", ".join,
)
def test_a_stash_entry_that_is_popped_and_worked_on_is_not_discarded(repo, stash, commands):
    run(repo, "stash pop")
    repo.write({"new.txt": "all done\nand more\n"})
    run(repo, *commands)
    assert gone(repo) == {}


@pytest.mark.parametrize("finished", [{}, {"new.txt": "all done\n"}], ids=["as seen", "edited"])
@pytest.mark.parametrize("merged_first", [True, False])
def test_edits_that_were_committed_before_the_folder_was_deleted(
    repo, dirty, finished, merged_first
):
    dirty.commit(finished)
    shutil.rmtree(dirty.path)
    if merged_first:
        run(repo, "merge agent")
    for _ in range(2):
        assert "dirty_worktree:agent" not in findings(repo)
    run(repo, "merge agent")
    findings(repo)
    run(repo, "worktree prune", "branch -d agent")
    assert findings(repo) == {}


def test_edits_that_were_partly_committed_stay_late_in_a_deleted_folder(repo, dirty):
    run(dirty, "commit -am part")
    shutil.rmtree(dirty.path)
    for _ in range(2):
        assert {"dirty_worktree:agent", "broken_worktree:agent"} <= findings(repo).keys()
    run(repo, "worktree prune")
    assert "new.txt" in gone(repo)["discarded_work:agent"].detail


def test_more_edits_than_are_followed_stay_late_in_a_deleted_folder(repo, agent):
    agent.write({f"a/{number}": f"part {number}\n" for number in range(100)} | {"z": "the rest\n"})
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]
    run(agent, "add a", "commit -m part")
    shutil.rmtree(agent.path)
    assert "dirty_worktree:agent" in findings(repo)
