"""The digest is sent once a day, whatever the clock, the store or Alertmanager do."""

import time
from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from landwatch.config.load import Flags, load_config
from landwatch.model.errors import UsageError
from landwatch.model.report import Report
from landwatch.report.digest import Digest
from landwatch.report.health import find_problems
from landwatch.store.reading import stored_history
from support.commands import eventually
from support.receivers import Receiver
from support.stack import Stack
from support.web import get, scanned

HOUR = 3600
NOON = datetime(2027, 1, 15, 11, tzinfo=UTC).timestamp()


@pytest.fixture
def alertmanager(monkeypatch):
    """A stand-in that keeps what it is handed, with the local time set to Berlin's."""
    receiver = Receiver()
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        patch.setenv("LANDWATCH_ALERTMANAGER_URL", receiver.url)
        time.tzset()
        yield receiver
    time.tzset()
    receiver.close()


def configured(tmp_path, digest='{at: "08:00"}'):
    (tmp_path / "config.yml").write_text(f"digest: {digest}\n")
    return load_config(Flags(config_file=str(tmp_path / "config.yml")))


def scans(scanned_at):
    return Report(repos=(scanned(scanned_at=scanned_at),), interval=60, git_version="")


def days(alertmanager):
    return [alert["labels"]["day"] for (alert,) in alertmanager.bodies]


@pytest.mark.parametrize(
    ("start", "expected"),
    [
        ("2027-03-26T23:00Z", ["27 02:30 CET", "28 03:00 CEST", "29 02:30 CEST"]),
        ("2027-10-29T22:00Z", ["30 02:30 CEST", "31 02:30 CEST", "01 02:30 CET"]),
    ],
)
def test_once_a_day_through_a_change_of_summer_time_with_a_restart_every_half_hour(
    alertmanager, tmp_path, start, expected
):
    config, sent = configured(tmp_path, "{at: 2:30}"), []
    for step in range(60 * 2):
        now = datetime.fromisoformat(start).timestamp() + step * HOUR / 2
        Digest().send_if_due(config, scans(now), now)
        if len(alertmanager.bodies) > len(sent):
            sent.append(time.strftime("%d %H:%M %Z", time.localtime(now)))

    assert sent == expected


def test_a_missed_day_is_covered_by_the_next_and_a_wrong_clock_repeats_or_stops_none(
    alertmanager, tmp_path
):
    config, digest = configured(tmp_path), Digest()
    for day in (0, 2, 0, 365, 2, 3):
        now = NOON + day * 24 * HOUR
        digest.send_if_due(config, scans(now), now)

    assert days(alertmanager) == ["2027-01-15", "2027-01-17", "2028-01-15", "2027-01-18"]
    description = alertmanager.bodies[1][0]["annotations"]["description"]
    assert description.startswith("Fri 15 Jan 12:00 to Sun 17 Jan 12:00 CET, in app")


def test_a_refusal_is_shown_and_tried_again(alertmanager, tmp_path):
    config, digest = configured(tmp_path), Digest()
    alertmanager.status = 503
    digest.send_if_due(config, scans(NOON), NOON)
    (problem,) = find_problems(replace(scans(NOON), digest_error=digest.error), NOON)
    assert problem.detail.endswith("answered HTTP 503")

    alertmanager.status = 200
    digest.send_if_due(config, scans(NOON), NOON + 10)

    assert (days(alertmanager), digest.error) == (["2027-01-15"], None)
    assert alertmanager.refused[0][0]["labels"] == alertmanager.bodies[0][0]["labels"]


def test_it_waits_for_scans_after_a_sleep_and_then_says_that_they_have_stopped(
    alertmanager, tmp_path
):
    config, digest, old = configured(tmp_path), Digest(), scans(NOON - 9 * HOUR)
    digest.send_if_due(config, old, NOON)
    assert days(alertmanager) == []

    digest.send_if_due(config, old, NOON + 600)

    assert alertmanager.bodies[0][0]["annotations"]["summary"].startswith("Incomplete")


def test_without_a_store_it_is_still_sent_once(alertmanager, tmp_path):
    (tmp_path / "file").touch()
    config, digest = replace(configured(tmp_path), state_dir=tmp_path / "file/state"), Digest()
    for _ in range(2):
        digest.send_if_due(config, scans(NOON), NOON)

    assert days(alertmanager) == ["2027-01-15"]


def test_a_digest_with_nowhere_to_go_is_named_before_it_is_due(tmp_path):
    digest = Digest()
    digest.send_if_due(configured(tmp_path, '{at: "23:59"}'), scans(NOON), NOON)

    assert "set LANDWATCH_ALERTMANAGER_URL" in digest.error


@pytest.mark.parametrize(
    ("written", "message"),
    [("{at: 24:00}", "not a time of day"), ("{at: 8}", "not a time of day"), ("{}", "needs `at`")],
)
def test_a_bad_time_is_refused(tmp_path, written, message):
    with pytest.raises(UsageError, match=message):
        configured(tmp_path, written)


def test_it_reaches_slack_and_the_relay_once_through_a_real_alertmanager(repo, tmp_path):
    repo.branch("agent/<!channel>")
    config, webhook = configured(tmp_path, '{at: "00:00"}'), Receiver()
    with Stack(tmp_path, relayed=("webhook",)) as stack:

        def serve():
            env = {"LANDWATCH_ALERTMANAGER_URL": stack.alertmanager.url, "TZ": zone}
            stack.serve(repo, "--config.file", config.file, env=env)

        # Where it is about noon, so that the date cannot change under the test.
        zone = f"NOON{time.gmtime().tm_hour - 12:+}"
        serve()
        stack.start_relay({"LANDWATCH_WEBHOOK_URL": webhook.url})
        stack.start_alertmanager()
        eventually(lambda: stack.slack.bodies and webhook.bodies, what="the digest")

        for name in ("host-a", "alertmanager"):
            stack.kill(name)
        stack.start_alertmanager()
        serve()
        scans_before = len(stored_history(config.state_dir))
        eventually(lambda: len(stored_history(config.state_dir)) > scans_before + 2)
        assert get(f"{stack.alertmanager.url}/api/v2/alerts").text.strip() == "[]"
        webhook.close()

    (message,) = stack.slack.messages("digest")
    assert "1 late, 0 landed; not watched for" in message
    assert "\nNeeds you (1)\n- agent/&lt;!channel&gt; · 2h" in message
    assert len([body for body in webhook.bodies if "Needs you (1)" in str(body)]) == 1
    assert stack.pagerduty.bodies == []
