"""The clocks of the checks on tasks."""

import pytest

from landwatch.config.settings import Budgets
from support.repos import DAY, HOUR

MINUTE = 60
RUNAWAY = ("runaway_task", "t")


def test_unlanded_counts_from_the_first_done_and_stands_in_for_its_branch(board, repo):
    board.event("task.started", ago=3 * HOUR, task="t", branch="work")
    repo.branch("work", age=2 * HOUR)
    board.event("task.done", ago=90 * MINUTE, task="t")
    board.task("done", "t")

    assert board.late() == {("unlanded_task", "t")}
    assert board.finding("unlanded_task").age(board.now()) == pytest.approx(90 * MINUTE, abs=90)


def test_done_with_only_uncommitted_edits_says_so(board, repo):
    tree = repo.worktree("work")
    board.task("start", "t", at=tree)
    tree.write({"draft.txt": "draft\n"})
    board.task("done", "t")

    assert board.late(later=2 * HOUR) == {("unlanded_task", "t")}
    assert "1 uncommitted file" in board.finding("unlanded_task").detail


def test_neither_a_heartbeat_nor_a_repeated_start_quiets_a_silent_task(board):
    board.event("task.started", ago=2 * HOUR, task="t")
    board.task("progress", "t", "--note", "still here")
    board.task("start", "t")

    assert board.late() == {("silent_task", "t")}


def test_an_edit_or_a_commit_is_output_but_catching_up_with_trunk_is_not(board, repo):
    tree = repo.worktree("work")
    board.event("task.started", ago=5 * HOUR, task="t", worktree=str(tree))
    tree.commit({"a.txt": "a\n"}, age=2 * HOUR)
    assert board.late() == {("silent_task", "t")}
    repo.commit({"theirs.txt": "theirs\n"})
    tree.git("rebase", "main")
    assert board.late() == {("silent_task", "t")}

    tree.write({"b.txt": "b\n"})
    assert board.late() == set()
    tree.commit()
    assert board.late(later=50 * MINUTE) == set()
    assert board.late(later=20 * MINUTE) == {("silent_task", "t")}


def test_a_start_dated_in_the_future_counts_from_when_it_was_first_seen(board):
    board.event("task.started", ago=-400 * DAY, task="t")

    assert board.late() == set()
    assert board.late(later=2 * HOUR) == {("silent_task", "t")}


def test_a_dead_agents_task_resolves_when_somebody_lands_its_work(board, repo):
    tree = repo.worktree("work")
    board.task("start", "t", at=tree)
    tree.write({"draft.txt": "draft\n"})
    assert board.late(later=2 * HOUR) == {("silent_task", "t")}
    tree.commit()
    repo.squash("work")
    assert board.state() == "verified"

    tree.write({"more.txt": "it was alive after all\n"})

    assert board.state() == "running"


@pytest.mark.parametrize("verb", ["blocked", "failed"])
def test_blocked_and_failed_are_late_after_half_an_hour(board, verb):
    board.task("start", "t")
    board.task(verb, "t", "--note", "needs a key")
    assert board.late(later=29 * MINUTE) == set()
    board.event(f"task.{verb}", task="t")
    assert board.late(later=2 * MINUTE) == {("blocked_task", "t")}
    assert board.finding("blocked_task").detail == f"{verb}: needs a key"

    board.event("task.started", task="t")

    assert board.late() == set()


def test_what_landed_before_a_question_does_not_answer_it(board, repo):
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    repo.git("merge", "--ff-only", "work")
    board.task("blocked", "t")

    assert board.late(later=HOUR) == {("blocked_task", "t")}


def test_a_heartbeat_does_not_take_back_done_or_failed(board):
    for verb in ("done", "failed"):
        board.task(verb, verb)
        board.task("progress", verb)
        assert board.state(verb) == verb


def test_a_paused_task_and_its_branch_are_quiet(board, repo):
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    board.event("task.paused", task="t")

    assert board.late(later=5 * HOUR) == set()


def test_a_read_only_agent_that_finishes_is_fine(board):
    board.event("task.started", task="t", change_optional=True)
    board.event("task.done", task="t")

    assert (board.late(later=2 * HOUR), board.state()) == (set(), "no_change")


def test_a_closed_task_stays_closed_until_there_is_new_work(board, repo):
    tree = repo.worktree("work")
    board.task("start", "t", at=tree)
    tree.commit({"a.txt": "a\n"})
    board.task("done", "t")
    board.scan(later=2 * HOUR)
    board.close("unlanded_task")
    assert board.state() == "closed"

    tree.commit({"b.txt": "b\n"})

    assert ("unlanded_task", "t") in board.late()


def test_a_deadline_is_passed_at_its_moment(board):
    board.task("start", "t", "--deadline", "10m")
    assert board.late(later=9 * MINUTE) == set()

    assert board.late(later=6 * MINUTE) == {RUNAWAY}
    assert board.finding("runaway_task").age(board.now()) == pytest.approx(5 * MINUTE, abs=59)


@pytest.mark.parametrize("usage", ["tokens", "cost"])
def test_usage_adds_up_over_attempts_but_not_over_repeats(board, usage):
    board.task("start", "t", f"--max-{usage}", "100")
    for verb in ("progress", "progress", "failed"):
        board.task(verb, "t", f"--{usage}", "60")
    board.task("start", "t")
    board.task("progress", "t", f"--{usage}", "40")
    assert board.late() == set()

    board.task("progress", "t", f"--{usage}", "41")
    assert board.late() == {RUNAWAY}
    board.task("start", "t", f"--max-{usage}", "200")
    assert board.late() == set()


def test_the_configs_budgets_hold_unless_the_task_has_its_own(board):
    board.settings["budgets"] = Budgets(attempts=1)
    for name, own in (("t", ()), ("allowed", ("--max-attempts", "2"))):
        board.task("start", name, *own)
        board.task("failed", name)
        board.task("start", name)

    assert board.late() == {RUNAWAY}


@pytest.mark.parametrize("committed", [False, True])
def test_too_many_changed_files_are_a_runaway(board, repo, committed):
    tree = repo.worktree("work")
    board.task("start", "t", "--max-files", "2", at=tree)
    change = tree.commit if committed else tree.write
    change({"a": "a", "b": "b"})
    assert board.late() == set()

    change({"c": "c"})

    assert board.late() == {RUNAWAY}


@pytest.mark.parametrize(("signatures", "late"), [("aaa", True), ("aaba", False), ("baaa", True)])
def test_the_same_failure_three_times_running_is_a_runaway(board, signatures, late):
    for signature in signatures:
        board.task("start", "t")
        board.task("failed", "t", "--signature", signature)
        board.task("failed", "t", "--signature", signature)
    assert (RUNAWAY in board.late()) == late

    board.task("start", "t")

    assert (RUNAWAY in board.late()) == late


def test_with_require_task_work_that_no_task_accounts_for_is_reported(board, repo):
    claimed, stray, _idle = map(repo.worktree, ("claimed", "stray", "idle"))
    board.task("start", "t", "--branch", "claimed")
    for tree in (claimed, stray, repo):
        tree.write({"draft.txt": "draft\n"})
    assert "unclaimed_work" not in dict(board.late(later=2 * HOUR))

    board.settings["require_task"] = True
    board.scan()

    assert board.finding("unclaimed_work").subject == str(stray)
    assert ("unclaimed_work", str(stray)) in board.late()


def test_a_closed_task_does_not_page_when_its_deadline_comes_unless_it_works_on(board, repo):
    tree = repo.worktree("work")
    board.task("start", "t", "--deadline", "3h", at=tree)
    board.scan(later=2 * HOUR)
    board.close("silent_task")
    assert RUNAWAY not in board.late(later=2 * HOUR)

    tree.write({"draft.txt": "draft\n"})
    tree.idle(-4 * HOUR)

    assert RUNAWAY in board.late()
