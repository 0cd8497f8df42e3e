"""From git to the person on call, through the real exporter, Prometheus and Alertmanager."""

import html
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest

from landwatch.system.http.client import request
from support.commands import PROJECT, eventually, landwatch
from support.repos import HOUR, Repo
from support.scanning import git_wrapper, write_config
from support.stack import Stack, shorten_rules


def test_a_branch_reaches_slack_a_merge_resolves_it_and_a_hung_scan_pages(tmp_path, repo):
    hang, healthy = tmp_path / "hang", Repo.create(tmp_path / "healthy")
    env = {
        "PATH": git_wrapper(
            tmp_path,
            f'case "$* $PWD $GIT_DIR" in *{repo}*) while [ -e {hang} ]; do sleep 1; done; esac',
        )
    }
    repo.branch("agent/login")
    with Stack(tmp_path, hosts=("host-a", "host-b"), minute=2) as stack:
        stack.serve(repo, healthy, "--interval=2s", env=env)
        stack.serve(repo, "--interval=3s", "--limit=unmerged_branch=off", host="host-b")
        stack.start()

        (message, *_) = eventually(lambda: stack.slack.messages("FIRING", "UnmergedBranch"))
        assert f"agent/login in {repo} on host-a, for 2h" in message
        assert re.search(r"for 2h [^:]*: 1 commit", message)
        assert f"Next: landwatch explain -C '{repo}' -- 'agent/login'" in message
        runbook = stack.slack.bodies[0]["attachments"][0]["title_link"]
        assert b"Mitigation" in request(runbook).body
        stack.let_pass(1)

        repo.squash("agent/login")
        (resolved,) = eventually(lambda: stack.slack.messages("[RESOLVED]", "agent/login"))
        assert f": landed as {repo.tip()[:12]}" in resolved
        assert b"agent/login" in request(html.unescape(resolved.partition("History: ")[2])).body
        stack.let_pass(1)

        hang.touch()
        eventually(lambda: stack.pagerduty.open_incidents("LandwatchScanStale", str(repo)))
        stale = stack.firing("LandwatchScanStale")
        assert [(each["instance"], each["repo"]) for each in stale] == [("host-a", str(repo))]
        stack.let_pass(1)

        hang.unlink()
        eventually(lambda: not stack.pagerduty.open_incidents("LandwatchScanStale"))
        stack.let_pass(1)
        assert not stack.pagerduty.incidents("agent/login")
        assert {ping["status"] for ping in stack.heartbeat.bodies} == {"firing"}


def test_the_command_in_an_alert_is_safe_to_paste_and_labels_reach_it(tmp_path):
    repo = Repo.create(tmp_path / "it's $(touch pwned)" / "repo")
    branch = "x';touch${IFS}pwned;'`id`&<!channel>"
    repo.branch(branch, {"new.txt": "new\n"})
    worktree = repo.worktree("wt\x15touch pwned\n", "--detach")
    worktree.write({"draft.txt": "draft\n"})
    worktree.idle()
    config = tmp_path / "config.yml"
    config.write_text("labels: {team: web}\nbranch_labels: {'x*': {team: api}}\n")
    with Stack(tmp_path) as stack:
        stack.serve(repo, "--config.file", config, "--interval=1m")
        stack.start()
        (explain,) = eventually(lambda: stack.slack.messages("UnmergedBranch"))
        (scan,) = eventually(lambda: stack.slack.messages("DirtyWorktree"))
        assert stack.firing("LandwatchUnmergedBranch")[0]["team"] == "api"
        assert stack.firing("LandwatchDirtyWorktree")[0]["team"] == "web"

    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    for message, named in ((explain, "new.txt"), (scan, r"wt\x15touch pwned\n")):
        assert not re.search(r"[<>\x00-\x09\x0b-\x1f]", message)
        command = html.unescape(message.partition("Next: ")[2])
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True)
        assert named in done.stdout.decode(), done.stderr
    assert not list(tmp_path.rglob("pwned"))


def test_a_pile_up_and_a_left_warning_each_page_once_across_restarts(tmp_path, repo):
    for name in ("one", "two", "three"):
        repo.branch(name)
    left = Repo.create(tmp_path / "left")
    left.branch("forgotten")
    config = tmp_path / "config.yml"
    config.write_text(f"repos: [{repo}, {{path: {left}, escalate_after: 5s}}]\n")
    with Stack(tmp_path, minute=0.5, resend=15) as stack:
        serve = ("--config.file", config, "--interval=2s")
        stack.serve(*serve)
        stack.start()
        (pile,) = eventually(lambda: stack.pagerduty.incidents("LandwatchWorkPilingUp"))
        (ignored,) = eventually(lambda: stack.pagerduty.incidents("LandwatchWorkUnattended"))
        assert f"3 late in {repo} on host-a" in pile["payload"]["summary"]
        assert "forgotten (left for" in ignored["payload"]["summary"]

        stack.stop("prometheus")
        stack.stop("host-a")
        stack.start_prometheus()
        stack.serve(*serve)
        restarted = time.time()
        eventually(lambda: stack.query(f"landwatch_last_scan_timestamp_seconds > {restarted}"))
        stack.let_pass()
        keys = {pile["dedup_key"], ignored["dedup_key"]}
        sent = [body for body in stack.pagerduty.bodies if body["dedup_key"] in keys]
        assert [body["event_action"] for body in sent] == ["trigger", "trigger"]

        repo.squash("one")
        assert landwatch("close", "-C", left, "forgotten", "--reason=dropped").returncode == 0
        eventually(lambda: not stack.pagerduty.open_incidents("LandwatchWork"))


@pytest.mark.slow
def test_the_rules_of_the_first_release_fire_escalate_hold_and_resolve(tmp_path, repo):
    for name in ("one", "two", "three"):
        repo.branch(name)
    config = write_config(tmp_path, "escalate_after: 2s\n")
    released = PROJECT / "tests/fixtures/rules-v1/landwatch.rules.yml"
    with Stack(tmp_path, resend=15) as stack:
        (stack.folder / released.name).write_text(released.read_text())
        shorten_rules(stack.folder, minute=0.2)
        stack.serve(repo, "--config.file", config)
        stack.start()
        eventually(lambda: stack.slack.messages("[FIRING:3] LandwatchUnmergedBranch", "Next: land"))
        for alert in ("LandwatchWorkPilingUp", "LandwatchWorkUnattended"):
            eventually(lambda alert=alert: stack.pagerduty.open_incidents(alert))
        repo.squash("one")
        eventually(lambda: stack.slack.messages("Resolved:\n• one in", "History: "))

        stack.kill("host-a")
        eventually(lambda: stack.pagerduty.open_incidents("LandwatchExporterDown"))
        assert len(stack.firing("LandwatchUnmergedBranch")) == 2
        assert not stack.query("prometheus_rule_evaluation_failures_total > 0")


def test_two_clones_notify_once_and_a_taken_finding_is_quiet_until_it_is_released(tmp_path, repo):
    remote = repo.add_remote()
    repo.branch("agent/sso", age=30 * HOUR)
    repo.git("push", "-q", "origin", "agent/sso")
    repo.git("clone", "-q", f"file://{remote}", str(tmp_path / "second"))
    second = Repo(tmp_path / "second")
    second.git("branch", "agent/sso", "origin/agent/sso", age=30 * HOUR)
    with Stack(tmp_path, hosts=("host-a", "host-b")) as stack:
        routes = stack.folder / "alertmanager.yml"
        routes.write_text(routes.read_text().replace("repeat_interval: 2h", "repeat_interval: 1s"))
        stack.serve(repo)
        stack.serve(second, host="host-b")
        stack.start()

        def reminders():
            return stack.slack.messages("FIRING", "agent/sso")

        eventually(lambda: len(stack.query('landwatch_late_finding_info{pushed_to!=""}')) == 2)
        eventually(lambda: len(reminders()) >= 2)
        assert len(stack.query('last_over_time(ALERTS{subject="agent/sso"}[1h])')) == 1

        take = ("take", "agent/sso", "-C", repo, "--by=ann")
        assert landwatch(*take).returncode == 0
        eventually(lambda: stack.firing("LandwatchFindingTaken"))
        stack.let_pass(2)
        before = len(stack.slack.bodies)
        stack.let_pass(4)
        assert len(stack.slack.bodies) == before
        assert stack.firing("LandwatchAwaitingMerge")

        assert landwatch(*take, "--release").returncode == 0
        eventually(lambda: len(reminders()) > before)
        assert not stack.slack.messages("Resolved")
        assert not stack.slack.messages("Taken")


def add_branches(repo, ages):
    commits = (
        f"commit refs/heads/{name}\n"
        f"committer Agent <agent@example.org> {time.time() - age:.0f} +0000\ndata 0\n"
        f"from refs/heads/main\nM 644 inline new.txt\ndata {len(name)}\n{name}\n"
        for name, age in ages.items()
    )
    repo.git("fast-import", "--quiet", stdin="".join(commits))


@pytest.mark.slow
def test_a_storm_is_a_few_short_messages_with_a_total_and_the_newest(tmp_path):
    for number in range(20):
        repo = Repo.create(tmp_path / "code" / f"{number:02}", age=9 * HOUR)
        ages = {f"agent/{each}": 3 * HOUR + each for each in range(100)}
        if number == 11:
            del ages["agent/0"]
            ages["z<!channel>"] = 2 * HOUR
        add_branches(repo, ages)
    with Stack(tmp_path, resend=60) as stack:
        for name, often, seldom in (
            ("landwatch.rules.yml", "interval: 500ms", "interval: 5s"),
            ("prometheus.yml", "scrape_interval: 1s", "scrape_interval: 5s"),
            ("alertmanager.yml", "group_interval: 1s", "group_interval: 10s"),
            ("alertmanager.yml", "group_wait: 1s", "group_wait: 3s"),
        ):
            (stack.folder / name).write_text(
                (stack.folder / name).read_text().replace(often, seldom)
            )
        stack.serve(tmp_path / "code" / "*", "--interval=10m")
        eventually(lambda: request(f"{stack.layout.exporters['host-a'].url}/-/ready").status == 200)
        stack.start()
        (message,) = eventually(lambda: stack.slack.messages("2000 in all"))

    assert "• z&lt;!channel&gt; in " in message
    assert len(stack.slack.bodies) <= 4
    for body in map(json.dumps, stack.slack.bodies):
        assert "<!" not in body
        assert len(body) < 3000
    assert not stack.pagerduty.bodies
