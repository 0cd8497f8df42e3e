"""The real Claude Code and Codex, with our hooks. UPDATE_GOLDEN=1 keeps what they send."""

import json
import os
import signal

import pytest

from landwatch.config.folders import default_state_dir
from landwatch.harnesses.error_log import recent_errors
from landwatch.harnesses.installation import HARNESSES, installed_problems
from support.commands import landwatch
from support.real_harnesses import COMMIT, HANG, NO_CREDIT, Harnesses, bash, shell
from support.scanning import scan
from support.session_scenarios import OWN, SCENARIOS, check_outcome, save_fixture
from support.stand_in_model import ANSWER, TOKENS_PER_REPLY

pytestmark = pytest.mark.slow
COPY = 'printf "%s\\n" "$(cat)" >> ~/payloads'


@pytest.fixture
def harnesses(user_home, repo):
    harnesses = Harnesses(user_home, repo)
    assert landwatch("hook", "install").returncode == 0
    # The user's own hook comes after landwatch's, and copies every payload.
    for harness in HARNESSES.values():
        settings = json.loads(harness.settings_file.read_text())
        for groups in settings["hooks"].values():
            groups.append(groups[0] | {"hooks": [{"type": "command", "command": COPY}]})
        harness.settings_file.write_text(json.dumps(settings))
    yield harnesses
    harnesses.stop_daemons()
    assert recent_errors(default_state_dir()) == []


def payloads(harnesses):
    file = harnesses.home / "payloads"
    lines = file.read_text().splitlines()
    file.unlink()
    return list(map(json.loads, lines))


@pytest.mark.parametrize("name", SCENARIOS)
def test_how_a_session_ends_is_recorded(harnesses, name):
    scenario, program = SCENARIOS[name], name.partition("-")[0]
    if program == "codex":
        harnesses.trust_codex_hooks()

    getattr(harnesses, program)(*scenario.args, **scenario.plans)

    sent = payloads(harnesses)
    if os.environ.get("UPDATE_GOLDEN"):
        save_fixture(name, harnesses.home, harnesses.repo, sent)
    check_outcome(name, harnesses.repo, sent)


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_a_session_that_is_killed_outright_is_noticed(harnesses, program):
    if program == "codex":
        harnesses.trust_codex_hooks()
    own = OWN if program == "claude" else ["--worktree"]

    getattr(harnesses, program)(*own, main=[HANG], signal=signal.SIGKILL)

    (finding,) = (each for each in scan(harnesses.repo).findings if each.about == "task")
    assert (finding.check, "session was killed" in finding.detail) == ("blocked_task", True)


def test_a_session_that_died_is_resumed_and_lands_and_its_worktree_is_reclaimable(harnesses, repo):
    worktree = repo.path / ".claude/worktrees/night"
    harnesses.claude(*OWN, main=[bash("true"), NO_CREDIT])
    session = payloads(harnesses)[0]["session_id"]
    printed = harnesses.claude(
        "--resume", session, "--output-format", "json", cwd=worktree, main=[bash(COMMIT)]
    )
    repo.age = 0
    repo.git("merge", "worktree-night")

    report = scan(repo)

    (task,) = report.declared.tasks
    assert (task.state, task.tokens) == ("verified", 3 * TOKENS_PER_REPLY)
    assert task.cost == pytest.approx(json.loads(printed)["total_cost_usd"])
    assert "locked claude session" in repo.git("worktree", "list", "--porcelain")
    assert [usage.reclaimable for usage in report.worktrees] == [True]


@pytest.mark.parametrize("program", ["claude", "codex"])
def test_the_guard_leaves_the_answer_of_a_scripted_session_alone(harnesses, program):
    landwatch("hook", "install", "--guard")
    if program == "codex":
        harnesses.trust_codex_hooks()
    own, tool = (OWN, bash) if program == "claude" else (["--worktree"], shell)

    printed = getattr(harnesses, program)(*own, main=[tool(COMMIT), {}, {"say": "Noted."}])

    assert printed.strip() == ANSWER
    assert len(list(default_state_dir().glob("guard/*"))) == 1


def test_codex_keeps_its_trust_when_landwatch_is_installed_again_or_removed(harnesses):
    assert "skips these hooks" in installed_problems()[0]
    harnesses.trust_codex_hooks()
    assert installed_problems() == []
    turn = ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]

    landwatch("hook", "install", "--guard")
    assert "disabled: Stop;" in installed_problems()[0]
    harnesses.codex()
    assert [each["hook_event_name"] for each in payloads(harnesses)] == turn

    landwatch("hook", "uninstall")
    harnesses.codex()
    assert [each["hook_event_name"] for each in payloads(harnesses)] == turn
