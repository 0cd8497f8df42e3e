"""Top-level sessions, from what the real programs sent and from input made to order."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from landwatch.harnesses import transcripts
from landwatch.harnesses.processes import harness_process, has_died
from landwatch.harnesses.recording import record
from support.harnesses import PROMPT, hook_input, subagent_start, subagent_stop
from support.history import outcomes
from support.missing import clean_up, gone, recover, run
from support.repos import DAY, HOUR, Repo
from support.session_scenarios import SCENARIOS, check_outcome, load_fixture
from support.tasks import Board

SESSION = "3f2c9d7e"


@pytest.mark.parametrize(
    ("name", "lost"),
    [*((name, None) for name in SCENARIOS), ("claude-billing-error", "StopFailure")],
)
def test_what_the_real_programs_sent_is_recorded(name, lost, repo, user_home):
    payloads = [p for p in load_fixture(name, user_home, repo) if p["hook_event_name"] != lost]
    for payload in payloads:
        if is_new := not os.path.exists(payload["cwd"]):
            place = ["--detach"] if name.startswith("codex") else []
            repo.git("worktree", "add", *place, payload["cwd"], age=0)
        record(payload)
        if is_new:
            Repo(payload["cwd"], age=0).commit({"work.txt": payload["cwd"]})

    check_outcome(name, repo, payloads)


@pytest.fixture
def board(repo):
    repo.age = 0
    return Board(repo)


@pytest.fixture
def tree(board):
    return board.repo.worktree("night")


def send(tree, *events, **fields):
    for event in events:
        record(hook_input(event, tree, **fields))


def lock(tree, pid, start=None):
    start = start or Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()[19]
    tree.git("worktree", "lock", "--reason", f"claude session x (pid {pid} start {start})", tree)


def dead_pid():
    with subprocess.Popen(["true"]) as process:
        return process.pid


def checks(board, later=0):
    return {check for check, _ in board.late(later)}


def test_a_session_that_stops_leaves_its_work_to_the_git_checks_until_it_lands(board, tree):
    send(tree, "SessionStart", "UserPromptSubmit")
    tree.commit({"work.txt": "work"})
    assert checks(board, later=2 * HOUR) == {"silent_task"}

    send(tree, "Stop", "SessionEnd")
    assert (checks(board), board.state(SESSION)) == ({"unmerged_branch"}, "stopped")

    board.repo.squash("night")
    assert (checks(board), board.state(SESSION)) == (set(), "verified")


@pytest.mark.parametrize("ending", [[], ["SessionEnd"]])
def test_a_session_with_a_user_is_never_silent_or_cut_off(board, tree, monkeypatch, ending):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ATTENDED", "1")
    send(tree, "SessionStart")
    assert board.state(SESSION) is None

    send(tree, "UserPromptSubmit", *ending)

    assert checks(board, later=DAY) == {"empty_worktree"}


def test_an_error_is_named_without_its_message_and_the_next_prompt_ends_it(board, tree):
    send(tree, "UserPromptSubmit", "StopFailure", error=PROMPT)
    assert checks(board, later=HOUR) == {"blocked_task"}
    assert board.finding("blocked_task").detail.endswith("error: unknown; no output; in night")

    send(tree, "UserPromptSubmit")

    assert board.state(SESSION) == "running"


@pytest.mark.parametrize("death", ["StopFailure", "killed"])
def test_another_session_in_its_worktree_deals_with_a_dead_one(board, tree, death):
    lock(tree, dead_pid(), 1)
    send(tree, "SessionStart", death)
    assert checks(board, later=HOUR) == {"blocked_task"}

    send(tree, "SessionStart", "Stop", session_id="second")

    assert checks(board) == set()


@pytest.mark.parametrize("holder", ["running", "gone", "another", "out of sight"])
def test_a_lock_tells_whether_its_session_was_killed(board, tree, holder, monkeypatch):
    send(tree, "SessionStart")
    pid = os.getpid() if holder in ("running", "another") else dead_pid()
    lock(tree, pid, None if holder == "running" else 1)
    tree.commit({"work.txt": "work"})
    if holder == "out of sight":
        monkeypatch.setenv("LANDWATCH_CONTAINER", "1")
    is_dead = holder in ("gone", "another")
    assert board.state(SESSION) == ("failed" if is_dead else "running")

    board.repo.git("merge", "night")

    assert [usage.reclaimable for usage in board.scan().worktrees] == [is_dead]


def test_a_process_is_judged_only_where_it_can_be_seen(monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getppid()))
    host, boot, namespace, pid, start = harness_process().split()
    stale_lock = f"claude session x (pid {dead_pid()} start 1)"

    assert not has_died(f"{host} {boot} {namespace} {pid} {start}", stale_lock)
    assert has_died(f"{host} {boot} {namespace} {dead_pid()} 1", None)
    assert has_died(f"{host} earlier-boot {namespace} {pid} {start}", None)
    assert not has_died(f"elsewhere other-boot {namespace} {dead_pid()} 1", stale_lock)
    assert not has_died(f"{host} {boot} pid:[1] {dead_pid()} 1", stale_lock)


def test_a_session_takes_nothing_from_the_task_that_it_works_on(board, tree):
    board.task("start", "t", at=tree)
    send(tree, "SessionStart")
    tree.commit({"work.txt": "work"})
    assert board.late(later=2 * HOUR) == {("silent_task", "t")}

    board.repo.squash("night")

    assert board.state("t") == "verified"


def test_a_session_is_not_silent_while_its_subagent_answers_for_it(board, tree):
    send(tree, "SessionStart")
    record(subagent_start(tree, agent_type="Explore"))
    assert board.late(later=2 * HOUR) == {("silent_task", "a1b2c3")}

    record(subagent_stop(tree, agent_type="Explore"))

    assert board.late() == {("silent_task", SESSION)}


def test_a_session_that_only_looks_into_a_worktree_is_no_task(board, tree, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(board.repo))
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    send(tree, "UserPromptSubmit")
    assert board.state(SESSION) is None

    lock(tree, os.getpid())
    send(tree, "UserPromptSubmit")

    assert board.state(SESSION) == "running"


def test_a_session_is_held_to_the_budget_of_cost(board, tree, tmp_path):
    transcript = tmp_path / "session.jsonl"
    transcript.write_text('{"type": "cost-state", "totalCostUSD": 12.5}\n')
    send(tree, "SessionStart")
    board.event("task.updated", task=SESSION, max_cost=10)
    tree.commit({"work.txt": "work"})

    send(tree, "Stop", "SessionEnd", transcript_path=str(transcript))

    assert "runaway_task" in checks(board, later=HOUR)


@pytest.mark.parametrize("padding", [0, 600_000], ids=["short", "long"])
def test_tokens_count_each_reply_once_whatever_else_a_transcript_holds(tmp_path, padding):
    def reply(name, output, kind="assistant"):
        usage = {"input_tokens": 100, "cache_read_input_tokens": None, "output_tokens": output}
        return json.dumps(
            {"type": kind, "message": {"id": name, "usage": usage, "x": "x" * padding}}
        )

    lines = [reply(name, output) for name in "abcd" for output in (1, 10)]
    lines += [reply("e", 5, "user"), '["usage"]', '{"message": "usage"}', reply("f", 5)[:-1]]
    (tmp_path / "agent.jsonl").write_text("\r\n".join(lines))
    os.mkfifo(tmp_path / "pipe")

    totals = [
        transcripts.tokens_so_far(str(tmp_path / name), is_codex=False)
        for name in ("agent.jsonl", "pipe", "missing")
    ]

    assert totals == [440, None, None]


@pytest.mark.parametrize("keep", [None, "tag kept night", "branch kept night"])
def test_commits_that_are_deleted_before_any_scan_are_lost_unless_kept(board, tree, keep):
    send(tree, "SessionStart", "UserPromptSubmit")
    commit = tree.commit({"work.txt": "work"})
    send(tree, "Stop")
    run(board.repo, *filter(None, [keep]))
    clean_up(board.repo, tree)
    for _ in range(2):
        found = gone(board.repo)
        assert list(found) == ([] if keep else ["lost_work:night"])
    if found:
        assert outcomes(board.repo) == [("night", "lost")]
        recover(found["lost_work:night"])
        assert (board.repo.tip(f"recovered/{commit[:12]}"), gone(board.repo)) == (commit, {})
