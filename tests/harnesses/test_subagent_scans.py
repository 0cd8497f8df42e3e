"""Hook input in, findings out, through real repositories and real scans."""

import time

from landwatch.config.load import Flags, load_config
from landwatch.harnesses.recording import record
from landwatch.scanner.once import scan_once
from support.harnesses import agent_returned, claude_worktree, subagent_start, subagent_stop
from support.repos import HOUR
from support.tasks import Board


def scan(repo, *limits):
    (report,) = scan_once(load_config(Flags(repos=(str(repo),), limits=limits))).repos
    assert report.ok, report.error
    return report


def eventually_late(repo):
    report = scan(repo, "silent_task=0", "unlanded_task=0")
    return {(each.check, each.subject) for each in report.late(time.time() + 2 * HOUR)}


def task_findings(repo):
    return {found for found in eventually_late(repo) if found[0].endswith("_task")}


def test_an_agent_that_starts_and_never_stops_becomes_silent(repo):
    claude_worktree(repo, "isolated")
    record(subagent_start(repo, "isolated"))
    record(subagent_start(repo, "plain"))

    assert scan(repo).late(time.time()) == []
    assert eventually_late(repo) == {("silent_task", "isolated"), ("silent_task", "plain")}


def test_a_read_only_agent_that_finishes_is_quiet(repo):
    worktree = claude_worktree(repo, "isolated")
    for agent in ("plain", "isolated"):
        record(subagent_start(repo, agent))
    scan(repo)
    for agent in ("plain", "isolated"):
        record(subagent_stop(repo, agent))
        record(agent_returned(repo, agent))
    assert eventually_late(repo) == set()

    repo.git("worktree", "remove", str(worktree))
    repo.git("branch", "-D", "worktree-agent-isolated")
    assert scan(repo).findings == ()


def test_an_agent_is_not_blamed_for_the_work_of_the_worktree_that_it_reads(repo):
    shared = repo.worktree("feature")
    shared.commit({"before.txt": "the parent's\n"}, age=0)
    shared.write({"draft.txt": "the parent's too\n"})
    shared.idle(60)
    record(subagent_start(shared, "reviewer"))
    record(subagent_stop(shared, "reviewer"))
    assert task_findings(repo) == set()

    record(subagent_start(shared, "explorer", agent_type="Explore"))
    shared.commit({"meanwhile.txt": "the parent's\n"}, age=-2)
    record(subagent_stop(shared, "explorer", agent_type="Explore"))
    record(subagent_stop(shared, "internal", agent_type=""))

    assert task_findings(repo) == set()
    assert eventually_late(repo) == {("unmerged_branch", "feature")}


def test_a_finished_agents_commits_are_reported_once_until_they_land(repo):
    worktree = claude_worktree(repo)
    record(subagent_start(repo))
    worktree.git("switch", "-q", "-c", "fix/login", age=0)
    worktree.commit({"login.py": "fixed\n"}, age=0)
    record(subagent_stop(repo))
    assert eventually_late(repo) == {("unlanded_task", "a1b2c3")}

    repo.git("merge", "-q", "--squash", "fix/login")
    repo.git("commit", "-q", "-m", "Fix the login", age=0)

    assert eventually_late(repo) == set()
    assert [task.state for task in scan(repo).declared.tasks] == ["verified"]


def test_a_codex_agents_detached_commits_are_its_own(repo):
    worktree = repo.worktree("4f2a", "--detach")
    record(subagent_start(worktree, turn_id="t1"))
    worktree.commit({"login.py": "fixed\n"}, age=0)
    record(subagent_stop(worktree, turn_id="t1"))

    assert eventually_late(repo) == {("unlanded_task", "a1b2c3")}


def test_a_resumed_agent_is_watched_again(repo):
    for event in (subagent_start, subagent_stop):
        record(event(repo))
    record(subagent_stop(repo, "internal", agent_type=""))
    assert [(task.id, task.state) for task in scan(repo).declared.tasks] == [
        ("a1b2c3", "no_change")
    ]

    record(subagent_start(repo))

    assert eventually_late(repo) == {("silent_task", "a1b2c3")}


def test_work_deleted_before_any_scan_saw_it_is_still_reported(repo):
    worktree = claude_worktree(repo)
    record(subagent_start(repo))
    worktree.commit({"login.py": "fixed\n"}, age=0)
    record(subagent_stop(repo))
    repo.git("worktree", "remove", str(worktree))
    repo.git("branch", "-D", "worktree-agent-a1b2c3")

    assert eventually_late(repo) == {("unlanded_task", "a1b2c3")}


def test_edits_in_a_shared_worktree_are_left_to_the_git_checks(repo):
    shared = repo.worktree("feature")
    record(subagent_start(shared))
    shared.write({"draft.txt": "the parent's, perhaps\n"})
    record(subagent_stop(shared))

    assert eventually_late(repo) == {("dirty_worktree", str(shared))}


def test_an_interrupted_agent_does_not_stand_in_for_its_parents_work(repo):
    shared = repo.worktree("feature")
    shared.commit({"before.txt": "the parent's\n"})
    record(subagent_start(shared))

    assert eventually_late(repo) == {("silent_task", "a1b2c3"), ("unmerged_branch", "feature")}


def test_commits_in_a_shared_worktree_do_not_page_while_the_session_works_on(repo):
    board, shared = Board(repo), repo.worktree("feature")
    record(subagent_start(shared))
    shared.commit({"part.txt": "the agent's\n"}, age=0)
    record(subagent_stop(shared))
    shared.commit({"more.txt": "the parent's\n"}, age=-2 * HOUR)

    assert board.late(2.5 * HOUR) == set()
    assert board.late(HOUR) == {("unlanded_task", "a1b2c3")}


def test_edits_left_in_its_own_worktree_are_followed_once_its_parent_commits_them(repo):
    board, worktree = Board(repo), claude_worktree(repo)
    record(subagent_start(repo))
    worktree.write({"login.py": "fixed\n"})
    record(subagent_stop(repo))
    assert board.state("a1b2c3") == "done"

    worktree.commit(age=-5)
    assert board.state("a1b2c3", 10) == "done"

    repo.age = -20
    repo.squash("worktree-agent-a1b2c3")
    assert board.state("a1b2c3", 20) == "verified"
