"""The dashboard's queries on pull requests, with a real exporter that reads a stand-in GitHub."""

import pytest

from forges.servers.github import GitHubStandIn
from forges.servers.team import Team
from support.dashboard import FORGE_PANELS, Dashboard, queries_of, settles
from support.stack import Stack


def assert_pull_requests_are_shown(board):
    assert board.latest("Pushed branches") == {"blocked_pull_request": 1, "ready_to_merge": 1}
    assert board.latest("Whose move it is") == {"author": 1, "maintainer": 1}
    assert board.latest("Why it is late").keys() == {"red", "approved"}
    success, since, requests, quota = (board.latest("Forges", i)["app"] for i in range(4))
    assert (success, since) == (1, pytest.approx(0, abs=120))
    assert min(requests, quota) > 0


def assert_nothing_is_called_clear(board):
    assert board.latest("Forges") == {"app": 0}
    assert board.stat("Late work") is None


def assert_all_is_clear(board):
    assert board.stat("Late work") == 0


@pytest.mark.slow
def test_it_shows_whose_move_it_is_and_never_calls_an_unread_forge_clear(repo, tmp_path):
    with GitHubStandIn.running(repo) as forge, Stack(tmp_path) as stack:
        stack.start_prometheus()
        forge.quota = 5000
        team = Team(repo, forge)
        limits = "limits: {blocked_pull_request: 1s, ready_to_merge: 1s}"
        team.configure(f"repos: [{{path: {repo}, name: app}}]\n{limits}")
        for name in ("red", "approved"):
            repo.branch(name)
        team.push("main", "red", "approved")
        red, approved = forge.open("red"), forge.open("approved")
        forge.check(red, "lint", "failed")
        forge.review(approved, approve=True)
        stack.serve("--config.file", team.config)
        board = Dashboard(stack)
        settles(assert_pull_requests_are_shown, board)

        forge.close(red)
        forge.close(approved)
        settles(assert_all_is_clear, board)
        forge.interfere = lambda _request: (500, {}, {})
        settles(assert_nothing_is_called_clear, board)

    assert board.seen >= queries_of(FORGE_PANELS)
