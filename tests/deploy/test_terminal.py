"""What `landwatch up` prints of the alerts in a real Alertmanager."""

import json
import time

from landwatch.model.times import format_time
from landwatch.stack.terminal import TerminalAlerts
from landwatch.system.http.client import request
from support.stack import Stack, post_alerts


def test_the_digest_is_printed_whole_and_once_and_never_resolves(tmp_path):
    digest = {
        "labels": {"alertname": "LandwatchDigest", "service": "landwatch"},
        "annotations": {"summary": "Since yesterday", "description": "2 landed\n1 lost \x1b[2J"},
        "startsAt": format_time(time.time() - 60),
    }

    def news_after_posting(lasting):
        body = json.dumps([digest | {"endsAt": format_time(time.time() + lasting)}]).encode()
        headers = {"Content-Type": "application/json"}
        assert request(f"{stack.alertmanager.url}/api/v2/alerts", body, headers).status == 200
        return terminal.news()

    with Stack(tmp_path) as stack:
        stack.start_alertmanager()
        terminal = TerminalAlerts(stack.alertmanager.url)
        title, landed, lost = news_after_posting(600)
        assert news_after_posting(600) == news_after_posting(-5) == []

    assert title.endswith(" Since yesterday")
    assert landed == "    2 landed"
    assert lost.startswith("    1 lost ")
    assert "\x1b" not in lost


def test_work_that_stays_late_is_announced_once_whoever_it_waits_on(tmp_path):
    with Stack(tmp_path) as stack:
        stack.start_alertmanager()
        url = stack.alertmanager.url
        terminal = TerminalAlerts(url)
        post_alerts(url, [{"waiting_on": "author"}, {"alertname": "Internal", "severity": "none"}])
        assert ["FIRING" in line for line in terminal.news()] == [True, False, False]

        post_alerts(url, [{"waiting_on": "reviewer"}])
        post_alerts(url, [{"waiting_on": "author"}], started=60, lasting=-5)
        assert terminal.news() == []

        post_alerts(url, [{"waiting_on": "reviewer"}], started=60, lasting=-5)
        assert "RESOLVED LandwatchUnmergedBranch" in terminal.news()[0]
