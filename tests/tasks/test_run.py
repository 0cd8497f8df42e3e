"""`landwatch run`, as a process."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from landwatch.ledger.reader import Ledger
from support.commands import eventually, landwatch, running
from support.repos import DAY


def run(repo, *args, stdin=""):
    return landwatch("run", "job", *args, cwd=repo, stdin=stdin)


def latest(board):
    ledger = Ledger(board.ledger_dir)
    ledger.refresh()
    return ledger.jobs["job"].latest


@contextmanager
def waiting_job(repo, first="true"):
    """A run that lasts until its input is closed."""
    script = f"{first}; echo ready; read line"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running("run", "job", "--", "sh", "-c", script, cwd=repo, **pipes) as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def test_input_output_and_the_exit_code_pass_through(board, repo):
    done = run(repo, "--", "sh", "-c", 'cat; echo "$0" >&2; exit 7', "--help", stdin="in\n")

    assert (done.stdout, done.stderr, done.returncode) == ("in\n", "--help\n", 7)
    assert board.late() == {("failed_job", "job")}
    assert board.finding("failed_job").detail == "failed: it exited with status 7"


@pytest.mark.parametrize(
    ("args", "status", "outcome"),
    [
        (["--gate", "test -f made", "--", "touch", "made"], 0, "success"),
        (["--gate", "exit 4", "--", "true"], 4, "failed"),
        (["--gate", "true", "--", "false"], 1, "failed"),
        (["--degraded-exit", "1", "--", "false"], 1, "degraded"),
        (["--degraded-exit", "1", "--gate", "exit 4", "--", "false"], 4, "failed"),
        (["--", "sh", "-c", "kill -9 $$"], 137, "crashed"),
        (["--degraded-exit", "127", "--", "no-such-program"], 127, "failed"),
    ],
)
def test_the_outcome_is_recorded(board, repo, args, status, outcome):
    assert run(repo, *args).returncode == status
    assert latest(board).outcome == outcome


def test_a_timeout_ends_the_job_and_all_that_it_started(board, repo):
    # The output is only complete once the sleep in the background, which shares it, has ended.
    done = run(repo, "--timeout", "300ms", "--", "sh", "-c", "sleep 600 & sleep 600")

    assert (done.returncode, done.stderr) == (124, "landwatch: job: sh timed out\n")
    assert latest(board).outcome == "failed"
    assert latest(board).ended_at - latest(board).started_at >= 0.25


def test_a_signal_reaches_the_job(board, repo):
    with waiting_job(repo, "trap 'exit 9' TERM") as process:
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 9

    assert latest(board).outcome == "failed"


def test_one_copy_runs_at_a_time_and_a_killed_wrapper_is_a_crash(board, repo):
    with waiting_job(repo) as process:
        assert (board.late(), board.report.declared.jobs[0].running) == (set(), True)
        process.kill()
        process.wait()
        assert board.late() == {("failed_job", "job")}
        assert board.finding("failed_job").detail.startswith("crashed")

        second = run(repo, "--", "echo", "ran")
        assert (second.returncode, second.stdout) == (os.EX_TEMPFAIL, "")
        assert "already running" in second.stderr

    eventually(lambda: run(repo, "--", "true").returncode == 0)
    assert board.late() == set()


def test_once_per_day_skips_only_after_a_success_on_that_day(board, repo, monkeypatch):
    hour = int(board.now() % DAY // 3600)
    monkeypatch.setenv("TZ", f"NOON{hour - 12:+}")  # far from midnight
    board.event("job.finished", ago=DAY, job="job", outcome="success")
    board.event("job.finished", job="job", outcome="failed")

    first, second = (run(repo, "--once-per", "day", "--", "echo", "ran") for _ in range(2))

    assert (first.stdout, second.stdout, second.returncode) == ("ran\n", "", 0)


def test_the_job_runs_even_if_the_config_and_the_ledger_are_broken(board, repo, monkeypatch):
    monkeypatch.setenv("LANDWATCH_CONFIG_FILE", str(repo.path / "missing.yml"))
    board.ledger_dir.parent.mkdir()
    board.ledger_dir.touch()

    done = run(repo, "--", "echo", "ran")

    assert (done.stdout, done.returncode) == ("ran\n", 3)
    assert "cannot write" in done.stderr
