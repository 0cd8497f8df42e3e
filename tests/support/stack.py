"""The real Prometheus and Alertmanager on the rendered files, with only the timings shortened.

with Stack(tmp_path) as stack:
    stack.serve(repo)
    stack.start()
    eventually(lambda: stack.slack.messages("FIRING", "agent/login"))
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import msgspec

from landwatch.model.times import format_time
from landwatch.stack.programs import alertmanager_command, find_program, prometheus_command
from landwatch.stack.receivers import Receivers
from landwatch.stack.render import RELAY_TOKEN_FILE, Layout, render, write_private
from landwatch.system.http.address import Address
from landwatch.system.http.client import UnreachableError, request
from landwatch.system.stack_addresses import Addresses, addresses_file
from support.commands import LANDWATCH, eventually, free_port
from support.receivers import ROUTING_KEY, PagerDuty, Receiver, Slack

_SHORTENED_EXPORTER = """
import runpy
from landwatch.checks import escalation
escalation.PILE_UP_AFTER *= {minute} / 60
runpy.run_module("landwatch", run_name="__main__")
"""


def program(name):
    found = find_program(name)
    assert found, f"{name} is not on PATH; `make test` installs it"
    return found


def answers(url):
    with suppress(UnreachableError):
        return request(url).status == 200


def post_alerts(url, alerts, started=0, lasting=600):
    """Hand Alertmanager alerts as the rules would. Each is labels, `age` and `explanation`."""
    now, body = time.time(), []
    for alert in alerts:
        labels = {"alertname": "LandwatchUnmergedBranch", "severity": "warning", "repo": "app"}
        labels |= {"service": "landwatch", "instance": "host-a", "subject": "any", **alert}
        why = f": {labels.pop('explanation')}" if "explanation" in labels else ""
        annotations = {
            "summary": "Work is stuck",
            "description": f"{labels['subject']} in {labels['repo']}{why}",
            "command": f"landwatch explain -- '{labels['subject']}'",
            "age_seconds": f"{labels.pop('age', 7200):010}",
            "runbook_url": f"http://127.0.0.1:10418/runbooks/{labels['alertname']}",
        }
        times = {"startsAt": format_time(now - started), "endsAt": format_time(now + lasting)}
        body.append({"labels": labels, "annotations": annotations, **times})
    headers = {"Content-Type": "application/json"}
    assert request(f"{url}/api/v2/alerts", json.dumps(body).encode(), headers).status == 200


def shorten_rules(folder, minute):
    """Make each minute in the rules last `minute` seconds."""
    _edit(
        folder / "landwatch.rules.yml",
        (r"interval: 15s", "interval: 500ms"),
        (r"\* 60\b", f"* {minute}"),
        (r"\[(\d+)m\]", lambda match: f"[{int(match[1]) * minute * 1000:.0f}ms]"),
    )


def shorten(folder, minute):
    """Shorten the rules, and make everything else happen at once."""
    shorten_rules(folder, minute)
    _edit(folder / "prometheus.yml", (r"_interval: 15s", "_interval: 1s"))
    _edit(
        folder / "alertmanager.yml",
        (r"group_wait: [1-9]\w+", "group_wait: 1s"),
        (r"group_interval: \w+", "group_interval: 1s"),
        (r"repeat_interval: 50s", "repeat_interval: 500ms"),
    )


def _edit(file, *replacements):
    text = file.read_text()
    for pattern, replacement in replacements:
        text, count = re.subn(pattern, replacement, text)
        assert count, f"{file.name} no longer has {pattern}"
    file.write_text(text)


class Stack:
    """Exporters are known by their `hosts` names, which are their `instance` labels.

    A rule's minute lasts `minute` seconds: at 4, the exporter is down after 8 s, a scan is stale
    after 20 s, and work piles up after 2 minutes. Lower it only in a test that waits for those.
    `receivers` replaces fields of `Receivers`, such as `slack_url=None` or `relayed=("webhook",)`.
    """

    def __init__(self, folder, hosts=("host-a",), minute=30, resend=5, **receivers):
        self.folder = Path(folder) / "stack"
        self.slack, self.pagerduty, self.heartbeat = Slack(), PagerDuty(), Receiver()
        self.processes = {}
        self.prometheus_flags = []
        self._minute, self._resend = minute, resend
        ports = set()
        while len(ports) < len(hosts) + 3:
            ports.add(free_port())
        addresses = (Address("127.0.0.1", port) for port in ports)
        self.layout = Layout(
            exporters={host: next(addresses) for host in hosts},
            prometheus=next(addresses),
            alertmanager=next(addresses),
            relay=next(addresses),
        )
        self.prometheus, self.alertmanager = self.layout.prometheus, self.layout.alertmanager
        stand_ins = {
            "slack_url": self.slack.url,
            "pagerduty_key": ROUTING_KEY,
            "pagerduty_url": self.pagerduty.url,
            "heartbeat_url": self.heartbeat.url,
        }
        self.receivers = Receivers(**stand_ins | receivers)
        render(self.folder, self.layout, self.receivers)
        shorten(self.folder, minute)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        for name in list(self.processes):
            # An exporter has git processes of its own to end.
            (self.kill if name in ("prometheus", "alertmanager") else self.stop)(name)
        for receiver in (self.slack, self.pagerduty, self.heartbeat):
            receiver.close()
        for log in self.folder.glob("*.log") if failure else ():
            print(f"--- {log.name}\n{log.read_text()[-3000:]}")

    def serve(self, *args, host=None, env=None):
        """Run `landwatch serve --interval 1s ARGS`, and return once it answers.

        The first host uses LANDWATCH_STATE_DIR, where doctor and drill find the stack's addresses.
        """
        first = next(iter(self.layout.exporters))
        host = host or first
        address = self.layout.exporters[host]
        own = {} if host == first else {"LANDWATCH_STATE_DIR": str(self.folder / f"{host}-state")}
        command = [sys.executable, "-c", _SHORTENED_EXPORTER.format(minute=self._minute)]
        command += ["serve", f"--web.listen-address={address}", "--interval=1s"]
        return self._run(host, [*command, *map(str, args)], address, own | (env or {}))

    def start(self):
        """Start Alertmanager and Prometheus, which takes five more seconds to find its targets."""
        self.start_alertmanager()
        self.start_prometheus()
        addresses = Addresses(
            exporter=next(iter(self.layout.exporters.values())).url,
            prometheus=self.prometheus.url,
            alertmanager=self.alertmanager.url,
            relay=self.layout.relay.url if self.receivers.relayed else None,
        )
        file = addresses_file(Path(os.environ["LANDWATCH_STATE_DIR"]))
        write_private(file, msgspec.json.encode(addresses).decode())

    def start_prometheus(self):
        command = prometheus_command(program("prometheus"), self.prometheus, self.folder / "tsdb")
        # Alertmanager takes an alert as resolved after four of these without a word.
        command.append(f"--rules.alert.resend-delay={self._resend}s")
        command.append("--scrape.discovery-reload-interval=100ms")
        self._run("prometheus", command + self.prometheus_flags, self.prometheus)

    def start_alertmanager(self):
        data = self.folder / "notifications"
        command = alertmanager_command(program("alertmanager"), self.alertmanager, data)
        self._run("alertmanager", command, self.alertmanager)

    def start_relay(self, env):
        """`env` holds the variables of the destinations that `relayed` names."""
        token = {"LANDWATCH_RELAY_TOKEN_FILE": str(self.folder / RELAY_TOKEN_FILE)}
        command = [*LANDWATCH, "relay", f"--web.listen-address={self.layout.relay}"]
        self._run("relay", command, self.layout.relay, token | env)

    def stop(self, name):
        """Stop a host's exporter, "prometheus", "alertmanager" or "relay"."""
        self.processes[name].terminate()
        with suppress(subprocess.TimeoutExpired):
            self.processes[name].wait(30)
        self.kill(name)

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def query(self, expression):
        """Return (labels, value) for each series."""
        answer = request(f"{self.prometheus.url}/api/v1/query?{urlencode({'query': expression})}")
        assert answer.status == 200, answer.body
        result = json.loads(answer.body)["data"]["result"]
        return [(each["metric"], float(each["value"][1])) for each in result]

    def firing(self, alert):
        """The labels of each such alert in Prometheus."""
        return [labels for labels, _ in self.query(f'ALERTS{{alertname="{alert}"}}')]

    def let_pass(self, pings=3):
        """Wait for some more heartbeats: proof that the whole path has had time to act."""
        wanted = len(self.heartbeat.bodies) + pings
        eventually(lambda: len(self.heartbeat.bodies) >= wanted, what="more heartbeats")

    def _run(self, name, command, address, env=None):
        log = self.folder / f"{name}.log"
        with log.open("ab") as output:
            process = self.processes[name] = subprocess.Popen(
                command,
                cwd=self.folder,
                env=os.environ | (env or {}),
                stdout=output,
                stderr=output,
            )
        path = "/-/ready" if name in ("prometheus", "alertmanager") else "/-/healthy"
        eventually(lambda: process.poll() is not None or answers(address.url + path), what=name)
        assert process.poll() is None, log.read_text()
        return process
