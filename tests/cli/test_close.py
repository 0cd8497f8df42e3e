"""`landwatch close`."""

import shlex
import shutil

import pytest
from click.testing import CliRunner

from landwatch.cli.close import command
from landwatch.model.errors import UsageError
from support.commands import eventually, landwatch
from support.repos import DAY, Repo
from support.scanning import findings, late, scan, scan_all, write_config


def close(repo, *args):
    return CliRunner().invoke(command, ["-C", str(repo), *args], catch_exceptions=False).output


def test_it_records_who_and_why_and_can_be_undone(repo):
    repo.branch("work")
    assert "Closed 1 finding" in close(repo, "work", "--reason", "superseded", "--by", "ada")
    assert "1 already closed" in close(repo, "work", "--reason", "again")
    assert late(repo) == []
    assert close(repo, "--list").split()[-5:] == [
        "closed",
        "unmerged_branch",
        "work",
        "ada",
        "superseded",
    ]
    assert list((repo.path / ".git/landwatch/ledger").glob("*.jsonl"))
    close(repo, "--undo", "work")
    assert late(repo) == ["unmerged_branch:work"]


def test_it_survives_a_rebase_and_a_push_but_new_work_reopens_it(repo):
    repo.add_remote()
    repo.start("work")
    repo.edit_line(3, "three")
    close(repo, "work", "--reason", "parked")
    repo.switch("main")
    repo.edit_line(5, "near")
    repo.git("rebase", "main", "work")
    repo.git("push", "origin", "main", "work")
    assert findings(repo) == {}
    repo.edit_line(20, "more")
    assert late(repo) == ["unmerged_branch:work"]
    assert "reopened" in close(repo, "--list")


def test_deleting_closed_work_stays_quiet(repo):
    agent, pool = repo.worktree("agent"), repo.worktree("pool", "--detach")
    agent.commit({"work.txt": "work"})
    agent.write({"draft.txt": "half"})
    pool.commit({"other.txt": "work"})
    findings(repo)
    close(repo, "*", "--reason", "abandoned")
    shutil.rmtree(agent)
    shutil.rmtree(pool)
    assert findings(repo) == {}
    repo.git("worktree", "prune")
    repo.git("branch", "-D", "agent")
    assert findings(repo) == {}
    repo.git("gc", "--prune=now")
    assert findings(repo) == {}


def test_an_edit_reopens_a_closed_worktree(repo, monkeypatch):
    agent = repo.worktree("agent")
    agent.write({"draft.txt": "half"})
    monkeypatch.chdir(agent)
    close(repo, ".", "--reason", "scratch")
    agent.idle(600)
    assert findings(repo) == {}
    agent.write({"draft.txt": "HALF"})
    assert list(findings(repo)) == ["dirty_worktree:agent"]


def test_globs_and_check_narrow_it(repo):
    repo.add_remote()
    for name in ("spike/a", "spike/b", "real"):
        repo.branch(name)
    repo.git("push", "origin", "spike/b")
    close(repo, "spike/*", "--check", "unmerged_branch", "--reason", "spikes")
    assert sorted(findings(repo)) == ["awaiting_merge:spike/b", "unmerged_branch:real"]


def test_a_snooze_ends(repo):
    repo.branch("long")
    repo.branch("short")
    close(repo, "long", "--for", "4h", "--reason", "after lunch")
    close(repo, "short", "--for", "1s", "--reason", "a moment")
    assert eventually(lambda: late(repo)) == ["unmerged_branch:short"]


def test_a_snooze_of_long_running_work_outlasts_its_next_commit(repo):
    repo.branch("work", age=2 * DAY)
    repo.switch("work")
    repo.commit({"a": "a"}, age=0)
    close(repo, "work", "--check", "long_running_work", "--for", "4h", "--reason", "nearly there")
    repo.commit({"b": "b"}, age=0)
    assert late(repo) == []


def test_the_command_that_a_first_scan_prints_clears_only_the_backlog(repo):
    repo.branch("ancient", age=100 * DAY)
    repo.branch("recent")
    hint = landwatch("scan", repo).stdout.splitlines()[-1]
    assert landwatch(*shlex.split(hint)[1:]).returncode == 0
    assert late(repo) == ["unmerged_branch:recent"]
    assert "--older-than" not in landwatch("scan", repo).stdout


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["work"], "say why with --reason"),
        (["work", "--reason", " "], "say why with --reason"),
        (["--reason", "x"], "name a subject"),
        (["work", "wrok", "--reason", "x"], "no finding matches wrok; did you mean work?"),
        (["--undo", "work"], "no closure matches work"),
    ],
)
def test_a_mistake_closes_nothing(repo, args, message):
    repo.branch("work")
    with pytest.raises(UsageError, match=message):
        close(repo, *args)
    assert scan(repo).closed == ()


def test_a_repository_that_left_a_glob_fails_until_it_is_closed(tmp_path):
    outer = Repo.create(tmp_path / "code")
    stays, leaves, loses_git = (Repo.create(outer.path / name) for name in ("a", "b", "c"))
    leaves.branch("work")
    config = write_config(tmp_path, "repos: [code/*]")
    assert all(each.ok for each in scan_all(config_file=config).repos)
    shutil.rmtree(leaves)
    shutil.rmtree(loses_git.path / ".git")
    reports = scan_all(config_file=config).repos
    assert [(each.ok, len(each.findings)) for each in reports] == [
        (True, 0),
        (False, 1),
        (False, 0),
    ]
    assert f"landwatch close {leaves}" in reports[1].error
    close(tmp_path, str(leaves), str(loses_git), "--reason", "archived")
    assert [each.name for each in scan_all(config_file=config).repos] == [str(stays)]


def test_a_second_snooze_says_that_it_replaces_the_first(repo):
    repo.branch("work")
    close(repo, "work", "--for", "4h", "--reason", "after lunch", "--by", "on-call")
    said = close(repo, "work", "--for", "1s", "--reason", "a moment")
    assert "replaces the snooze until" in said
    assert "by on-call: after lunch" in said
    assert eventually(lambda: late(repo)) == ["unmerged_branch:work"]
    states = [line.split()[1] for line in close(repo, "--list").splitlines()[1:]]
    assert states == ["replaced", "expired"]


def test_a_closure_whose_work_was_then_deleted_is_still_listed_as_closed(repo):
    repo.branch("work")
    close(repo, "work", "--reason", "abandoned")
    repo.git("branch", "-D", "work")
    assert "closed, now gone" in close(repo, "--list")


def test_a_false_alarm_is_recorded_as_one_even_if_it_was_closed_before(repo):
    repo.branch("work")
    close(repo, "work", "--reason", "odd")
    assert "Closed 1" in close(repo, "work", "--false-alarm", "--reason", "it is in trunk")
    assert [each.closure.false_alarm for each in scan(repo).closed] == [True]
    assert "false alarm: it is in trunk" in close(repo, "--list")


def test_a_backlog_is_previewed_and_closed_across_repositories(tmp_path, monkeypatch):
    one, two = (Repo.create(tmp_path / name) for name in ("one", "two"))
    for each in (one, two):
        each.branch("ancient", age=100 * DAY)
        each.branch("recent")
    config = write_config(tmp_path, "repos: [one, missing, two]")

    def backlog(*args):
        words = ["--older-than", "14d", "--config.file", config, *args]
        return CliRunner().invoke(command, words)

    monkeypatch.chdir(one)
    assert backlog("--dry-run").output.count("Would close 1 finding") == 1
    assert backlog("--dry-run", "--all").output.count("Would close 1 finding") == 2
    assert len(late(one)) == len(late(two)) == 2

    monkeypatch.chdir(tmp_path)
    assert "missing does not exist" in str(backlog("--reason", "old backlog").exception)
    assert late(one) == late(two) == ["unmerged_branch:recent"]
