"""The examples in deploy/prometheus, with only their addresses and timings changed."""

import subprocess

import pytest
import yaml

import support.stack
from support.commands import PROJECT, eventually, free_port
from support.stack import Stack, program
from support.web import background

EXAMPLES = PROJECT / "deploy/prometheus"


def example(name, replacements):
    text = (EXAMPLES / name).read_text()
    for old, new in {"15s": "1s", **replacements}.items():
        assert old in text
        text = text.replace(old, str(new))
    return yaml.safe_load(text)


def scrape_from_central(stack, job):
    file = stack.folder / "prometheus.yml"
    config = yaml.safe_load(file.read_text())
    others = [each for each in config["scrape_configs"] if each["job_name"] != "landwatch"]
    file.write_text(yaml.safe_dump(config | {"scrape_configs": [job, *others]}))


def laptop_agent(stack):
    config = example(
        "laptop-agent.yml",
        {
            "127.0.0.1:10418": stack.layout.exporters["laptop-1"],
            "https://prometheus.example.org": stack.prometheus.url,
        },
    )
    config["remote_write"][0]["queue_config"] = {"batch_send_deadline": "200ms"}
    (stack.folder / "agent.yml").write_text(yaml.safe_dump(config))
    (stack.folder / "remote-write-token").write_text("for-the-proxy\n")
    version = subprocess.run([program("prometheus"), "--version"], capture_output=True, text=True)
    is_old = "version 2." in version.stdout + version.stderr
    command = [
        program("prometheus"),
        "--enable-feature=agent" if is_old else "--agent",
        "--config.file=agent.yml",
        "--storage.agent.path=agent-data",
        f"--web.listen-address=127.0.0.1:{free_port()}",
    ]
    return background(command, stack.folder / "agent.log", cwd=stack.folder)


@pytest.mark.slow
def test_each_host_alerts_under_its_own_name_and_only_a_server_pages_when_it_goes(
    repo, tmp_path, monkeypatch
):
    repo.branch("agent/login")
    plain = support.stack.prometheus_command
    # Series that arrive by remote write linger for the look-back time, five minutes by default.
    flags = ["--web.enable-remote-write-receiver", "--query.lookback-delta=10s"]
    monkeypatch.setattr(support.stack, "prometheus_command", lambda *given: plain(*given) + flags)
    hosts = ("build-1", "desk-1", "laptop-1")

    def instances(series):
        return {labels["instance"] for labels in series}

    def away():
        return instances(labels for labels, _ in stack.query("landwatch:exporter_up == 0"))

    with Stack(tmp_path, hosts=hosts, minute=4) as stack:
        token = stack.folder / "landwatch-token"
        token.write_text("a-token-for-every-host\n")
        scraped = {f"{host}.example.org:10418": stack.layout.exporters[host] for host in hosts[:2]}
        scrape_from_central(stack, example("several-hosts.yml", scraped)["scrape_configs"][0])
        for host in hosts:
            guard = ["--web.bearer-token-file", token] if host != "laptop-1" else []
            stack.serve(repo, "--interval=1m", *guard, host=host)
        stack.start()
        with laptop_agent(stack):
            eventually(lambda: instances(stack.firing("LandwatchUnmergedBranch")) == set(hosts))

        for host in hosts[1:]:
            stack.stop(host)
        eventually(lambda: away() == set(hosts[1:]))
        # Last to go: by the time that it pages, the others would have.
        stack.stop("build-1")
        eventually(lambda: "build-1" in instances(stack.firing("LandwatchExporterDown")))

        assert instances(stack.firing("LandwatchExporterDown")) == {"build-1"}
        assert stack.firing("LandwatchScanStale") == []
        assert instances(stack.firing("LandwatchUnmergedBranch")) == set(hosts)
