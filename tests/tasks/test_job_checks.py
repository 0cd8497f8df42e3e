import pytest

from landwatch.config.settings import Job
from support.repos import DAY, HOUR

OVERDUE, FAILED = ("overdue_job", "digest"), ("failed_job", "digest")


def configure(board, *lands):
    board.settings["jobs"] = {"digest": Job(every=DAY, grace=2 * HOUR, lands=lands)}


def finish(board, outcome):
    board.event("job.finished", job="digest", outcome=outcome)


def test_a_job_that_never_starts_is_overdue_from_when_it_was_configured(board):
    configure(board)
    assert board.late() == set()
    assert board.late(later=25 * HOUR) == set()
    assert board.late(later=2 * HOUR) == {OVERDUE}

    finish(board, "failed")
    assert board.late() == {OVERDUE, FAILED}
    finish(board, "success")
    assert board.late() == set()
    assert board.late(later=27 * HOUR) == {OVERDUE}


def test_only_a_third_degraded_run_in_a_row_has_failed(board):
    for outcome in ("degraded", "degraded", "success", "degraded", "degraded"):
        finish(board, outcome)
    assert board.late() == set()

    finish(board, "degraded")

    assert board.late() == {FAILED}


def test_a_closed_failure_is_reopened_by_the_next(board):
    finish(board, "failed")
    board.scan()
    board.close("failed_job")
    assert board.late() == set()

    finish(board, "failed")

    assert board.late() == {FAILED}


def test_a_run_on_another_machine_has_crashed_only_once_the_next_one_starts(board):
    board.event("job.started", job="digest", host="elsewhere", boot="another")
    assert board.late() == set()

    board.event("job.started", job="digest", host="elsewhere", boot="another")

    assert board.late() == {FAILED}


@pytest.mark.parametrize("glob", ["posts/*", "posts", "**/*.md"])
def test_with_lands_only_a_commit_to_those_paths_is_a_success(board, repo, glob):
    configure(board, glob)
    repo.commit({"posts/2026/old.md": "old\n"}, age=2 * DAY)
    repo.commit({"other.txt": "other\n"})
    repo.branch("draft", {"posts/2026/new.md": "new\n"}, age=2 * DAY)
    finish(board, "success")
    assert OVERDUE in board.late()

    repo.git("merge", "--no-ff", "draft")

    assert board.late() == set()


def test_with_a_remote_it_is_the_remotes_trunk_that_must_get_the_commit(board, repo):
    configure(board, "posts/*")
    repo.commit({"posts/old.md": "old\n"}, age=2 * DAY)
    repo.add_remote()
    repo.commit({"posts/new.md": "new\n"})
    assert board.late() == {OVERDUE}

    repo.git("push", "-q")

    assert board.late() == set()


def test_a_commit_dated_in_the_future_is_not_a_success_for_ever(board, repo):
    configure(board, "posts/*")
    repo.commit({"posts/new.md": "new\n"}, age=-400 * DAY)

    assert board.late() == set()
    assert board.late(later=27 * HOUR) == {OVERDUE}
