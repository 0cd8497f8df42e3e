import os
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from landwatch.cli.doctor import command
from landwatch.harnesses.error_log import log_error
from landwatch.model.report import FetchStatus
from support.commands import free_port
from support.live import Diagnosis
from support.receivers import ROUTING_KEY, Receiver
from support.web import Scanner, hosting, scanned


def test_a_sound_host_with_no_stack_is_not_called_well(repo):
    found = Diagnosis(repo.path)

    assert found.checks("ok") == ["git", "config", "state", "repository", "secrets"]
    assert "trunk is main" in found.said("ok", "repository")
    assert found.checks("failed") == ["stack", "paging"]
    assert "landwatch up" in found.said("failed", "stack")
    assert "nobody would be paged" in found.said("failed", "paging")
    assert "nothing outside watches" in found.said("warning", "heartbeat")
    assert found.exit_code == 1


def test_chat_alone_is_not_paging(repo, monkeypatch):
    monkeypatch.setenv("LANDWATCH_NOTIFY_COMMAND", "cat")
    assert "critical alerts go only to command" in Diagnosis(repo.path).said("warning", "paging")

    monkeypatch.setenv("LANDWATCH_PAGERDUTY_ROUTING_KEY", ROUTING_KEY)
    found = Diagnosis(repo.path)
    assert "nobody would be paged" not in found.output
    assert ROUTING_KEY not in found.output


def test_each_repository_is_judged_by_itself(repo, tmp_path):
    found = Diagnosis(repo.path, tmp_path / "gone")

    assert "does not exist" in found.said("failed", "repository")
    assert str(repo.path) in found.said("ok", "repository")
    assert "develop" in Diagnosis(repo.path, "--trunk=develop").said("failed", "repository")


def test_a_bad_config_is_a_failure_and_the_rest_is_still_checked(tmp_path):
    (tmp_path / "config.yml").write_text("intervall: 5s\n")

    found = Diagnosis("--config.file", tmp_path / "config.yml")

    assert "intervall" in found.said("failed", "config")
    assert found.checks("ok") == ["git", "state", "secrets"]


def test_a_missing_git_is_named(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))

    assert "install git" in Diagnosis(repo.path).said("failed", "git")


def test_a_state_folder_that_cannot_be_written_is_named(repo, tmp_path):
    (tmp_path / "file").touch()

    found = Diagnosis(repo.path, "--state-dir", tmp_path / "file" / "state")

    assert "LANDWATCH_STATE_DIR" in found.said("failed", "state")


def test_a_damaged_store_is_named_and_left_where_it_is(repo, tmp_path):
    store = tmp_path / "store.sqlite3"
    store.write_bytes(b"not a database" * 100)

    assert "damaged" in Diagnosis(repo.path, "--state-dir", tmp_path).said("failed", "state")
    assert store.read_bytes() == b"not a database" * 100


@pytest.mark.parametrize(
    "variable",
    ["SLACK_WEBHOOK_URL", "PAGERDUTY_ROUTING_KEY", "HEARTBEAT_URL", "FEISHU_WEBHOOK_URL"],
)
def test_a_bad_secret_is_named_and_not_shown(repo, monkeypatch, variable):
    monkeypatch.setenv(f"LANDWATCH_{variable}", '"hush"')

    found = Diagnosis(repo.path)

    assert f"LANDWATCH_{variable} is not" in found.said("failed", "secrets")
    assert "hush" not in found.output


def test_a_secret_or_a_state_folder_that_is_open_to_everyone_is_a_warning(repo, monkeypatch):
    # Not under tmp_path, whose parent keeps everyone else out.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder, secret = Path(name), Path(name, "key")
        secret.write_text(ROUTING_KEY)
        secret.chmod(0o644)
        monkeypatch.setenv("LANDWATCH_PAGERDUTY_ROUTING_KEY_FILE", str(secret))
        assert Diagnosis(repo.path, "--state-dir", folder).checks("warning") == ["heartbeat"]

        folder.chmod(0o777)
        found = Diagnosis(repo.path, "--state-dir", folder)

    assert f"chmod 600 {secret}" in found.said("warning", "secrets")
    assert f"chmod 700 {folder}" in found.said("warning", "state")


def test_the_quiet_faults_are_shown(repo, tmp_path):
    ledger = repo.path / ".git" / "landwatch" / "ledger"
    ledger.mkdir(parents=True)
    (ledger / "host-2026-01.jsonl").write_text("garbled\n")
    log_error(Path(os.environ["LANDWATCH_STATE_DIR"]), "the ledger is read-only")
    repo.git("remote", "add", "origin", str(tmp_path / "no-such-remote"))

    found = Diagnosis(repo.path, "--fetch", "--limit=old_stash=off")

    assert "skipped 1 line" in found.said("warning", "ledger")
    assert "the ledger is read-only" in found.said("warning", "hook")
    assert "no-such-remote" in found.said("failed", "fetch")
    assert "switched off: old_stash" in found.said("note", "checks")


def test_a_part_that_is_down_or_a_stranger_is_named_once_without_its_password(repo, monkeypatch):
    stranger = Receiver()
    monkeypatch.setenv("LANDWATCH_PROMETHEUS_URL", f"http://me:hush@127.0.0.1:{free_port()}")
    try:
        found = Diagnosis(repo.path, "--alertmanager.url", stranger.url.rpartition("/")[0])
    finally:
        stranger.close()

    assert found.checks("failed") == ["prometheus", "alertmanager", "paging"]
    assert "connection refused" in found.said("failed", "prometheus")
    assert "hush" not in found.output


def test_a_fetch_that_fails_only_in_the_running_exporter_is_named(repo):
    with hosting(Scanner(scanned(fetch=FetchStatus(None, "denied")))) as url:
        found = Diagnosis(repo.path, "--exporter.url", url)

    assert "cannot fetch app" in found.said("failed", "exporter")


def test_the_terminal_shows_each_fix_and_no_control_character(tmp_path):
    done = CliRunner().invoke(command, [str(tmp_path / "gone\x1b[2J")], color=False)

    lines = done.output.splitlines()
    failures = [number for number, line in enumerate(lines) if line.startswith("FAILED")]
    assert len(failures) == 3
    assert all(lines[number + 1].lstrip().startswith("fix: ") for number in failures)
    assert "gone\\x1b[2J" in done.output
    assert lines[-1] == "3 failed, 1 warning."
