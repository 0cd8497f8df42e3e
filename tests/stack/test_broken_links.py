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
from support.stack import Stack, post_alerts

DOWN = "LandwatchExporterDown"
FAILING = "LandwatchNotificationsFailing"


def await_silent_heartbeat(stack):
    def watchdog_is_gone():
        alerts = json.loads(request(f"{stack.alertmanager.url}/api/v2/alerts").body)
        return all(alert["labels"]["alertname"] != "Watchdog" for alert in alerts)

    def no_ping_for_a_while():
        before = len(stack.heartbeat.bodies)
        time.sleep(2.5)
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


def test_exporters_that_go_blind_die_leave_or_crash_page_and_resolve_nothing_until_retired(
    tmp_path, repo
):
    """The hosts share one stack, so that their waits overlap."""
    repo.branch("agent/login")
    blind = {"PATH": git_wrapper(tmp_path, 'case " $* " in *" status "*) exit 0; esac')}
    with Stack(tmp_path, hosts=("crashing", "killed", "left"), minute=3, resend=15) as stack:
        # Prometheus 3 then orders the rules by what they read. Prometheus 2.42 ignores it.
        stack.prometheus_flags.append("--enable-feature=concurrent-rule-eval")
        for host, env in (("left", blind), ("killed", None), ("crashing", None)):
            stack.serve(repo, "--interval=5s", host=host, env=env)
        stack.start()
        eventually(lambda: len(stack.slack.messages("FIRING", "agent/login")) == 3)
        stack.kill("killed")

        def crash_and_come_back():
            stack.kill("crashing")
            eventually(lambda: stack.query('landwatch:exporter_up{instance="crashing"} == 0'))
            time.sleep(1.5)
            stack.serve(repo, "--interval=5s", host="crashing")
            eventually(lambda: stack.query('landwatch:exporter_up{instance="crashing"} == 1'))
            return stack.pagerduty.incidents(DOWN, "on crashing")

        eventually(crash_and_come_back)
        eventually(lambda: stack.pagerduty.incidents("SelfTestFailing", "dirty_worktree", "left"))
        assert stack.query('landwatch_last_scan_success{instance="left"} == 1')

        edit_config(
            stack, "prometheus.yml", lambda c: c["scrape_configs"][0]["static_configs"].pop()
        )
        assert len(crash_and_come_back()) == 1
        for host in ("killed", "left"):
            eventually(lambda host=host: stack.pagerduty.open_incidents(DOWN, f"on {host}"))

        stack.stop("prometheus")
        stack.start_prometheus()
        restarted = time.time()
        eventually(lambda: stack.query(f"timestamp(up) > {restarted}"))
        stack.let_pass(2)
        assert len(stack.firing("LandwatchUnmergedBranch")) == 3
        for host in ("killed", "left"):
            assert stack.pagerduty.open_incidents(DOWN, f"on {host}")
        assert not stack.slack.messages("Resolved", "agent/login")

        rule = {"record": "landwatch:retired", "expr": "vector(1)", "labels": {"instance": "left"}}
        groups = [{"name": "landwatch-retired", "rules": [rule]}]
        edit_config(stack, "retired.rules.yml", lambda rules: rules.update(groups=groups))
        eventually(lambda: not stack.pagerduty.open_incidents(DOWN, "on left"))
        eventually(lambda: stack.slack.messages("Resolved", "agent/login"))
        still = {each["instance"] for each in stack.firing("LandwatchUnmergedBranch")}
        assert still == {"crashing", "killed"}


def test_one_slack_429_is_retried_quietly_and_lasting_refusals_page_and_stop_the_heartbeat(
    tmp_path,
):
    with Stack(tmp_path, minute=0.6, resend=1) as stack:
        stack.start()
        eventually(lambda: stack.query("alertmanager_notifications_failed_total"))
        # With no exporter, this is the only alert. It must not take the 429.
        eventually(lambda: stack.slack.messages(DOWN))
        stack.slack.next_statuses = [429]
        post_alerts(stack.alertmanager.url, [{"subject": "throttled"}])
        eventually(lambda: stack.slack.messages("throttled"))
        assert len(stack.slack.refused) == 1
        stack.let_pass(6)
        assert not stack.query(f'last_over_time(ALERTS{{alertname="{FAILING}"}}[1h])')

        stack.slack.status = 403
        post_alerts(stack.alertmanager.url, [{"subject": "refused"}])
        eventually(lambda: stack.pagerduty.incidents(FAILING, "Sending to slack"))
        await_silent_heartbeat(stack)

        stack.slack.status = 200
        stack.let_pass(1)


def test_the_heartbeat_stops_while_pagerduty_the_relay_alertmanager_or_prometheus_fails(tmp_path):
    refusing = tmp_path / "refusing"
    with Stack(tmp_path, minute=0.4, resend=1, relayed=("command",)) as stack:
        # With no exporter, the first alert is critical, and so goes everywhere.
        stack.pagerduty.status = 503
        stack.start_relay({"LANDWATCH_NOTIFY_COMMAND": f"test ! -e {refusing}"})
        stack.start()
        eventually(lambda: stack.slack.messages(FAILING, "Sending to pagerduty"))
        await_silent_heartbeat(stack)
        stack.pagerduty.status = 200
        eventually(lambda: not stack.firing(FAILING))
        stack.let_pass(1)

        refusing.touch()
        post_alerts(stack.alertmanager.url, [{"subject": "refused"}])
        eventually(lambda: stack.slack.messages(FAILING, "Sending to command"))
        await_silent_heartbeat(stack)
        refusing.unlink()
        stack.let_pass(2)

        stack.kill("alertmanager")
        await_silent_heartbeat(stack)

        stack.start_alertmanager()
        stack.let_pass(2)
        stack.kill("prometheus")
        await_silent_heartbeat(stack)


@pytest.mark.slow
def test_first_start_a_quick_restart_and_a_sleep_page_nobody(tmp_path):
    repo = Repo.create(tmp_path / "repo", age=30 * DAY)
    for number in range(4):
        repo.branch(f"backlog/{number}")
    with Stack(tmp_path, minute=3) as stack:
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
        for number, pause in ((signal.SIGSTOP, 17), (signal.SIGCONT, 0)):
            for process in stack.processes.values():
                process.send_signal(number)
            time.sleep(pause)
        woke = time.time()
        eventually(lambda: stack.query(f"landwatch_last_scan_timestamp_seconds > {woke}"))
        stack.let_pass()
        assert len(stack.firing("LandwatchUnmergedBranch")) == 4
        assert not stack.pagerduty.bodies
