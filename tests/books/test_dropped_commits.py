"""Commits that a reset, a rebase, a reused name or a rewound trunk leaves behind."""

import pytest

from support.missing import clean_up, gone, recover, run
from support.repos import Repo
from support.scanning import findings


def two_commits(agent, age=None):
    return [agent.commit({name: f"{name} part\n"}, f"Add {name}", age) for name in ("a", "b")]


@pytest.mark.parametrize("is_late", [True, False])
def test_dropping_some_commits_is_a_loss_only_once_the_branch_was_late(repo, agent, is_late):
    _, last = two_commits(agent, age=None if is_late else 0)
    findings(repo)
    run(agent, "reset --hard HEAD~1")
    found = gone(repo)
    assert list(found) == ["lost_work:agent"] * is_late
    if is_late:
        assert found["lost_work:agent"].command.endswith(last)
        assert "dropped 1 commit" in found["lost_work:agent"].detail


def test_a_dropped_commit_stays_lost_when_the_rest_lands_and_until_it_is_picked(repo, agent):
    _, last = two_commits(agent)
    findings(repo)
    run(agent, "reset --hard HEAD~1")
    repo.squash("agent")
    assert list(gone(repo)) == list(gone(repo)) == ["lost_work:agent"]
    repo.start("second", "main")
    repo.commit({"more": "more"})
    repo.git("cherry-pick", last)
    assert gone(repo) == {}


def test_a_draft_that_came_after_the_branch_was_late_is_not_lost(repo, agent):
    two_commits(agent)
    findings(repo)
    agent.commit({"c": "draft"}, "Try something", age=0)
    findings(repo)
    run(agent, "reset --hard HEAD~1")
    assert gone(repo) == {}
    run(agent, "reset --hard HEAD~1")
    assert list(gone(repo)) == ["lost_work:agent"]


@pytest.mark.parametrize(
    "commands",
    [
        ["reset HEAD~1"],
        ["reset HEAD~1", "stash -u"],
        ["reset --soft main", "commit -m both"],
        ["reset --hard HEAD~1", "reset --hard ORIG_HEAD"],
        ["switch -c other main", "cherry-pick agent", "branch -f agent agent~1"],
        ["tag kept", "reset --hard HEAD~1"],
        ["switch -c other main", "merge --squash agent", "add .", "commit -m x", "branch -D agent"],
    ],
    ids=", ".join,
)
def test_late_commits_that_go_on_elsewhere_are_not_lost(repo, agent, commands):
    two_commits(agent)
    findings(repo)
    run(agent, *commands)
    assert gone(repo) == {}


def test_commits_that_are_folded_and_then_edited_are_not_lost(repo, agent):
    two_commits(agent)
    findings(repo)
    run(agent, "reset --soft main")
    agent.commit({"b": "quite another text\n"})
    assert gone(repo) == {}


@pytest.mark.parametrize(
    "commands",
    [
        ["reset --hard main"],
        ["checkout -B agent main"],
        ["checkout -B agent base"],
        ["switch --detach main", "branch -D agent", "switch -c agent"],
    ],
    ids=", ".join,
)
def test_a_reused_name_loses_its_work_though_the_next_task_edits_the_same_file(
    repo, agent, commands
):
    repo.branch("base")
    run(agent, "merge base")
    first = agent.commit({"file.txt": "the first task\n"}, age=0)
    findings(repo)
    run(agent, *commands)
    agent.commit({"file.txt": "the second task\n"}, age=0)
    assert gone(repo)["lost_work:agent"].command.endswith(first)


def test_on_a_remote_a_forced_push_loses_work_only_if_it_is_other_work(repo, agent):
    url = f"file://{repo.add_remote()}"
    agent.commit({"a": "draft\n"}, "Add a")
    run(agent, "push origin agent")
    findings(url)
    agent.write({"a": "final\n"})
    run(agent, "commit -a --amend --no-edit", "push -f origin agent")
    assert gone(url) == {}
    run(agent, "reset --hard main")
    agent.commit({"a": "the next task\n"}, "Do something else")
    run(agent, "push -f origin agent")
    assert list(gone(url)) == ["lost_work:agent"]


@pytest.mark.parametrize("age", [None, 0], ids=["late", "in time"])
@pytest.mark.parametrize("is_only_commit", [False, True])
def test_a_late_commit_that_a_rebase_skips_is_discarded(repo, agent, age, is_only_commit):
    skipped = agent.edit_line(3, "ours", age=age)
    if not is_only_commit:
        agent.commit({"docs": "docs"}, "Add docs", age)
    repo.edit_line(3, "theirs")
    findings(repo)
    agent.git("rebase", "main", check=False)
    assert gone(repo) == {}
    run(agent, "rebase --skip")
    found = gone(repo)
    assert list(found) == ["discarded_work:agent"] * (age is None)
    if found:
        assert found["discarded_work:agent"].command.endswith(skipped)
        recover(found["discarded_work:agent"])
        assert gone(repo) == {}


@pytest.mark.parametrize("detach", [False, True])
def test_a_conflict_that_is_resolved_in_a_rebase_discards_nothing(repo, agent, detach):
    if detach:
        run(agent, "switch --detach")
    agent.edit_line(3, "ours")
    repo.edit_line(3, "theirs")
    findings(repo)
    agent.git("rebase", "main", check=False)
    agent.write({"file.txt": (repo.path / "file.txt").read_text().replace("theirs", "both")})
    run(agent, "add .", "rebase --continue")
    assert gone(repo) == {}


@pytest.mark.parametrize(
    ("commands", "is_lost"),
    [
        (["reset --hard origin/main"], True),
        (["reset --soft origin/main"], False),
        (["branch saved", "reset --hard origin/main"], False),
        (["mv a b", "commit --amend --no-edit"], False),
        (["pull --rebase"], False),
    ],
    ids=str,
)
def test_unpushed_commits_when_trunk_is_rewound(repo, commands, is_lost):
    repo.add_remote()
    repo.git("push", "origin", f"{repo.branch('theirs')}:main")
    tip = repo.commit({"a": "not pushed\n"})
    findings(repo)
    run(repo, *commands)
    found = gone(repo)
    assert list(found) == ["lost_work:main"] * is_lost
    if is_lost:
        recover(found["lost_work:main"])
        assert repo.tip(f"recovered/{tip[:12]}") == tip
        assert gone(repo) == {}


def test_landed_work_that_a_forced_push_takes_out_of_trunk(repo, agent):
    remote = repo.add_remote()
    agent.commit({"a": "work\n"})
    findings(repo)
    landed = repo.squash("agent")
    run(repo, "push origin main")
    clean_up(repo, agent)
    assert findings(repo) == {}
    run(remote, "branch -f main main~1")
    run(repo, "fetch")
    assert list(findings(repo)) == ["unpushed_trunk:main"]
    run(repo, "reset --hard origin/main")
    assert landed in gone(repo)["lost_work:main"].detail
    repo.commit({"other": "other"})
    repo.git("cherry-pick", landed)
    assert gone(repo) == {}


def test_reading_trunk_in_another_way_is_no_rewind(repo, tmp_path):
    remote = repo.add_remote()
    repo.git("clone", "-q", str(remote), str(tmp_path / "other"))
    (other := Repo(tmp_path / "other")).commit({"a": "theirs\n"})
    run(other, "push")
    assert gone(repo, fetch=True) == gone(repo) == {}
    run(repo, "fetch")
    findings(repo)
    run(repo, "remote remove origin")
    assert gone(repo) == {}


def test_the_refs_in_which_jj_keeps_everything_are_no_archive(repo):
    run(repo, "switch --detach")
    tip = repo.commit({"a": "work"})
    run(repo, f"update-ref refs/jj/keep/{tip} {tip}")
    findings(repo)
    run(repo, "switch --detach main")
    assert list(gone(repo)) == ["lost_work:repo"]
