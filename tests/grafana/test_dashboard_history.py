"""The dashboard's queries on how work ends, run in a real Prometheus on a real exporter."""

from support.commands import landwatch
from support.dashboard import HISTORY_PANELS, Dashboard, queries_of, settles
from support.repos import HOUR
from support.stack import Stack


def assert_nothing_has_ended(board):
    assert board.latest("Pushed branches") == {"awaiting_merge": 1}
    assert set(board.latest("Outcomes").values()) == {0}
    assert set(board.latest("Missing work").values()) == {0}
    assert [board.latest("Time to land", index) for index in range(3)] == [{}, {}, {}]


def assert_the_endings_are_shown(board):
    outcomes = {name: count for name, count in board.latest("Outcomes").items() if count}
    assert outcomes == {"landed": 1, "lost": 1, "closed": 1}
    assert board.latest("Missing work")["lost_work"] == 1
    count, median, slow = (board.latest("Time to land", index) for index in range(3))
    assert count == {"unknown": 1}
    assert HOUR <= median["unknown"] <= slow["unknown"] <= 8 * HOUR


def test_the_first_ending_of_each_kind_is_counted(repo, tmp_path):
    repo.add_remote()
    for name in ("merged", "deleted", "dropped", "pushed"):
        repo.branch(name)
    repo.git("push", "-q", "-u", "origin", "pushed")

    with Stack(tmp_path) as stack:
        stack.start_prometheus()
        stack.serve(repo, "--limit=lost_work=1s")
        board = Dashboard(stack)
        settles(assert_nothing_has_ended, board)

        repo.age = 0
        repo.squash("merged")
        repo.git("push", "-q", "origin", "main")
        repo.git("branch", "-D", "deleted")
        assert landwatch("close", "dropped", "--reason=superseded", cwd=repo).returncode == 0
        settles(assert_the_endings_are_shown, board)

    assert board.seen == queries_of(HISTORY_PANELS)
