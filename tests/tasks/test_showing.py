"""`task list`, the metrics, the self-test and refusals."""

import json

import pytest
from click.testing import CliRunner
from prometheus_client import generate_latest

from landwatch.cli.main import landwatch
from landwatch.metrics.tasks import GAUGES, TaskCollector
from landwatch.model.errors import UsageError
from landwatch.model.report import Report
from landwatch.selftest.run import run_self_test
from landwatch.selftest.scratch import Scratch
from support.repos import DAY


def test_the_list_shows_each_task_and_job(board, repo):
    board.task("start", "landed", "--branch", "work")
    repo.branch("work")
    board.task("done", "landed", "--tokens", "5")
    repo.squash("work")
    board.event("task.blocked", ago=DAY, task="stuck", note="why?\x1b[2J")
    board.event("job.finished", job="digest", outcome="success", duration_seconds=4)

    document, text = json.loads(board.task("list", "--json").stdout), board.task("list").stdout

    shown = [
        (each["id"], each["state"], each["late"], each["tokens"]) for each in document["tasks"]
    ]
    assert shown == [("stuck", "blocked", ["blocked_task"], None), ("landed", "verified", [], 5)]
    assert document["jobs"][0]["latest_run"]["duration_seconds"] == 4
    assert text.splitlines()[1].split() == [
        *("stuck", "blocked", "1d", "blocked_task", "blocked:", r"why?\x1b[2J")
    ]
    assert "digest" in text


def test_the_metrics_count_what_was_verified_and_at_what_price(board, repo):
    board.task("start", "second-try", "--branch", "second-try")
    board.task("failed", "second-try", "--tokens", "200", "--cost", "2")
    for name in ("first-try", "second-try"):
        board.task("start", name, "--branch", name)
        repo.branch(name)
        board.task("done", name, "--tokens", "100", "--cost", "0.5")
    board.task("start", "busy", "--tokens", "9999")
    board.event("job.finished", job="digest", outcome="degraded", duration_seconds=4)
    board.scan()
    repo.git("merge", "first-try", "second-try")
    board.scan(later=600)

    report = Report(repos=(board.scan(later=600),), interval=60, git_version="")
    collector = TaskCollector(lambda: report)
    samples = [sample for family in collector.collect() for sample in family.samples]
    value = {(s.name[10:], *list(s.labels.values())[1:]): s.value for s in samples}

    assert {key[0] for key in value} == set(GAUGES)
    assert [value["tasks", state] for state in ("verified", "running", "done")] == [2, 1, 0]
    assert value["task_done_to_landed_seconds", "median"] == pytest.approx(600, abs=100)
    assert value["task_first_attempt_success_ratio",] == 0.5
    assert value["task_tokens_per_verified",] == 200
    assert value["task_cost_per_verified",] == 1.5
    assert value["job_last_run_outcome", "digest", "degraded"] == 1
    assert value["job_last_run_duration_seconds", "digest"] == 4
    assert b'landwatch_job_running{job_name="digest"' in generate_latest(collector)


def test_the_self_test_finds_a_fault_for_each_check_on_tasks_and_jobs(tmp_path, monkeypatch):
    create = Scratch.__init__

    def slowly(scratch, *args):
        create(scratch, *args)
        scratch.now -= 5  # as on a busy machine

    monkeypatch.setattr(Scratch, "__init__", slowly)

    result = run_self_test(tmp_path / "state")

    ours = {
        c: ok for c, ok in result.passed.items() if c.endswith(("_task", "_job", "claimed_work"))
    }
    assert (result.error, len(ours), all(ours.values())) == (None, 7, True)


@pytest.mark.parametrize(
    "words",
    [
        ["start", ""],
        ["start", "x" * 201],
        ["start", "a\nb"],
        ["start", "t", "--branch", "no spaces"],
        ["start", "t", "--branch", "b", "--expect-file", "f"],
        ["start", "t", "--deadline", "soon"],
        ["start", "t", "--deadline", "0"],
        ["start", "t", "--branch", "HEAD"],
        ["start", "t", "--worktree", ""],
        ["start", "t", "--expect-file", ""],
        ["start", "t", "--expect-file", "."],
        ["done", "t", "--branch", ""],
        ["done", "t", "--commit", ""],
        ["progress", "t", "--cost", "nan"],
        ["progress", "t", "--tokens", "-1"],
        ["done", "t", "--commit", "nothing"],
    ],
)
def test_bad_input_is_refused_and_nothing_is_recorded(board, repo, words):
    done = CliRunner().invoke(landwatch, ["task", *words, "-C", str(repo)])

    assert done.exit_code == 2 or isinstance(done.exception, UsageError)
    assert not board.ledger_dir.exists()


def test_odd_names_in_the_ledger_cannot_fail_a_scan(board):
    odd = ["../../HEAD", "a\0b", "--all", "x" * 5000, "\\xff", "a b\nc", "/"]
    for number, name in enumerate(odd):
        for field in ("branch", "worktree", "expect_file"):
            board.event("task.done", task=f"{field}{number}", **{field: name})
    board.event("task.done", task="pruned", commit="1" * 40, base="2" * 40, trunk=["3" * 40])
    board.event("task.done", task="other-hash", commit="1" * 64)

    assert len(board.late(later=DAY)) == 3 * len(odd) + 2
