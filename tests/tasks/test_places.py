"""Tasks in worktrees, on remotes, on trunk and in files."""

import gc
import os

from landwatch.scanner.scan import RepoScanner
from support.repos import DAY, HOUR, Repo
from support.tasks import Board


def test_a_task_declared_after_its_commits_adopts_them(board, repo):
    repo.branch("work")
    board.task("start", "t", "--branch", "work")
    board.task("done", "t")
    assert board.state() == "done"

    repo.squash("work")

    assert board.state() == "verified"


def test_with_no_place_named_it_is_the_worktree_that_the_command_runs_in(board, repo):
    tree = repo.worktree("work")
    board.task("start", "t", at=tree)
    tree.commit({"a.txt": "a\n"})
    repo.git("merge", "--ff-only", "work")
    repo.git("worktree", "remove", str(tree))
    repo.git("branch", "-d", "work")
    board.task("done", "t")

    assert board.state() == "verified"


def test_a_task_with_no_place_is_not_verified_by_what_others_commit_to_trunk(board, repo):
    board.task("start", "t")
    repo.commit({"theirs.txt": "theirs\n"})

    assert "no commit of t's own" in board.task("done", "t").stderr
    assert board.state() == "done"


def test_a_task_declared_on_trunk_is_verified_by_a_commit_made_there(board, repo):
    for name in ("idle", "t"):
        board.task("start", name, "--branch", "main")
        if name == "t":
            repo.commit({"a.txt": "a\n"})
        board.task("done", name)

    assert (board.state("idle"), board.state("t")) == ("done", "verified")


def test_merging_a_branch_that_only_had_the_remotes_commits_verifies_nothing(board, repo):
    remote = repo.add_remote()
    board.task("start", "t", "--branch", "work")
    repo.git("clone", "-q", str(remote), str(repo.path.parent / "theirs"))
    theirs = Repo(repo.path.parent / "theirs", 0)
    theirs.commit({"theirs.txt": "theirs\n"})
    theirs.git("push", "-q")
    repo.git("fetch", "-q")
    repo.git("branch", "work", "origin/main")
    repo.git("merge", "--ff-only", "work")
    repo.git("branch", "-D", "work")
    board.task("done", "t")

    assert board.state() == "done"


def test_a_pool_worktree_that_moves_on_does_not_verify_its_last_task(board, repo):
    tree = repo.worktree("slot", "--detach")
    board.task("start", "t", "--worktree", tree)
    tree.commit({"mine.txt": "mine\n"})
    board.task("done", "t")
    tree.git("switch", "-q", "--detach", "main")
    board.task("start", "next", "--worktree", tree)
    repo.git("merge", "--ff-only", tree.commit({"next.txt": "next\n"}))
    board.task("done", "next")

    assert (board.state("t"), board.state("next")) == ("done", "verified")


def test_a_task_follows_its_worktree_to_another_branch(board, repo):
    tree = repo.worktree("first")
    board.task("start", "t", at=tree)
    tree.start("second")
    tree.commit({"a.txt": "a\n"})
    board.task("done", "t")
    repo.squash("second")

    assert board.state() == "verified"


def test_a_named_commit_counts_when_nothing_else_is_left(board, repo):
    board.task("start", "t", "--branch", "work")
    tree = repo.worktree("work")
    commit = tree.commit({"a.txt": "a\n"})
    repo.squash("work")
    repo.git("worktree", "remove", str(tree))
    repo.git("branch", "-D", "work")
    board.task("done", "t")
    assert board.state() == "done"

    board.task("done", "t", "--commit", commit[:10])

    assert board.state() == "verified"


def test_naming_somebody_elses_commit_verifies_nothing(board, repo):
    old = repo.commit({"old.txt": "old\n"})
    repo.git("branch", "work")
    board.task("start", "t", "--branch", "work")
    board.task("start", "placeless")
    repo.commit({"theirs.txt": "theirs\n"})
    board.task("done", "t", "--commit", "main")
    board.task("done", "placeless", "--commit", old)

    assert (board.state("t"), board.state("placeless")) == ("done", "done")


def test_once_pushed_awaiting_merge_takes_over(board, repo):
    repo.add_remote()
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    board.task("done", "t")
    assert board.late(later=2 * HOUR) == {("unlanded_task", "t")}

    repo.git("push", "-q", "origin", "work")

    assert board.late() == set()
    assert board.late(later=DAY) == {("awaiting_merge", "work")}


def test_a_branch_that_only_the_remote_has_is_followed(board, repo):
    remote = repo.add_remote()
    board.settings["fetch"] = True
    board.task("start", "t", "--branch", "work")
    repo.git("clone", "-q", str(remote), str(repo.path.parent / "cloud"))
    cloud = Repo(repo.path.parent / "cloud", 0)
    cloud.branch("work")
    cloud.git("push", "-q", "origin", "work")
    board.task("done", "t")
    assert board.late(later=2 * HOUR) == set()
    assert board.late(later=DAY) == {("awaiting_merge", "work")}

    cloud.squash("work")
    cloud.git("push", "-q", "origin", "main", ":work")

    assert board.state() == "verified"


def test_a_push_to_a_bare_repository_is_followed_without_a_reflog(repo):
    board = Board(repo.add_remote())
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    repo.git("push", "-q", "origin", "work")
    board.task("done", "t")
    repo.git("push", "-q", "origin", "work:main", ":work")

    assert board.state() == "verified"


def test_a_file_must_be_written_during_the_task_and_not_be_empty(board, repo):
    file = repo.path.parent / "report.md"
    file.write_text("yesterday's\n")
    os.utime(file, (1, board.now() - 60))
    board.task("start", "t", "--expect-file", "../report.md")
    board.task("done", "t")
    assert board.state() == "done"
    assert "older than the task" in board.finding("unlanded_task").detail

    file.write_text("")
    assert board.state() == "done"
    file.write_text("findings\n")
    assert board.state() == "verified"
    file.unlink()
    assert board.state() == "verified"


def test_a_verified_task_stays_so_after_git_prunes_its_commits(board, repo):
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    board.task("done", "t")
    repo.squash("work")
    repo.git("branch", "-D", "work")
    assert board.state() == "verified"

    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")

    assert board.state() == "verified"
    assert board.state(later=8 * DAY) is None
    assert board.late() == set()


def test_an_id_that_is_used_again_must_earn_its_verification_again(board, repo):
    board.task("start", "t", "--branch", "work", "--max-attempts", "1")
    repo.branch("work")
    board.task("done", "t")
    repo.git("merge", "--ff-only", "work")
    assert board.state() == "verified"

    board.task("start", "t")
    assert (board.state(), board.late()) == ("running", set())
    board.task("done", "t")

    assert board.state() == "done"


def test_a_task_that_named_only_a_worktree_goes_on_with_its_branch(board, repo):
    tree = repo.worktree("work")
    board.event("task.started", task="t", worktree=str(tree))
    board.scan()
    tree.commit({"a.txt": "a\n"})
    repo.git("worktree", "remove", str(tree))
    board.event("task.done", task="t")
    assert board.late(later=2 * HOUR) == {("unlanded_task", "t")}

    repo.squash("work")

    assert board.state() == "verified"


def test_the_branch_named_at_done_beats_the_worktree_it_began_in(board, repo):
    tree = repo.worktree("first")
    board.task("start", "t", at=tree)
    tree.commit({"part.txt": "part\n"})
    repo.squash("first")
    repo.branch("second")
    board.task("done", "t", "--branch", "second")
    assert board.state() == "done"

    repo.squash("second")

    assert board.state() == "verified"


def test_a_task_verified_long_ago_is_set_aside_until_its_id_is_used_again(board, repo):
    board.task("start", "t", "--branch", "work", "--max-attempts", "1")
    repo.branch("work")
    board.task("done", "t")
    repo.squash("work")
    board.scan()
    board.scan(later=8 * DAY)
    assert (list(board.memory.tasks), list(board.memory.retired_tasks)) == ([], ["t"])
    board.scanner = RepoScanner(clock=board.now)
    assert (board.state(), board.memory.tasks) == (None, {})

    board.event("task.started", task="t")

    assert (board.state(), board.late()) == ("running", set())


def test_a_scan_of_many_tasks_leaves_the_garbage_collector_running(board, monkeypatch):
    monkeypatch.setattr("landwatch.tasks.source._MANY_TASKS", 0)
    board.task("start", "t")

    assert (board.state(), gc.isenabled()) == ("running", True)
