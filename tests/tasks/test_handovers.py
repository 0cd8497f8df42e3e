"""Tasks that are tried again elsewhere, resumed, given up on, or whose place goes to another."""

import pytest

from landwatch.ledger.closures import record_closure
from support.repos import DAY, HOUR


@pytest.mark.parametrize("named", ["--branch", "--worktree", "by running there"])
@pytest.mark.parametrize("ending", ["failed", "done"])
def test_a_new_attempt_elsewhere_leaves_the_old_place_behind(board, repo, ending, named):
    first, second = repo.worktree("first"), repo.worktree("second")
    board.task("start", "t", at=first)
    first.commit({"wrong.txt": "wrong\n"})
    board.task(ending, "t")

    args = {"--branch": (named, "second"), "--worktree": (named, second)}.get(named, ())
    board.task("start", "t", *args, at=repo if args else second)
    right = second.commit({"right.txt": "right\n"})
    board.scan()
    assert board.finding("silent_task").branch == "second"
    board.task("done", "t")
    repo.squash("second")

    assert [(each.state, each.commit) for each in board.scan().declared.tasks] == [
        ("verified", right)
    ]


def test_an_id_that_once_delivered_a_file_may_deliver_commits(board, repo):
    board.task("start", "t", "--expect-file", repo.path.parent / "report.md")
    board.task("done", "t")
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    (repo.path.parent / "report.md").write_text("somebody else's\n")
    board.task("done", "t")
    assert board.state() == "done"

    repo.squash("work")

    assert board.state() == "verified"


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("reuse", ["detached", "another branch", "the same branch"])
def test_a_dead_agent_is_not_verified_by_the_next_task_in_its_place(board, repo, reuse, watched):
    slot = repo.worktree("slot", *(["--detach"] if reuse == "detached" else []))
    place = {"branch": "slot"} if reuse == "the same branch" else {"worktree": str(slot)}
    board.event("task.started", ago=2 * HOUR, task="dead", **place)
    if reuse == "another branch":
        slot.start("next")
    board.task("start", "next", at=slot)
    tip = slot.commit({"next.txt": "next\n"})
    if watched:
        is_late = ("silent_task", "dead") in board.late()
        assert is_late == (reuse != "the same branch")
    board.task("done", "next")
    repo.squash(tip)

    assert board.state("next") == "verified"
    assert ("silent_task", "dead") in board.late(2 * HOUR)


def test_a_dead_agents_commit_that_the_next_task_lands_verifies_both(board, repo):
    repo.git("branch", "work", age=3 * HOUR)
    tree = repo.worktree("work", "--checkout")
    board.event("task.started", ago=2 * HOUR, task="dead", branch="work")
    tree.commit({"half.txt": "half\n"}, age=HOUR)
    board.task("start", "next", "--branch", "work")
    tree.commit({"rest.txt": "rest\n"})
    board.task("done", "next")
    repo.squash("work")

    assert (board.state("dead"), board.state("next")) == ("verified", "verified")


@pytest.mark.parametrize("again", ["task.started", "task.resumed"])
def test_what_had_landed_before_it_went_back_to_work_does_not_finish_it(board, repo, again):
    board.event("task.started", ago=3 * HOUR, task="t", branch="work")
    repo.age = 2 * HOUR
    repo.branch("work")
    repo.git("merge", "--ff-only", "work")
    board.event("task.failed", ago=HOUR, task="t")
    board.event(again, task="t")

    assert board.late(2 * HOUR) == {("silent_task", "t")}


def test_landing_a_part_does_not_excuse_spending_past_its_budget(board, repo):
    board.task("start", "t", "--branch", "work", "--max-tokens", 100)
    repo.branch("work")
    repo.squash("work")
    assert board.state() == "verified"

    board.ahead += 60
    board.event("task.progress", task="t", tokens=5000)

    assert board.late() == {("runaway_task", "t")}


def test_a_runaway_resolves_when_its_work_lands_though_the_dispatcher_beats_on(board, repo):
    board.task("start", "t", "--branch", "work", "--max-tokens", 100, "--tokens", 5000)
    repo.branch("work")
    assert board.late() == {("runaway_task", "t")}
    repo.squash("work")

    for _ in range(2):
        board.ahead += 60
        board.event("task.progress", task="t", tokens=5000)
        assert board.state() == "verified"


def test_a_fix_after_review_has_an_hour_to_be_pushed(board, repo):
    repo.add_remote()
    tree = repo.worktree("work")
    board.task("start", "t", at=tree)
    tree.commit({"a.txt": "a\n"})
    tree.git("push", "-q", "origin", "work")
    board.task("done", "t")
    board.scan(5 * HOUR)

    tree.commit({"a.txt": "reviewed\n"}, age=-5 * HOUR)

    assert board.late() == set()
    assert board.late(1.1 * HOUR) == {("unlanded_task", "t")}


def test_closing_a_rejected_pull_request_closes_its_task_for_good(board, repo):
    repo.add_remote()
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    repo.git("push", "-q", "origin", "work")
    board.task("done", "t")
    board.scan(2 * DAY)
    board.close("awaiting_merge")
    assert board.state() == "closed"

    repo.git("push", "-q", "origin", ":work")
    repo.git("branch", "-D", "work")

    assert board.late() == set()


def test_a_closed_change_is_reported_again_if_a_later_task_promises_it(board, repo):
    repo.branch("work")
    board.scan()
    board.close("unmerged_branch")
    board.task("start", "t", "--branch", "work")
    board.task("done", "t")

    assert board.late(2 * HOUR) == {("unlanded_task", "t")}


def test_a_snoozed_task_is_still_open(board):
    board.task("blocked", "t")
    board.scan()
    record_closure(
        board.ledger_dir,
        check="blocked_task",
        subject="t",
        fingerprint=board.finding("blocked_task").fingerprint,
        reason="after lunch",
        by="test",
        until=board.now() + 2 * HOUR,
    )

    assert (board.late(HOUR), board.state()) == (set(), "blocked")
