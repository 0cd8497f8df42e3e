"""The systemd unit and the launchd agent. Their commands run here, but not under their managers."""

import configparser
import os
import plistlib
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.commands import PROJECT, eventually
from support.web import get, serving

UNIT = PROJECT / "deploy/systemd/landwatch.service"


@pytest.fixture
def home(tmp_path, repo):
    home = tmp_path / "home"
    for folder in (".local/bin", ".config/landwatch", "Library/Logs"):
        (home / folder).mkdir(parents=True)
    (home / ".local/bin/landwatch").symlink_to(Path(sys.executable).with_name("landwatch"))
    (home / ".config/landwatch/config.yml").write_text(f"repos: [{{path: {repo}, name: app}}]")
    return home


def test_the_systemd_unit_verifies_serves_and_reloads(home):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(UNIT)
    start = shlex.split(unit["Service"]["ExecStart"].replace("%h", str(home)))
    if sys.platform == "linux":
        env = os.environ | {"HOME": str(home), "XDG_RUNTIME_DIR": str(home)}
        verify = ["systemd-analyze", "--user", "verify", UNIT]
        done = subprocess.run(verify, env=env, capture_output=True, text=True)
        assert (done.returncode, "landwatch" in done.stderr) == (0, False), done.stderr

    with serving(home / "journal", command=start) as exporter:
        assert 'repo="app"' in get(f"{exporter.url}/metrics").text
        reload = unit["Service"]["ExecReload"].replace("$MAINPID", str(exporter.process.pid))
        subprocess.run(shlex.split(reload), check=True)
        eventually(lambda: "reloaded the config" in exporter.log.read_text())

    assert exporter.process.returncode == 0


def test_the_launchd_agent_reads_its_variables_and_serves(home):
    agent = plistlib.loads((PROJECT / "deploy/launchd/landwatch.plist").read_bytes())
    (home / ".config/landwatch/env").write_text("LANDWATCH_INTERVAL=7s\n")
    env = {"HOME": str(home), **agent["EnvironmentVariables"]}
    log = home / "Library/Logs/landwatch.log"

    with serving(log, command=agent["ProgramArguments"], env=env) as exporter:
        metrics = get(f"{exporter.url}/metrics").text

    assert 'landwatch_last_scan_success{repo="app"} 1.0' in metrics
    assert "landwatch_scan_interval_seconds 7.0" in metrics
    assert (exporter.process.returncode, agent["KeepAlive"]) == (0, True)


def test_the_launchd_agent_reads_its_variables_as_text_and_not_as_shell(home):
    agent = plistlib.loads((PROJECT / "deploy/launchd/landwatch.plist").read_bytes())
    program = home / ".local/bin/landwatch"
    program.unlink()
    program.write_text("#!/bin/sh\nenv | grep ^LANDWATCH_\n")
    program.chmod(0o755)
    plain = {
        "LANDWATCH_URL": "https://chat.example/send?token=a&sign=b;c#d==",
        "LANDWATCH_COMMAND": "tee $HOME/`id` * | $(false)",
    }
    lines = [f"{name}={value}" for name, value in plain.items()]
    lines += ["# LANDWATCH_OFF=1", "", ' LANDWATCH_A = "two words" ', "LANDWATCH_B='$1=&'"]
    (home / ".config/landwatch/env").write_text("\ufeff" + "\r\n".join(lines))
    env = {"HOME": str(home), **agent["EnvironmentVariables"]}

    subprocess.run(agent["ProgramArguments"], env=env, check=True)

    printed = (home / "Library/Logs/landwatch.log").read_text().splitlines()
    quoted = {"LANDWATCH_A": "two words", "LANDWATCH_B": "$1=&"}
    assert dict(line.split("=", 1) for line in printed) == plain | quoted
