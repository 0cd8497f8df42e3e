"""Unlanded work is followed after its branch or worktree is gone."""

import subprocess

import pytest

from support.scanning import findings, late


@pytest.fixture
def seen(repo):
    """A repository whose branch `work` a scan has seen."""
    repo.branch("work")
    assert late(repo) == ["unmerged_branch:work"]
    return repo


def test_its_command_recovers_it(seen):
    tip = seen.tip("work")
    seen.git("branch", "-D", "work")
    lost = findings(seen)["lost_work:work"]
    assert tip in lost.detail
    assert findings(seen)["lost_work:work"].since == lost.since
    subprocess.run(lost.command, shell=True, check=True)
    assert seen.tip("work") == tip
    assert list(findings(seen)) == ["unmerged_branch:work"]


@pytest.mark.parametrize(
    ("commands", "expected"),
    [
        (["merge work", "branch -D work"], []),
        (["merge --squash work", "commit -m squash", "branch -D work"], []),
        (["tag -a -m kept archive work", "branch -D work"], []),
        (["update-ref refs/archive/work work", "branch -D work"], []),
        (["branch -m work renamed"], ["unmerged_branch:renamed"]),
        (["branch -f work main"], ["lost_work:work"]),
        (["switch work", "reset --hard main"], ["lost_work:work"]),
        (["switch work", "reset --soft main"], ["dirty_checkout:repo"]),
        (["branch -D work", "branch work"], ["lost_work:work"]),
        (["switch work", "reset --soft main", "commit -m again", "branch -f main"], []),
        (
            [
                "switch work",
                "mv work.txt x",
                "commit --amend -m x",
                "switch main",
                "merge work",
                "branch -d work",
            ],
            [],
        ),
        (["switch work", "mv work.txt x", "commit --amend -m x"], ["unmerged_branch:work"]),
        (["switch work", "mv work.txt x", "commit --amend -m x", "branch -f main"], []),
    ],
    ids=lambda value: ", ".join(value),
)
def test_what_happens_between_two_scans(seen, commands, expected):
    for command in commands:
        seen.git(*command.split())
    assert sorted(name for name in findings(seen) if "long_running" not in name) == expected


def test_it_resolves_when_the_change_lands_after_all(seen):
    tip = seen.tip("work")
    seen.git("branch", "-D", "work")
    assert "lost_work:work" in findings(seen)
    seen.squash(tip)
    assert findings(seen) == {}


def test_it_stays_lost_after_git_has_pruned_it(seen):
    seen.git("branch", "-D", "work")
    assert "recover" in findings(seen)["lost_work:work"].detail
    seen.git("reflog", "expire", "--expire=now", "--all")
    seen.git("gc", "--prune=now")
    for _ in range(2):
        lost = findings(seen)["lost_work:work"]
        assert "no longer in the repository" in lost.detail
        assert "recover" not in lost.detail


def test_pushed_branch_waits_for_review_until_the_remote_drops_it_too(seen):
    seen.add_remote()
    seen.git("push", "origin", "work")
    assert list(findings(seen)) == ["awaiting_merge:work"]
    seen.git("branch", "-D", "work")
    assert list(findings(seen)) == ["awaiting_merge:work"]
    seen.git("push", "origin", ":work")
    assert list(findings(seen)) == ["lost_work:work"]


def test_pushed_branch_that_is_rewritten_on_the_remote_is_not_lost(seen):
    seen.add_remote()
    seen.git("push", "origin", "work")
    assert list(findings(seen)) == ["awaiting_merge:work"]
    seen.git("branch", "-D", "work")
    seen.git("push", "--force", "origin", f"{seen.branch('other')}:refs/heads/work")
    seen.git("branch", "-D", "other")
    assert list(findings(seen)) == ["awaiting_merge:work"]


@pytest.mark.parametrize(
    "command", ["worktree remove .", "checkout --detach main", "reset --hard main"]
)
def test_detached_commits_left_behind(repo, command):
    pool = repo.worktree("pool", "--detach")
    tip = pool.commit({"work.txt": "work"})
    assert late(repo) == ["detached_commits:pool"]
    pool.git(*command.split())
    (lost,) = findings(repo).values()
    assert (lost.check, lost.subject) == ("lost_work", str(pool))
    assert lost.command.endswith(tip)


def test_name_that_is_lost_twice_is_one_finding_and_neither_is_forgotten(seen):
    first = seen.tip("work")
    seen.git("branch", "-D", "work")
    findings(seen)
    second = seen.branch("work", {"second.txt": "second"})
    findings(seen)
    seen.git("branch", "-D", "work")
    assert first in findings(seen)["lost_work:work"].detail
    seen.squash(first)
    assert second in findings(seen)["lost_work:work"].detail


@pytest.mark.parametrize(
    ("next_step", "lost"),
    [
        (lambda tree: tree.write({"notes.txt": "stray"}), True),
        (lambda tree: tree.commit({"next-task.txt": "unrelated"}), True),
        (lambda tree: tree.commit({"work.txt": "second try"}), True),
        (lambda tree: tree.commit({"work.txt": "first try\nand more"}), False),
    ],
    ids=["stray file", "next task", "second try", "the same again"],
)
def test_a_reset_loses_the_work_unless_its_lines_are_written_again(repo, next_step, lost):
    agent = repo.worktree("agent")
    agent.commit({"work.txt": "first try"})
    findings(repo)
    agent.git("reset", "--hard", "main")
    next_step(agent)
    assert ("lost_work:agent" in findings(repo)) == lost


def test_last_fix_squash_and_clean_up_all_between_two_scans(repo):
    agent = repo.worktree("agent")
    agent.commit({"work.txt": "draft"})
    findings(repo)
    agent.commit({"work.txt": "final"})
    repo.squash("agent")
    repo.git("worktree", "remove", str(agent))
    repo.git("branch", "-D", "agent")
    assert findings(repo) == {}


def test_rebase_push_and_clean_up_all_between_two_scans(repo):
    agent = repo.worktree("agent")
    agent.commit({"work.txt": "work"})
    repo.commit({"other.txt": "other"})
    repo.add_remote()
    findings(repo)
    agent.git("rebase", "main")
    agent.git("push", "origin", "agent")
    repo.git("worktree", "remove", str(agent))
    repo.git("branch", "-D", "agent")
    assert list(findings(repo)) == ["awaiting_merge:agent"]


def test_commit_made_after_the_last_scan_is_the_one_to_recover(seen):
    seen.switch("work")
    newest = seen.commit({"more.txt": "more"})
    seen.switch("main")
    seen.git("branch", "-D", "work")
    assert findings(seen)["lost_work:work"].command.endswith(newest)
