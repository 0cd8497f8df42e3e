"""When each clock starts, and what restarts it."""

import os
import time

import pytest

from support.repos import DAY, HOUR
from support.scanning import findings, late

LATE = ["unmerged_branch:work"]


@pytest.mark.parametrize("seen_before", [True, False])
@pytest.mark.parametrize("command", ["rebase main", "merge main", "commit --allow-empty -m beat"])
def test_catching_up_with_trunk_is_not_progress(repo, command, seen_before):
    repo.start("work")
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.edit_line(5, "near")
    if seen_before:
        assert late(repo) == LATE
    repo.switch("work")
    repo.git(*command.split(), age=0)
    assert late(repo) == LATE


@pytest.mark.parametrize("seen_before", [True, False])
@pytest.mark.parametrize("command", ["commit -am more", "commit -a --amend --no-edit"])
def test_changing_the_work_restarts_the_clock(repo, command, seen_before):
    repo.branch("work")
    if seen_before:
        assert late(repo) == LATE
    repo.switch("work")
    repo.write({"work.txt": "better"})
    repo.git(*command.split(), age=0)
    assert late(repo) == []


def test_work_added_in_a_merge_commit_restarts_the_clock(repo):
    repo.branch("work")
    repo.commit({"other.txt": "other"})
    repo.switch("work")
    repo.git("merge", "--no-commit", "main")
    repo.commit({"more.txt": "more"}, age=0)
    assert late(repo) == []


def test_time_in_the_future_counts_as_when_it_was_first_seen(repo):
    repo.branch("work", age=-400 * DAY)
    agent = repo.worktree("agent")
    agent.write({"new.txt": "half"})
    agent.idle(-400 * DAY)
    before = time.time()
    first = {name: finding.since for name, finding in findings(repo).items()}
    assert first.keys() == {"unmerged_branch:work", "dirty_worktree:agent"}
    assert all(before <= since <= time.time() for since in first.values())
    assert {name: finding.since for name, finding in findings(repo).items()} == first


def test_constant_activity_is_reported_after_a_day_and_only_while_it_lasts(repo):
    repo.branch("work", age=2 * DAY)
    assert late(repo) == LATE
    repo.switch("work")
    repo.commit({"more.txt": "more"}, age=600)
    assert late(repo) == ["long_running_work:work"]


def test_commits_that_landed_do_not_make_a_branch_long_running(repo):
    repo.branch("work", age=2 * DAY)
    repo.squash("work")
    repo.switch("work")
    repo.commit({"more.txt": "more"}, age=600)
    assert late(repo) == []


def test_pushed_branch_resting_in_review_is_not_long_running(repo):
    repo.add_remote()
    repo.branch("work", age=3 * DAY)
    repo.switch("work")
    repo.commit({"more.txt": "more"}, age=5 * HOUR)
    repo.git("push", "origin", "work")
    assert late(repo) == []


def test_one_file_edited_for_days_and_never_committed_is_long_running(repo):
    agent = repo.worktree("agent", "--detach")
    agent.write({"draft.txt": "1"})
    agent.idle(2 * DAY)
    assert late(repo) == ["dirty_worktree:agent"]
    os.utime(agent.path / "draft.txt")
    assert late(repo) == ["long_running_work:agent"]


def test_unpushed_trunk_is_timed_from_its_oldest_commit(repo):
    repo.add_remote()
    repo.commit({"a": "a"})
    repo.commit({"b": "b"}, age=0)
    assert late(repo) == ["unpushed_trunk:main"]
    repo.git("push", "origin", "main~1:main")
    assert late(repo) == []


def test_trunk_commits_that_the_remote_took_by_a_squash_are_not_unpushed(repo):
    repo.add_remote()
    repo.commit({"a": "a"})
    repo.start("forge", "origin/main")
    repo.commit({"a": "a"}, "Squash")
    repo.git("push", "origin", "forge:main")
    assert late(repo) == []


def test_moving_a_line_is_a_change(repo):
    repo.commit({"steps": "a\nb\nc\nd\n"})
    repo.branch("work", {"steps": "a\nnew\nb\nc\nd\n"})
    assert late(repo) == LATE
    repo.switch("work")
    repo.commit({"steps": "a\nb\nc\nnew\nd\n"}, age=0)
    assert late(repo) == []


def test_neither_a_new_name_nor_a_pull_with_rebase_restarts_a_clock(repo):
    repo.add_remote()
    repo.branch("old-name")
    repo.git("push", "origin", f"{repo.branch('theirs')}:main")
    repo.commit({"mine.txt": "mine"})
    repo.git("pull", "--rebase", age=0)
    repo.git("rebase", "main", "old-name", age=0)
    repo.git("branch", "-m", "work", age=0)
    assert late(repo) == [*LATE, "unpushed_trunk:main"]
