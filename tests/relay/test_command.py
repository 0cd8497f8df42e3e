import msgspec
import pytest

from landwatch.relay.destinations import Command, DeliveryError
from landwatch.relay.message import Notification
from support.relay import alert, notification, relay_with


def test_the_command_gets_the_message_on_stdin_and_none_of_the_secrets(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    with relay_with(monkeypatch, {"LANDWATCH_NOTIFY_COMMAND": "cat > said; env > env"}) as relay:
        assert relay.send("command", notification(alert("$(touch ran)`touch ran`")))[0] == 200

    assert "- $(touch ran)`touch ran` is not in trunk\n" in (tmp_path / "said").read_text()
    assert not (tmp_path / "ran").exists()
    assert "hush" not in (tmp_path / "env").read_text()


@pytest.mark.parametrize(("command", "status"), [("echo hush >&2; exit 4", 4), ("hush-typo", 127)])
def test_a_failing_command_is_counted_and_not_quoted(monkeypatch, caplog, capfd, command, status):
    with relay_with(monkeypatch, {"LANDWATCH_NOTIFY_COMMAND": command}) as relay:
        assert relay.send("command")[0] == 424
        assert relay.metric("notifications_failed_total", "command") == 1

    assert f"exited with status {status}" in caplog.text
    assert "hush" not in caplog.text + "".join(capfd.readouterr())


def test_a_command_that_hangs_is_stopped():
    with pytest.raises(DeliveryError, match="stopped after"):
        Command("sleep 600", 0.1).deliver(msgspec.json.decode(notification(), type=Notification))
