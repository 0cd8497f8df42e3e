import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import click
import pytest

from landwatch.cli import serve
from landwatch.cli.up import command as up_command
from landwatch.cli.up import serve_arguments
from landwatch.config.load import Flags
from landwatch.system.http.client import request
from landwatch.system.stack_addresses import read_addresses
from support.commands import eventually, free_port, landwatch, running
from support.receivers import Receiver
from support.repos import DAY, Repo
from support.stack import answers, post_alerts

ANY_PORTS = [
    f"--{server}.listen-address=127.0.0.1:0"
    for server in ("web", "prometheus", "alertmanager", "relay")
]


class Up:
    def __init__(self, process, log):
        self.process, self._log = process, log
        self.wait_for("Press Ctrl-C")
        self.addresses = read_addresses(Path(os.environ["LANDWATCH_STATE_DIR"]))
        self.urls = re.findall(r"^\w+ +(http://\S+)$", self.output, re.M)

    @property
    def output(self):
        return self._log.read_text()

    def wait_for(self, words):
        eventually(lambda: words in self.output or self.process.poll() is not None, what=words)
        assert words in self.output

    def child(self, word):
        listing = subprocess.check_output(["ps", "-Aww", "-oppid=,pid=,args="], text=True)
        return int(re.search(rf"^ *{self.process.pid} +(\d+) .*{word}", listing, re.M)[1])

    def all_stopped(self):
        return not any(answers(f"{url}/-/healthy") for url in self.urls)


@pytest.fixture
def up(tmp_path):
    @contextmanager
    def start(*args, **options):
        log = tmp_path / "up.log"
        options |= {"stderr": subprocess.STDOUT, "start_new_session": True}
        with log.open("w") as out, running("up", *ANY_PORTS, *args, stdout=out, **options) as each:
            yield Up(each, log)

    return start


def test_with_no_receiver_it_prints_alerts_and_says_that_nobody_is_paged(tmp_path, up):
    repo = Repo.create(tmp_path / "my repo", age=30 * DAY)
    repo.branch("agent/login")
    with up(repo, "--state-dir", os.environ["LANDWATCH_STATE_DIR"]) as stack:
        assert "nobody will be paged" in stack.output
        addresses = stack.addresses
        assert stack.urls == [addresses.exporter, addresses.prometheus, addresses.alertmanager]
        assert all(url.startswith("http://127.0.0.1:") for url in stack.urls)
        stack.wait_for("landwatch close --older-than 14d")
        stack.wait_for("FIRING LandwatchUnmergedBranch")
        stack.wait_for(f"agent/login in {repo} on {socket.gethostname()}, for 30d")

        post_alerts(addresses.alertmanager, [{"subject": "short-lived"}], lasting=4)
        stack.wait_for("RESOLVED LandwatchUnmergedBranch")
        assert "Watchdog" not in stack.output
        assert "Alertmanager:" not in stack.output

        os.killpg(stack.process.pid, signal.SIGINT)
        assert stack.process.wait(60) == 0
        assert stack.all_stopped()


def test_it_runs_the_relay_reloads_and_stops_cleanly_on_sigterm(tmp_path, repo, up):
    config, notified = tmp_path / "config.yml", tmp_path / "notified"
    config.write_text(f"repos: [{repo}]\n")
    env = {"LANDWATCH_NOTIFY_COMMAND": f"cat >> {notified}", "LANDWATCH_WEB_BEARER_TOKEN": "t0ken"}
    with up("--config.file", config, "--interval=7s", env=env) as stack:
        stack.wait_for("Scanned 1 repository.")
        assert stack.addresses.relay in stack.urls
        post_alerts(stack.addresses.alertmanager, [{"repo": "landwatch-drill-1", "subject": "hi"}])
        eventually(lambda: notified.exists() and "hi" in notified.read_text())
        query = f"{stack.addresses.prometheus}/api/v1/query?query=landwatch_scan_interval_seconds"
        eventually(lambda: b'"7"' in request(query).body)

        second = landwatch("up", *ANY_PORTS, repo)
        assert second.returncode == 3
        assert "already running" in second.stderr

        stack.process.send_signal(signal.SIGHUP)
        stack.wait_for("reloaded the config")
        stack.process.terminate()
        assert stack.process.wait(60) == 0
        assert stack.all_stopped()


def test_when_one_server_dies_it_says_so_and_stops_the_rest(repo, up):
    heartbeat = Receiver()
    heartbeat.status = 404
    with up(repo, env={"LANDWATCH_HEARTBEAT_URL": heartbeat.url}) as stack:
        post_alerts(stack.addresses.alertmanager, [{"alertname": "Watchdog"}])
        stack.wait_for("status code 404")
        assert "hush" not in stack.output

        os.kill(stack.child("prometheus.yml"), signal.SIGKILL)
        assert stack.process.wait(60) == 3
        assert "Prometheus was killed by signal 9" in stack.output
        assert stack.all_stopped()
    heartbeat.close()


def test_without_prometheus_the_exporter_runs_alone_and_does_not_outlive_it(tmp_path, repo, up):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    with up(repo, env={"PATH": str(tmp_path / "bin")}) as stack:
        assert "Prometheus and Alertmanager cannot be found" in stack.output
        assert "nobody will be paged" in stack.output
        assert stack.urls == [stack.addresses.exporter]
        assert answers(f"{stack.addresses.exporter}/metrics")

        stack.process.kill()
        eventually(stack.all_stopped)


@pytest.mark.parametrize("switched_on", [True, False])
def test_every_option_that_it_shares_with_serve_reaches_the_exporter(switched_on):
    def parsed(command, words):
        values = command.make_context("landwatch", list(words)).params
        return Flags(**{name: values[name] for name in Flags.__struct_fields__})

    words = []
    for option in serve.command.params:
        if option.name in Flags.__struct_fields__ and isinstance(option, click.Option):
            switch = option.opts if switched_on else option.secondary_opts
            words += switch if option.is_flag else [f"{option.opts[0]}=-a b=c"] * 2
    flags = parsed(up_command, [*words, "--", "-repo", "other"])

    assert parsed(serve.command, serve_arguments(flags)) == flags
    assert (flags.fetch, len(flags.limits), flags.repos) == (switched_on, 2, ("-repo", "other"))


def test_a_port_in_use_is_refused_with_its_flag(repo):
    with socket.create_server(("127.0.0.1", free_port())) as taken:
        flag = f"--alertmanager.listen-address=127.0.0.1:{taken.getsockname()[1]}"
        done = landwatch("up", *ANY_PORTS, flag, repo)
    assert done.returncode == 3
    assert "the port is in use" in done.stderr
    assert "--alertmanager.listen-address" in done.stderr


def test_a_mistyped_path_is_refused_and_a_repository_that_went_missing_is_watched(repo, up):
    done = landwatch("up", *ANY_PORTS, f"{repo}-typo")
    assert (done.returncode, done.stdout) == (3, "")
    assert f"{repo}-typo does not exist" in done.stderr

    assert landwatch("scan", repo).returncode == 0
    shutil.rmtree(repo)
    with up(repo) as stack:
        stack.wait_for("1 could not be scanned")
