"""Ways for a session to go, run with the real programs and replayed from what those sent."""

import json
import signal
from collections import namedtuple
from pathlib import Path

from support.commands import PROJECT
from support.real_harnesses import COMMIT, HANG, NO_CREDIT, NO_QUOTA, bash, shell, spawn, subagent
from support.scanning import scan
from support.stand_in_model import TOKENS_PER_REPLY

FIXTURES = PROJECT / "tests/fixtures/hooks"
DOLLARS_PER_REPLY = 0.00464
"""What Claude Code charges for one reply of the stand-in."""

Scenario = namedtuple("Scenario", "args plans session subagent", defaults=[None])
"""A session or a subagent is expected as its state, the end of its note, and its replies."""

OWN = ("-w", "night")
FOREGROUND = subagent("sub", run_in_background=False)
WAIT = shell("until [ -e ~/model/sub.ended ]; do sleep 0.1; done; sleep 2")
SCENARIOS = {
    "claude-finishes": Scenario(OWN, {"main": [bash(COMMIT)]}, ("stopped", "session", 2)),
    "claude-background-agent": Scenario(
        OWN,
        {"main": [bash(COMMIT), subagent("sub")], "sub": [bash("sleep 1"), bash(COMMIT)]},
        ("stopped", "session", 7),
        ("done", "", 3),
    ),
    "claude-billing-error": Scenario(
        OWN,
        {"main": [FOREGROUND, NO_CREDIT], "sub": [bash(COMMIT), NO_CREDIT]},
        ("failed", "session died of an API error: billing_error", 2),
        ("failed", "subagent died of an API error: billing_error", 1),
    ),
    "claude-turn-limit": Scenario(
        (*OWN, "--max-turns", "1"),
        {"main": [bash(COMMIT)]},
        ("failed", "cut off by its turn limit", 1),
    ),
    "claude-budget": Scenario(
        (*OWN, "--max-budget-usd", "0.006"),
        {"main": [bash(COMMIT), bash("true"), bash("true")]},
        ("failed", "cut off by its budget", 2),
    ),
    "claude-signal": Scenario(
        OWN,
        {"main": [FOREGROUND], "sub": [bash(COMMIT), HANG], "signal": signal.SIGTERM},
        ("failed", "cut off by a signal", 2),
        ("failed", "cut off by its session's end", 1),
    ),
    "claude-main-checkout": Scenario((), {"main": [bash("true")]}, None),
    "codex-finishes": Scenario(
        ("--worktree",),
        {"main": [shell(COMMIT), spawn("sub"), WAIT], "sub": [shell("true")]},
        ("stopped", "session", 4),
        ("no_change", "", 2),
    ),
    "codex-quota-error": Scenario(
        ("--worktree",),
        {"main": [spawn("sub"), WAIT, NO_QUOTA], "sub": [shell("true"), NO_QUOTA]},
        ("failed", "session died of an API error: usage_limit_exceeded", 2),
        ("failed", "subagent died of an API error: usage_limit_exceeded", 1),
    ),
    "codex-signal": Scenario(
        ("--worktree",),
        {"main": [shell(COMMIT), HANG], "signal": signal.SIGTERM},
        ("failed", "cut off by a signal", 1),
    ),
    "codex-main-checkout": Scenario((), {"main": [shell("true")]}, None),
}


def check_outcome(name, repo, payloads):
    scenario, report = SCENARIOS[name], scan(repo)
    session = payloads[0]["session_id"]
    helper = next((each["agent_id"] for each in payloads if "agent_id" in each), None)
    expected = {session: scenario.session, helper: scenario.subagent}
    tasks = {task.id: task for task in report.declared.tasks}
    assert tasks.keys() == {key for key, value in expected.items() if value}
    for task in tasks.values():
        state, note, replies = expected[task.id]
        is_claude = name.startswith("claude")
        cost = round(replies * DOLLARS_PER_REPLY, 6) if is_claude and task.id == session else None
        assert (task.state, task.tokens, task.cost) == (state, replies * TOKENS_PER_REPLY, cost)
        assert task.agent == ("claude-code" if is_claude else "codex")
        assert task.note.endswith(note)
        found = {each.check for each in report.findings if each.subject == task.id}
        assert found == {"failed": {"blocked_task"}, "done": {"unlanded_task"}}.get(state, set())
    kept = [file.read_text() for file in repo.path.glob(".git/landwatch/**/*") if file.is_file()]
    assert not any("swordfish" in text or "plan:" in text for text in kept)
    assert bool(kept) == bool(tasks)
    assert not list(repo.path.glob(".git/landwatch/sessions/*"))


def save_fixture(name, home, repo, payloads):
    """Keep the payloads whole, and of each transcript only what tells of usage and endings."""
    transcripts = {
        str(file): list(filter(None, map(_essence, file.read_text().splitlines())))
        for file in sorted([*home.glob(".claude/projects/**/*.jsonl"), *home.rglob("rollout-*")])
    }
    rows = [{"transcript": key, "entry": e} for key, own in transcripts.items() for e in own]
    text = "".join(f"{json.dumps(row)}\n" for row in [*rows, *payloads])
    text = text.replace(str(home), "/home/user").replace(str(repo), "/srv/app")
    text = text.replace("".join(c if c.isalnum() else "-" for c in str(repo)), "-srv-app")
    FIXTURES.mkdir(exist_ok=True)
    (FIXTURES / f"{name}.jsonl").write_text(text)


def _essence(line):
    entry = json.loads(line)
    kind, payload = entry.get("type"), entry.get("payload", {})
    if kind == "assistant":
        kept = {key: entry[key] for key in ("type", "error", "isApiErrorMessage") if key in entry}
        return kept | {"message": {key: entry["message"][key] for key in ("id", "usage")}}
    if kind == "session_meta":
        return {"type": kind, "payload": {"originator": payload["originator"]}}
    if entry.get("attachment", {}).get("type") in ("max_turns_reached", "budget_usd"):
        return {"type": kind, "attachment": entry["attachment"]}
    endings = ("token_count", "task_started", "task_complete", "turn_aborted")
    return entry if kind == "cost-state" or payload.get("type") in endings else None


def load_fixture(name, home, repo):
    """Write its transcripts, and return its payloads."""
    text = (FIXTURES / f"{name}.jsonl").read_text()
    text = text.replace("/home/user", str(home)).replace("/srv/app", str(repo))
    rows = list(map(json.loads, text.splitlines()))
    for row in (row for row in rows if "transcript" in row):
        Path(row["transcript"]).parent.mkdir(parents=True, exist_ok=True)
        with open(row["transcript"], "a") as file:
            print(json.dumps(row["entry"]), file=file)
    return [row for row in rows if "transcript" not in row]
