import subprocess

import pytest

from landwatch.model.errors import UsageError
from landwatch.relay.destinations import load_destinations
from support.bots import WeComBot, variables
from support.commands import running
from support.relay import TOKEN, Relay, relay_with


def test_calls_that_are_refused_deliver_nothing_and_are_counted(monkeypatch):
    bodies = [b"", b"{", b"[]", b'{"alerts": []}', b'{"alerts": [{"status": 1}]}', b"\xff\xfe"]
    bodies.append(b'{"x": ' + b"[" * 100_000)
    with WeComBot() as bot, relay_with(monkeypatch, variables("wecom", bot)) as relay:
        for token in (None, "wrong", TOKEN[:-1], f"{TOKEN}0"):
            assert relay.send("wecom", token=token)[0] == 401
        assert relay.send("feishu")[0] == 404
        for body in bodies:
            assert relay.send("wecom", body)[0] == 400
        assert relay.call("GET", "/alerts/wecom", token=TOKEN)[0] == 404

        assert relay.metric("requests_rejected_total", "unauthorized") == 4
        assert relay.metric("requests_rejected_total", "unknown_destination") == 1
        assert relay.metric("requests_rejected_total", "bad_request") == len(bodies)
    assert bot.calls == []


@pytest.mark.parametrize(
    ("environment", "said"),
    [
        ({}, "nowhere to deliver; set one of LANDWATCH_FEISHU_WEBHOOK_URL"),
        ({"NOTIFY_COMMAND": "cat", "RELAY_TOKEN": ""}, "set LANDWATCH_RELAY_TOKEN"),
        ({"NOTIFY_COMMAND": "cat", "RELAY_TOKEN": "hush"}, "at least 16"),
        ({"FEISHU_SECRET": "hush"}, "LANDWATCH_FEISHU_WEBHOOK_URL is not"),
        ({"WECOM_WEBHOOK_URL": "hush"}, "LANDWATCH_WECOM_WEBHOOK_URL is not a URL"),
        ({"WEBHOOK_URL": "file:///hush"}, "is not a URL"),
        ({"WEBHOOK_URL": "http://127.0.0.1:hush/"}, "is not a URL"),
        ({"WEBHOOK_URL": "http://127.0.0.1/hush up"}, "is not a URL"),
        ({"WEBHOOK_URL_FILE": "/nonexistent/url"}, "cannot read /nonexistent/url"),
    ],
)
def test_settings_that_cannot_work_are_refused_at_start(monkeypatch, environment, said):
    settings = {f"LANDWATCH_{name}": value for name, value in environment.items()}
    with pytest.raises(UsageError, match=said) as raised, relay_with(monkeypatch, settings):
        pass

    assert "hush" not in str(raised.value)


def test_a_destination_is_configured_by_its_variable_or_its_file(monkeypatch, tmp_path):
    monkeypatch.setenv("LANDWATCH_FEISHU_WEBHOOK_URL", "")
    assert list(load_destinations()) == []

    (tmp_path / "url").write_text("http://127.0.0.1/bot")
    monkeypatch.setenv("LANDWATCH_WECOM_WEBHOOK_URL_FILE", str(tmp_path / "url"))
    monkeypatch.setenv("LANDWATCH_NOTIFY_COMMAND", "cat")
    assert list(load_destinations()) == ["wecom", "command"]


def test_the_command_line_relays_with_files_as_windows_saves_them(tmp_path):
    with WeComBot() as bot:
        environment = {}
        for name, value in {"WECOM_WEBHOOK_URL": bot.url, "RELAY_TOKEN": TOKEN}.items():
            (tmp_path / name).write_bytes(f"\ufeff{value}\r\n".encode())
            environment[f"LANDWATCH_{name}_FILE"] = str(tmp_path / name)
        address = "--web.listen-address=127.0.0.1:0"
        with running("relay", address, env=environment, stderr=subprocess.PIPE) as process:
            started = process.stderr.readline()
            relay = Relay(int(started.rpartition(":")[2].split()[0]))

            assert relay.call("GET", "/-/ready")[0] == 200
            assert relay.send("wecom")[0] == 200
            metrics = relay.call("GET", "/metrics")[1]

    assert (process.returncode, len(bot.texts)) == (0, 1)
    assert "hush" not in started
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
