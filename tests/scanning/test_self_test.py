"""The self-test notices a scanner that runs but has gone blind."""

import pytest

from landwatch.checks import evaluate
from landwatch.checks.lost_work import check_lost_work
from landwatch.git.landing.search import ProofSearch
from landwatch.model.catalog import CHECKS
from landwatch.selftest.run import run_self_test
from support.commands import eventually
from support.scanning import git_wrapper, monitoring


def failing(result):
    assert result.passed.keys() == CHECKS.keys()
    return sorted(check for check, passed in result.passed.items() if not passed)


def test_it_runs_at_start_passes_and_cleans_up_whatever_the_users_git_config(repo):
    for key, value in (
        ("commit.gpgSign", "true"),
        ("init.defaultBranch", "x"),
        ("core.autocrlf", "true"),
    ):
        repo.git("config", "--global", key, value)
    with monitoring(repo, interval="1h") as monitor:
        result = eventually(lambda: monitor.report().self_test)
        assert (failing(result), result.error) == ([], None)
        assert not (monitor.config.state_dir / "self-test").exists()


def test_a_broken_check_trips_it(tmp_path, monkeypatch):
    monkeypatch.setattr(
        evaluate, "GIT_CHECKS", [c for c in evaluate.GIT_CHECKS if c is not check_lost_work]
    )
    assert failing(run_self_test(tmp_path)) == ["lost_work"]


def test_a_proof_that_no_longer_recognises_squashes_trips_it(tmp_path, monkeypatch):
    monkeypatch.setattr(
        ProofSearch, "find", lambda self, claims: {c: self.miss([]) for c in claims}
    )
    assert "unmerged_branch" in failing(run_self_test(tmp_path))


@pytest.mark.parametrize(
    ("script", "blind"),
    [('case "$*" in *" status "*) exit 0;; esac', "dirty_worktree"), ("exit 1", "old_stash")],
)
def test_a_git_that_has_gone_quiet_or_fails_trips_it(tmp_path, monkeypatch, script, blind):
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, script))
    assert blind in failing(run_self_test(tmp_path))
