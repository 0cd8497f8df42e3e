import json
import re
import signal
import socket
import sys

import pytest
from click.testing import CliRunner

from landwatch.cli.serve import command
from landwatch.model.errors import LandwatchError, UsageError
from support.commands import eventually, scan_json
from support.web import get, serving


def serve(*args):
    return CliRunner().invoke(command, list(map(str, args)), catch_exceptions=False)


def test_it_serves_what_scan_prints_and_stops_cleanly_on_ctrl_c(repo, tmp_path):
    repo.branch("agent/login")

    with serving(tmp_path / "log", repo) as exporter:
        (served,) = json.loads(get(f"{exporter.url}/api/v1/report").body)["repos"]
        metrics = get(f"{exporter.url}/metrics").text
        foreign = get(exporter.url, Host="evil.example")
        exporter.process.send_signal(signal.SIGINT)
        assert exporter.process.wait(60) == 0

    printed = scan_json(repo)
    for report in (served, printed):
        del report["scanned_at"], report["findings"][0]["age_seconds"]
    assert served == printed
    assert f'landwatch_last_scan_success{{repo="{repo}"}} 1.0' in metrics
    assert ("process_resident_memory_bytes" in metrics) == (sys.platform == "linux")
    assert foreign.status == 403
    assert "no token" not in exporter.log.read_text()


def test_sighup_reloads_and_a_bad_config_leaves_the_old_one_in_force(repo, tmp_path):
    config, token = tmp_path / "config.yml", tmp_path / "token"
    config.write_text(f"repos: [{{path: {repo}, name: before}}]")
    token.write_bytes(b"\xef\xbb\xbfs3cret-token\r\n")
    options = ("--config.file", config, "--web.bearer-token-file", token)

    with serving(tmp_path / "log", *options) as exporter:

        def metrics():
            return get(f"{exporter.url}/metrics", Authorization="Bearer s3cret-token").text

        assert get(f"{exporter.url}/metrics").status == 401
        config.write_text(f"repos: [{{path: {repo}, name: after}}]")
        exporter.process.send_signal(signal.SIGHUP)
        eventually(lambda: 'landwatch_last_scan_success{repo="after"} 1.0' in metrics())

        config.write_text("intervall: 5s")
        exporter.process.send_signal(signal.SIGHUP)
        eventually(lambda: "landwatch_config_last_reload_successful 0.0" in metrics())
        assert 'repo="after"' in metrics()

    assert exporter.process.returncode == 0
    assert "intervall" in exporter.log.read_text()
    assert "s3cret" not in exporter.log.read_text()


@pytest.mark.parametrize(
    ("options", "warned"),
    [
        (["--web.listen-address", ":10418"], True),
        (["--web.listen-address", "0.0.0.0:10418", "--web.bearer-token-file", "token"], False),
        ([], False),
    ],
)
def test_listening_off_loopback_without_a_token_draws_a_warning(
    options, warned, tmp_path, monkeypatch, caplog
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "token").write_text("s3cret")

    assert serve("--config.check", *options).exit_code == 0
    assert ("with no token" in caplog.text) == warned


def test_config_check_reads_the_file_and_starts_nothing(tmp_path):
    config = tmp_path / "config.yml"
    options = ("--config.check", "--config.file", config, "--state-dir", tmp_path / "state")

    config.write_text("interval: 5s")
    assert serve(*options).output == f"{config} is valid.\n"
    config.write_text("interval: soon")
    with pytest.raises(UsageError, match="not a duration"):
        serve(*options)
    assert not (tmp_path / "state").exists()


def test_config_check_warns_of_paths_that_are_missing(tmp_path, caplog):
    config = tmp_path / "config.yml"
    config.write_text(f"repos: [{{path: {tmp_path}/gone}}, {{path: {tmp_path}/none/*}}]")

    assert serve("--config.check", "--config.file", config, tmp_path / "typo").exit_code == 0
    assert re.findall(r"(\w+) does not exist", caplog.text) == ["typo", "gone"]


@pytest.mark.parametrize("content", [None, "", "two\nlines"])
def test_an_unusable_token_file_stops_it_from_serving_unguarded(content, tmp_path):
    if content is not None:
        (tmp_path / "token").write_text(content)

    with pytest.raises(UsageError, match=r"--web\.bearer-token-file"):
        serve("--web.bearer-token-file", tmp_path / "token")


def test_the_address_comes_from_the_environment_and_a_port_in_use_is_named(repo, monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        monkeypatch.setenv("LANDWATCH_WEB_LISTEN_ADDRESS", address)

        with pytest.raises(LandwatchError, match=f"{address}: the port is in use"):
            serve(repo)
