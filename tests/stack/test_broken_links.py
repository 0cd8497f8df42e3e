"""Each link between a stuck branch and a person, broken on the real stack."""

import json
import signal
import time

import pytest
import yaml

from landwatch.system.http.client import request
from support.commands import eventually
from support.repos import DAY, Repo
from support.scanning import git_wrapper
from support.stack import Stack

DOWN = "LandwatchExporterDown"


def await_silent_heartbeat(stack):
    def watchdog_is_gone():
        alerts = json.loads(request(f"{stack.alertmanager.url}/api/v2/alerts").body)
        return all(alert["labels"]["alertname"] != "Watchdog" for alert in alerts)

    def no_ping_for_a_while():
        before = len(stack.heartbeat.bodies)
        time.sleep(3)
        return len(stack.heartbeat.bodies) == before

    if "alertmanager" in stack.processes:
        eventually(watchdog_is_gone)
    eventually(no_ping_for_a_while)
    assert all(ping["status"] == "firing" for ping in stack.heartbeat.bodies)


def edit_config(stack, name, change):
    file = stack.folder / name
    document = yaml.safe_load(file.read_text()) if file.exists() else {}
    change(document)
    file.write_text(yaml.safe_dump(document))
    stack.processes["prometheus"].send_signal(signal.SIGHUP)


def test_exporters_that_die_or_leave_discovery_page_and_resolve_nothing_until_retired(
    tmp_path, repo
):
    repo.branch("agent/login")
    with Stack(tmp_path, hosts=("killed", "left"), minute=2, resend=15) as stack:
        for host in ("killed", "left"):
            stack.serve(repo, "--interval=5s", host=host)
        stack.start()
        eventually(lambda: len(stack.slack.messages("FIRING", "agent/login")) == 2)

        stack.kill("killed")
        edit_config(
            stack, "prometheus.yml", lambda c: c["scrape_configs"][0]["static_configs"].pop()
        )
        for host in ("killed", "left"):
            eventually(lambda host=host: stack.pagerduty.open_incidents(DOWN, f"on {host}"))

        stack.stop("prometheus")
        stack.start_prometheus()
        restarted = time.time()
        eventually(lambda: stack.query(f"timestamp(up) > {restarted}"))
        stack.let_pass()
        assert len(stack.firing("LandwatchUnmergedBranch")) == 2
        assert len(stack.pagerduty.open_incidents(DOWN)) == 2
        assert not stack.slack.messages("Resolved", "agent/login")

        rule = {"record": "landwatch:retired", "expr": "vector(1)", "labels": {"instance": "left"}}
        groups = [{"name": "landwatch-retired", "rules": [rule]}]
        edit_config(stack, "retired.rules.yml", lambda rules: rules.update(groups=groups))
        eventually(lambda: not stack.pagerduty.open_incidents(DOWN, "on left"))
        eventually(lambda: stack.slack.messages("Resolved", "agent/login"))
        assert [each["instance"] for each in stack.firing("LandwatchUnmergedBranch")] == ["killed"]


def test_a_crash_loop_pages_and_resolves_nothing(tmp_path, repo):
    repo.branch("agent/login")
    with Stack(tmp_path, minute=4) as stack:
        stack.serve(repo)
        stack.start()
        eventually(lambda: stack.slack.messages("FIRING", "agent/login"))

        def crash_and_come_back():
            stack.kill("host-a")
            eventually(lambda: stack.query("landwatch:exporter_up == 0"))
            time.sleep(2)
            stack.serve(repo)
            eventually(lambda: stack.query("landwatch:exporter_up == 1"))
            return stack.pagerduty.incidents(DOWN)

        eventually(crash_and_come_back)
        assert len(crash_and_come_back()) == 1
        assert not stack.slack.messages("Resolved", "agent/login")


def test_a_scan_that_has_gone_blind_pages(tmp_path, repo):
    env = {"PATH": git_wrapper(tmp_path, 'case " $* " in *" status "*) exit 0; esac')}
    with Stack(tmp_path, minute=1) as stack:
        stack.serve(repo, "--interval=1m", env=env)
        stack.start()
        eventually(lambda: stack.pagerduty.incidents("SelfTestFailing", "dirty_worktree"))
        assert eventually(lambda: stack.query("landwatch_last_scan_success == 1"))


def test_the_heartbeat_stops_when_alertmanager_or_prometheus_dies(tmp_path):
    with Stack(tmp_path, resend=1) as stack:
        stack.start()
        stack.let_pass(2)
        stack.kill("alertmanager")
        await_silent_heartbeat(stack)

        stack.start_alertmanager()
        stack.let_pass(2)
        stack.kill("prometheus")
        await_silent_heartbeat(stack)


@pytest.mark.parametrize(("broken", "status"), [("pagerduty", 503), ("slack", 403)])
def test_refused_messages_are_reported_on_the_other_channel_and_stop_the_heartbeat(
    tmp_path, broken, status
):
    # With no exporter, the first alert is critical, and so goes to both.
    with Stack(tmp_path, minute=1.5) as stack:
        getattr(stack, broken).status = status
        other = stack.slack.messages if broken == "pagerduty" else stack.pagerduty.incidents
        stack.start()
        eventually(lambda: other("LandwatchNotificationsFailing", f"Sending to {broken}"))
        await_silent_heartbeat(stack)

        getattr(stack, broken).status = 200
        stack.let_pass(1)


def test_a_relay_that_cannot_deliver_is_reported_and_stops_the_heartbeat(tmp_path):
    with Stack(tmp_path, minute=1.5, relayed=("command",)) as stack:
        stack.start_relay({"LANDWATCH_NOTIFY_COMMAND": "false"})
        stack.start()
        eventually(lambda: stack.slack.messages("NotificationsFailing", "Sending to command"))
        await_silent_heartbeat(stack)


def test_first_start_a_quick_restart_and_a_sleep_page_nobody(tmp_path):
    repo = Repo.create(tmp_path / "repo", age=30 * DAY)
    for number in range(4):
        repo.branch(f"backlog/{number}")
    with Stack(tmp_path, minute=5) as stack:
        stack.serve(repo, "--interval=2s")
        stack.start()
        eventually(lambda: stack.slack.messages("[FIRING:4]"))

        stack.stop("prometheus")
        stack.stop("host-a")
        stack.serve(repo, "--interval=2s")
        stack.start_prometheus()
        restarted = time.time()
        eventually(lambda: stack.query(f"timestamp(landwatch_build_info) > {restarted}"))
        stack.let_pass(2)

        # Longer than it takes for an exporter to be down or a scan to be stale.
        for number, pause in ((signal.SIGSTOP, 30), (signal.SIGCONT, 0)):
            for process in stack.processes.values():
                process.send_signal(number)
            time.sleep(pause)
        woke = time.time()
        eventually(lambda: stack.query(f"landwatch_last_scan_timestamp_seconds > {woke}"))
        stack.let_pass()
        assert len(stack.firing("LandwatchUnmergedBranch")) == 4
        assert not stack.pagerduty.bodies
