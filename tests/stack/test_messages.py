"""The routes and templates, in the real Alertmanager."""

import html
import json
from contextlib import ExitStack
from itertools import pairwise

import pytest
import yaml

from landwatch.stack.render import render
from landwatch.system.http.client import request
from support.bots import SECRET, DingTalkBot, FeishuBot, WeComBot
from support.commands import eventually
from support.receivers import Receiver
from support.stack import Stack, post_alerts

BOTS = {"feishu": FeishuBot, "dingtalk": DingTalkBot, "wecom": WeComBot}
TASK = {"alertname": "LandwatchUnlandedTask", "severity": "critical"}


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path) as stack:
        stack.start_alertmanager()
        yield stack


def test_eight_late_tasks_are_one_incident_that_names_them_all(stack):
    tasks = [TASK | {"subject": f"task-{number}"} for number in range(8)]
    names = [task["subject"] for task in tasks]
    post_alerts(stack.alertmanager.url, [*tasks, TASK | {"repo": "other"}])

    eventually(lambda: stack.pagerduty.incidents(*names) and stack.pagerduty.incidents("other"))
    assert len(stack.pagerduty.incidents()) == 2
    eventually(lambda: stack.slack.messages("[FIRING:8]", *names))

    post_alerts(stack.alertmanager.url, tasks, started=5, lasting=0)
    eventually(lambda: len(stack.pagerduty.open_incidents()) == 1)
    eventually(lambda: stack.slack.messages("[RESOLVED]", *names))


def test_a_cut_list_shows_what_fired_last_however_it_sorts(stack):
    backlog = [TASK | {"subject": f"old-{number}", "age": 9000} for number in range(2000)]
    post_alerts(stack.alertmanager.url, backlog, started=3600)
    post_alerts(stack.alertmanager.url, [TASK | {"subject": "x-recent", "age": 9999}], started=120)
    post_alerts(stack.alertmanager.url, [TASK | {"subject": "z-last <!channel>", "age": 99999}])

    (message,) = eventually(lambda: stack.slack.messages("and 1992 more, 2002 in all"))
    assert message.splitlines()[1] == "• z-last &lt;!channel&gt; in app"
    assert "x-recent" in message
    assert message.count("•") == 10
    (incident,) = eventually(lambda: stack.pagerduty.incidents("2002 in all"))
    assert incident["payload"]["custom_details"]["newest"].startswith("* z-last")
    assert len(json.dumps(incident)) < 3000


def test_a_drill_rings_as_an_incident_of_its_own(stack):
    post_alerts(stack.alertmanager.url, [{"repo": "landwatch-drill-ab12"}, {"subject": "real"}])

    (incident,) = eventually(stack.pagerduty.incidents)
    assert incident["payload"]["summary"].startswith("[DRILL] [FIRING:1]")
    assert "landwatch-drill-ab12" in incident["payload"]["summary"]
    assert incident["payload"]["severity"] == "critical"
    (real,) = eventually(lambda: stack.slack.messages("real"))
    assert "drill" not in real.lower()


def test_without_slack_a_warning_goes_to_pagerduty_as_a_warning(tmp_path):
    with Stack(tmp_path, slack_url=None) as stack:
        stack.start_alertmanager()
        post_alerts(stack.alertmanager.url, [{"subject": "agent/login"}])
        (incident,) = eventually(lambda: stack.pagerduty.incidents("agent/login"))
    assert incident["payload"]["severity"] == "warning"


AWKWARD = [
    "agent/{{ticket}}-x",
    "#123-fix",
    "key: value",
    "- item",
    '"quoted" {{ .Status }}',
    "[a, b]",
    "{{",
    "&anchor",
    "4711",
    "null",
    "100%s",
    "搜索",
]


def test_awkward_names_reach_every_receiver_as_they_are(tmp_path):
    said = tmp_path / "said"
    webhook = Receiver()
    with ExitStack() as held:
        bots = {name: held.enter_context(bot()) for name, bot in BOTS.items()}
        held.callback(webhook.close)
        stack = held.enter_context(Stack(tmp_path, relayed=(*bots, "webhook", "command")))
        env = {"LANDWATCH_WEBHOOK_URL": webhook.url, "LANDWATCH_NOTIFY_COMMAND": f"cat >> {said}"}
        env |= {f"LANDWATCH_{name.upper()}_WEBHOOK_URL": bot.url for name, bot in bots.items()}
        env |= {"LANDWATCH_FEISHU_SECRET": SECRET, "LANDWATCH_DINGTALK_SECRET": SECRET}
        stack.start_relay(env)
        stack.start_alertmanager()
        # A group for each, because what starts a text decides how it is read.
        alerts = [TASK | {"subject": name, "repo": name, "explanation": name} for name in AWKWARD]
        post_alerts(stack.alertmanager.url, alerts)

        channels = [lambda bot=bot: "\n".join(bot.texts) for bot in bots.values()]
        channels.append(lambda: "\n".join(body["text"] for body in list(webhook.bodies)))
        channels.append(lambda: said.read_text() if said.exists() else "")
        channels.append(lambda: html.unescape("\n".join(stack.slack.messages())))
        lines = [f"{name} in {name}: {name}" for name in AWKWARD]
        for text in channels:
            eventually(lambda text=text: all(line in text() for line in lines))
        eventually(lambda: len(stack.pagerduty.incidents()) == len(AWKWARD))
        details = [each["payload"]["custom_details"] for each in stack.pagerduty.incidents()]
        assert {each["firing"] for each in details} == {f"* {line}\n" for line in lines}
        assert {each["newest"].partition("Next: ")[2] for each in details} == {
            f"landwatch explain -- '{name}'" for name in AWKWARD
        }


def test_a_change_of_whose_move_it_is_follows_the_routes_and_sends_no_resolved(tmp_path):
    with Stack(tmp_path) as stack:
        file = stack.folder / "alertmanager.yml"
        config = yaml.safe_load(file.read_text())
        config["route"]["routes"][0]["routes"].append(
            {"matchers": ['waiting_on="reviewer"', 'agent="codex"'], "receiver": "landwatch-page"}
        )
        file.write_text(yaml.safe_dump(config))
        stack.start_alertmanager()
        moves = ("author", "checks", "reviewer", "maintainer")
        steps = [{}, {"agent": "unknown"}, {"agent": "codex"}]
        steps += [{"agent": "codex", "waiting_on": move} for move in moves]
        steps = [step | {"explanation": f"step {number}"} for number, step in enumerate(steps)]

        for before, step in pairwise([None, *steps]):
            post_alerts(stack.alertmanager.url, [step])
            if before:
                post_alerts(stack.alertmanager.url, [before], started=5, lasting=0)
            eventually(lambda step=step: stack.slack.messages(step["explanation"]))

        assert not stack.slack.messages("Resolved")
        (paged,) = stack.pagerduty.incidents()
        assert "step 5" in paged["payload"]["summary"]


def test_taken_work_that_lands_closes_its_incident(stack):
    taken = TASK | {"alertname": "LandwatchFindingTaken", "severity": "none"}
    post_alerts(stack.alertmanager.url, [TASK])
    eventually(stack.pagerduty.open_incidents)
    post_alerts(stack.alertmanager.url, [taken])
    eventually(lambda: b"suppressed" in request(f"{stack.alertmanager.url}/api/v2/alerts").body)

    post_alerts(stack.alertmanager.url, [taken, TASK], started=5, lasting=0)
    eventually(lambda: not stack.pagerduty.open_incidents())
    (resolved,) = eventually(lambda: stack.slack.messages("[RESOLVED]"))
    assert resolved.endswith("History: http://127.0.0.1:10418/work?since=7d&amp;repo=app&amp;q=any")


def test_alertmanager_starts_on_the_shipped_timings_with_no_warning(tmp_path):
    with Stack(tmp_path) as stack:
        render(stack.folder, stack.layout, stack.receivers)
        stack.start_alertmanager()
        assert "repeat_interval" not in (stack.folder / "alertmanager.log").read_text()
