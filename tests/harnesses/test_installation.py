import hashlib
import json
import subprocess

import pytest
from click.testing import CliRunner

from landwatch.cli.hook import command
from landwatch.harnesses.installation import HARNESSES, installed_problems, missing_hooks
from landwatch.ledger.reader import Ledger
from landwatch.model.errors import LandwatchError
from support.commands import landwatch
from support.harnesses import subagent_start

THEIRS = {
    "model": "opus",
    "env": {"GREETING": "你好"},
    "hooks": {
        "Stop": [{"hooks": [{"type": "command", "command": "say done"}]}],
        "SubagentStop": [
            {"matcher": "Explore", "hooks": [{"type": "prompt", "prompt": "Finished?"}]},
            {"hooks": [{"type": "command", "command": "landwatch hook && notify-send 'x"}]},
        ],
        "PreToolUse": [],
    },
}


def hook(*args):
    return CliRunner().invoke(command, args, catch_exceptions=False).output


def commands(file, event):
    groups = json.loads(file.read_text(encoding="utf-8-sig"))["hooks"].get(event, [])
    return [handler.get("command") for group in groups for handler in group["hooks"]]


@pytest.fixture
def settings(user_home):
    file = user_home / ".claude" / "settings.json"
    file.parent.mkdir()
    file.write_text(json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n")
    return file


def test_the_installed_command_records_an_agent_without_landwatch_on_the_path(user_home, repo):
    assert landwatch("hook", "install").returncode == 0
    (installed,) = commands(user_home / ".claude" / "settings.json", "SubagentStart")

    subprocess.run(
        ["/bin/sh", "-c", installed],
        input=json.dumps(subagent_start(repo)).encode(),
        env={"HOME": str(user_home), "PATH": "/nowhere"},
        check=True,
    )

    ledger = Ledger(repo.path / ".git" / "landwatch" / "ledger")
    ledger.refresh()
    assert list(ledger.tasks) == ["a1b2c3"]
    assert not (user_home / ".codex").exists()


def test_install_keeps_every_setting_and_hook_that_was_there(settings):
    hook("install")

    merged = json.loads(settings.read_text())
    assert merged | {"hooks": None} == THEIRS | {"hooks": None}
    for event, groups in THEIRS["hooks"].items():
        assert merged["hooks"][event][: len(groups)] == groups
    assert merged["hooks"].keys() == {*THEIRS["hooks"], *HARNESSES["claude"].events}
    assert "--guard" not in settings.read_text()


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(THEIRS, indent=2, ensure_ascii=False) + "\n",
        json.dumps(THEIRS, indent="\t", ensure_ascii=False),
        '\ufeff{\r\n    "model": "opus"\r\n}\r\n',
    ],
)
def test_uninstall_restores_the_file_byte_for_byte(settings, content):
    settings.write_bytes(content.encode())
    hook("install", "--guard")
    assert commands(settings, "Stop")[-1].endswith(" hook --guard")

    hook("uninstall")

    assert settings.read_bytes() == content.encode()


def test_installing_again_changes_nothing_and_keeps_the_guard(settings):
    hook("--guard", "install")
    before = settings.read_bytes()

    assert "already in" in hook("install")
    assert settings.read_bytes() == before
    assert len(commands(settings, "Stop")) == 2


def test_install_replaces_a_hook_whose_program_is_gone_and_keeps_its_neighbour(settings):
    handlers = [{"type": "command", "command": line} for line in ("/gone/landwatch hook", "true")]
    settings.write_text(json.dumps({"hooks": {"SubagentStart": [{"hooks": handlers}]}}))
    (problem,) = installed_problems()
    assert "/gone/landwatch" in problem

    hook("install")

    assert installed_problems() == []
    assert commands(settings, "SubagentStart")[1] == "true"
    assert len(commands(settings, "SubagentStart")) == 2


@pytest.mark.parametrize(
    "content",
    [
        b'{"model": "opus",}',
        b"[]",
        b'{"hooks": []}',
        b'{"hooks": {"Stop": 1}}',
        b'{"a":1,"a":2}',
        b'{"a": 1e400}',
    ],
)
@pytest.mark.parametrize("verb", ["install", "uninstall"])
def test_a_file_that_cannot_be_merged_is_refused_untouched(settings, content, verb):
    settings.write_bytes(content)

    with pytest.raises(LandwatchError, match=r"settings\.json .* left as it is"):
        hook(verb)

    assert settings.read_bytes() == content


def test_a_symlinked_file_stays_a_symlink_and_keeps_its_mode(settings, tmp_path):
    kept = settings.rename(tmp_path / "dotfile.json")
    kept.chmod(0o640)
    settings.symlink_to(kept)

    hook("install")

    assert settings.is_symlink()
    assert kept.stat().st_mode & 0o777 == 0o640
    assert commands(kept, "SubagentStart")


def test_codex_gets_hooks_when_its_folder_exists(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))

    assert "/hooks" in hook("install")
    hooks = json.loads((tmp_path / "hooks.json").read_text())["hooks"]
    assert list(hooks) == list(HARNESSES["codex"].events)

    hook("uninstall")
    assert json.loads((tmp_path / "hooks.json").read_text()) == {}


def test_no_hook_of_codex_changes_its_position(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    file = tmp_path / "hooks.json"
    ours, theirs = ({"hooks": [{"command": line}]} for line in ("/old/landwatch hook", "true"))
    file.write_text(json.dumps({"hooks": {"SubagentStop": [theirs, ours, theirs]}}))

    hook("install", "--guard")
    first, updated, last = commands(file, "SubagentStop")
    assert (first, "/old/" in updated, last) == ("true", False, "true")

    hook("uninstall")
    assert json.loads(file.read_text())["hooks"] == {
        "SubagentStop": [theirs, {"hooks": []}, theirs]
    }


def test_missing_and_untrusted_hooks_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    file = tmp_path / "hooks.json"
    group = {"hooks": [{"type": "command", "command": "sh -m landwatch hook", "timeout": 10}]}
    file.write_text(json.dumps({"hooks": {"SubagentStop": [group], "Stop": [group]}}))
    assert missing_hooks()[0].endswith("SubagentStart, SessionStart, UserPromptSubmit, SessionEnd")
    assert "untrusted or disabled: SubagentStop, Stop;" in installed_problems()[0]

    identity = '{"event_name":"stop","hooks":[{"async":false,"command":"sh -m landwatch hook",'
    digest = hashlib.sha256(f'{identity}"timeout":10,"type":"command"}}]}}'.encode()).hexdigest()
    trust = f'[hooks.state."{file}:stop:0:0"]\ntrusted_hash = "sha256:{digest}"\n'
    (tmp_path / "config.toml").write_text(trust)
    assert "untrusted or disabled: SubagentStop;" in installed_problems()[0]

    hook("install")
    assert missing_hooks() == []
    assert "SubagentStop, Stop, " in installed_problems()[0]


def test_a_named_file_is_the_only_one_edited(user_home, tmp_path):
    file = tmp_path / "project" / ".claude" / "settings.local.json"

    hook("install", "--settings", str(file))
    hook("uninstall")

    assert commands(file, "PostToolUse")
    assert list(user_home.iterdir()) == []
