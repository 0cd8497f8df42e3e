import json
import os
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from landwatch.config.folders import default_state_dir
from landwatch.harnesses.error_log import MAX_LOG_BYTES, log_error, log_file, recent_errors
from landwatch.harnesses.recording import record
from landwatch.ledger.reader import Ledger
from landwatch.model.errors import LandwatchError
from support.commands import LANDWATCH
from support.harnesses import (
    PROMPT,
    agent_returned,
    claude_worktree,
    hook_input,
    run_hook,
    subagent_start,
    subagent_stop,
)
from support.repos import Repo


def ledger_of(repo):
    ledger = Ledger(repo.path / ".git" / "landwatch" / "ledger")
    ledger.refresh()
    assert ledger.skipped_lines == 0
    return ledger


def task_of(repo):
    (task,) = ledger_of(repo).tasks.values()
    return task


def test_a_subagent_is_recorded_silently_and_without_its_prompt(repo):
    worktree = claude_worktree(repo)
    returned = agent_returned(repo, worktreePath=str(worktree), totalTokens=1234)

    for payload in (subagent_start(repo), subagent_stop(repo), returned):
        done = run_hook(payload)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    task = task_of(repo)
    assert (task.id, task.claim, task.attempts[-1].tokens) == ("a1b2c3", "done", 1234)
    assert (task.worktree, task.branch) == (str(worktree), "worktree-agent-a1b2c3")
    assert all(PROMPT not in file.read_text() for file in ledger_of(repo).directory.iterdir())
    assert recent_errors(default_state_dir()) == []


def test_recording_loads_no_heavy_library_and_starts_no_process(repo):
    claude_worktree(repo)
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "landwatch", "hook"],
        input=json.dumps(subagent_start(repo)),
        capture_output=True,
        text=True,
    )

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "landwatch.ledger.append" in loaded
    assert not loaded & {"click", "msgspec", "yaml", "subprocess", "logging", "sqlite3"}
    assert task_of(repo).branch == "worktree-agent-a1b2c3"


@pytest.mark.parametrize(
    ("arguments", "given_input", "logged"),
    [
        ([], b"", "not a JSON object"),
        ([], b"\xff\x00" + PROMPT.encode(), "not a JSON object"),
        (["--guard"], b"[" * 100_000, "not a JSON object"),
        ([], 33 << 20, "over 32 MiB"),
        ([], b'{"hook_event_name": "SubagentStop", "agent_id": 7}', "SubagentStop: its agent_id"),
        (["--nonsense", PROMPT], b"{}", "unknown arguments"),
    ],
    ids=["empty", "binary", "nested", "huge", "no id", "arguments"],
)
def test_bad_input_is_logged_and_never_reaches_the_agent(arguments, given_input, logged):
    if isinstance(given_input, int):
        given_input = b" " * given_input

    done = subprocess.run([*LANDWATCH, "hook", *arguments], input=given_input, capture_output=True)

    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    (error,) = recent_errors(default_state_dir())
    assert logged in error
    assert PROMPT not in error


def test_an_unwritable_ledger_is_logged_and_an_unwritable_log_is_survived(repo):
    (repo.path / ".git" / "landwatch").write_text("in the way")
    nowhere = {"LANDWATCH_STATE_DIR": str(repo.path / "file.txt" / "state")}

    for done in (run_hook(subagent_start(repo)), run_hook(subagent_start(repo), env=nowhere)):
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

    (error,) = recent_errors(default_state_dir())
    assert "SubagentStart: cannot write to" in error


def test_a_mistyped_install_at_a_terminal_is_refused():
    ours, theirs = os.openpty()
    done = subprocess.run([*LANDWATCH, "hook", "instal"], stdin=theirs, capture_output=True)
    os.close(ours)
    os.close(theirs)

    assert (done.returncode, b"No such command" in done.stderr) == (2, True)


def test_closed_standard_streams_are_survived():
    assert (
        subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "sh", *LANDWATCH, "hook"]).returncode == 0
    )


def test_the_error_log_stays_small_and_forgets_old_errors(tmp_path):
    log_file(tmp_path).write_text("2001-01-01T00:00:00Z long ago\n" * 9000)

    log_error(tmp_path, "two\nlines")

    assert log_file(tmp_path).stat().st_size < MAX_LOG_BYTES
    assert [error.partition(" ")[2] for error in recent_errors(tmp_path)] == ["two\\nlines"]


def test_a_worktree_is_found_by_its_lock_and_its_branch_is_read_again_at_the_end(repo):
    worktree = repo.worktree("elsewhere")
    repo.git("worktree", "lock", "--reason", "claude agent agent-a1b2c3 (pid 7)", str(worktree))
    repo.git("pack-refs", "--all")
    record(subagent_start(repo))
    assert (task_of(repo).branch, task_of(repo).origin.base) == ("elsewhere", repo.tip())

    worktree.start("fix/login")
    tip = worktree.commit({"login.py": "fixed\n"})
    record(subagent_stop(repo))

    assert (task_of(repo).branch, task_of(repo).commit) == ("fix/login", tip)


def test_a_background_agent_is_tied_to_a_worktree_made_after_its_start(repo):
    record(subagent_start(repo))
    assert task_of(repo).worktree is None

    worktree = claude_worktree(repo)
    record(agent_returned(repo, status="async_launched"))

    assert (task_of(repo).worktree, task_of(repo).claim) == (str(worktree), "running")


def test_a_codex_agent_is_tied_to_the_detached_worktree_that_it_runs_in(repo):
    worktree = repo.worktree("4f2a", "--detach")
    (worktree.path / "src").mkdir()

    record(subagent_start(worktree.path / "src", "019a-77", agent_type="worker", turn_id="t1"))

    task = task_of(repo)
    assert (task.worktree, task.branch) == (str(worktree), None)
    assert task.note == "Codex subagent (worker)"


def test_a_stop_is_recorded_after_the_worktree_was_removed(repo):
    worktree = claude_worktree(repo)
    record(subagent_start(worktree))
    repo.git("worktree", "remove", str(worktree))

    record(subagent_stop(worktree))

    assert task_of(repo).claim == "done"


def test_a_stop_reaches_the_project_after_the_session_moved_away(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo))
    record(subagent_start(repo))

    record(subagent_stop(Repo.create(tmp_path / "other")))

    assert task_of(repo).claim == "done"


def test_an_agent_that_its_parent_stops_has_ended_and_a_stopped_shell_is_no_task(repo):
    record(subagent_start(repo))

    for task, kind in (("b9", "local_bash"), ("a1b2c3", "local_agent")):
        response = {"task_id": task, "task_type": kind}
        record(hook_input("PostToolUse", repo, tool_name="TaskStop", tool_response=response))

    assert task_of(repo).claim == "done"


def test_other_events_and_agents_outside_a_repository_write_nothing(repo, user_home):
    record(hook_input("UserPromptSubmit", repo, prompt=PROMPT))
    record(subagent_start(user_home))

    assert not (repo.path / ".git" / "landwatch").exists()
    assert list(user_home.iterdir()) == []


ANY_TEXT = st.text(st.characters(exclude_categories=()), max_size=12)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(ANY_TEXT, inner, max_size=2),
    max_leaves=3,
) | st.sampled_from(["\0", "\ud800", "x" * 70_000])


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_mangled_input_gives_a_readable_event_or_a_clear_error(repo, data):
    shutil.rmtree(repo.path / ".git" / "landwatch", ignore_errors=True)
    returned = agent_returned(repo, worktreePath=str(repo), totalTokens=1)
    payload = data.draw(st.sampled_from([subagent_start(repo), subagent_stop(repo), returned]))
    part = data.draw(st.sampled_from([payload, payload.get("tool_response", payload)]))
    # A mangled path stays inside this test's folder.
    part |= data.draw(st.dictionaries(st.sampled_from(sorted(part)), ANY_JSON, max_size=2))
    if isinstance(payload["cwd"], str) and payload["cwd"] != str(repo):
        payload["cwd"] = f"{repo}/x{payload['cwd'].replace('/', '')}"

    try:
        record(payload)
    except LandwatchError:
        assert not ledger_of(repo).tasks
    else:
        assert len(ledger_of(repo).tasks) <= 1
