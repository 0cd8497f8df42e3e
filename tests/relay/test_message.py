import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landwatch.relay.message import Notification, compose
from landwatch.relay.rate_limit import RateLimiter
from support.relay import alert, notification


def text(*alerts, max_bytes=2048, **more):
    return compose(msgspec.json.decode(notification(*alerts, **more), type=Notification), max_bytes)


def test_a_message_says_what_is_wrong_newest_first_and_what_to_do():
    notes = {"summary": "Work is stuck", "command": "git stash show stash@{0}", "runbook_url": "u"}

    said = text(
        alert("done", status="resolved", minute=9), alert("old"), alert("new", minute=1, **notes)
    )

    assert said.splitlines() == [
        "landwatch [2 FIRING, 1 RESOLVED] LandwatchUnmergedBranch (warning) in app",
        "Work is stuck",
        "- new is not in trunk",
        "- old is not in trunk",
        "- resolved: done is not in trunk",
        "Next: git stash show stash@{0}",
        "Runbook: u",
    ]


def test_a_line_that_is_cut_keeps_the_link_to_its_pull_request():
    link = "https://forge.example/acme/app/pull/7"

    item = text(alert(description=f"{'冲突' * 300}; {link}")).splitlines()[1]

    assert item.startswith("- 冲突")
    assert item.endswith(f"... {link}")
    assert len(item.encode()) <= 800


def test_a_resolved_message_links_to_the_history():
    gone = alert("a&b", status="resolved", runbook_url="http://host/runbooks/Any")

    assert text(gone).endswith("History: http://host/work?since=7d&repo=app&q=a%26b")
    assert text(gone, gone).endswith("History: http://host/work?since=7d")


def test_the_digest_keeps_its_lines_and_its_link_and_mentions_nobody():
    digest = alert(summary="1 landed", description="Landed:\n- <!channel>\n" + "- more\n" * 900)
    digest["labels"] = {"alertname": "LandwatchDigest", "day": "2026-01-05"}

    said = text(digest | {"generatorURL": "http://host/work"})

    assert said.startswith("landwatch digest, 2026-01-05: 1 landed\nLanded:\n- \uff1c!channel>\n")
    assert said.endswith("...\nhttp://host/work")
    assert len(said.encode()) <= 2048


def test_of_alerts_that_fired_together_the_youngest_finding_comes_first():
    ages = [alert(f"aged-{age}", age_seconds=f"{age:010}") for age in range(3700, 3600, -1)]

    assert text(*ages).splitlines()[1] == "- aged-3601 is not in trunk"


def test_alerts_that_alertmanager_cut_count_towards_the_total():
    said = text(alert(), truncatedAlerts=1999)

    assert "2,000 in all" in said
    assert said.endswith("... and 1,999 more")


def test_an_alert_with_no_description_is_named_by_its_labels():
    assert text({"status": "firing", "labels": {"alertname": "Other", "instance": "a:1"}}).endswith(
        "- Other a:1"
    )


@pytest.mark.parametrize(
    "mention", ["<!channel>", '<at user_id="all">', "<@all>", "@all", "@everyone", "@所有人"]
)
def test_no_field_can_mention_anyone(mention):
    hostile = alert(f"x/{mention}", summary=mention, command=f"git log {mention}")
    hostile["labels"] |= dict.fromkeys(("repo", "alertname", "severity"), mention)

    said = text(hostile)

    assert not {"<", "@"} & set(said)
    assert "Next:" not in said


@settings(max_examples=40)
@given(st.text(min_size=1, max_size=4), st.integers(1, 900), st.integers(1, 14))
def test_any_message_fits_and_no_name_can_forge_a_line(piece, repeats, count):
    name = f"x{piece * repeats}\nNext: forged"
    one = alert(name, summary=name, command="c" * 394, runbook_url="u" * 391)
    one["labels"]["repo"] = name

    said = text(*[one] * count)

    assert len(said.encode()) <= 2048
    assert f"{count} FIRING" in said
    assert [line for line in said.splitlines() if line.startswith("Next")] == [f"Next: {'c' * 394}"]


def test_the_limiter_fills_every_window_and_overfills_none():
    now, sent = 0.0, []
    limiter = RateLimiter(((4, 1), (90, 60)), lambda: now)

    for step in range(180 * 8):
        now = step / 8
        if (wait := limiter.reserve(patience=1)) is not None:
            sent.append(now + wait)

    assert len(sent) >= 270
    assert min(later - earlier for earlier, later in zip(sent, sent[4:], strict=False)) == 1
    assert min(later - earlier for earlier, later in zip(sent, sent[90:], strict=False)) == 60
