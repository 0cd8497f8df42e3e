"""What `landwatch up` prints of the alerts in a real Alertmanager."""

import json
import time

from landwatch.model.times import format_time
from landwatch.stack.terminal import TerminalAlerts
from landwatch.system.http.client import request
from support.stack import Stack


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
