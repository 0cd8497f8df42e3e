"""The routes and templates, in the real Alertmanager."""

import json

import pytest

from support.commands import eventually
from support.stack import Stack, post_alerts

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
    assert incident["payload"]["custom_details"]["newest"].startswith("z-last")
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
