"""The status page's headline and order, without a browser."""

import re

import pytest

from landwatch.model.gaps import gaps
from landwatch.model.report import FetchStatus, SelfTest
from landwatch.web.page.query import Query
from landwatch.web.page.status import status_page
from landwatch.web.page.strip import draw_strip
from support.web import NOW, Scanner, finding, history, record, scanned

UNKNOWN = "Cannot tell whether work is late"


def render(scanner, search=""):
    return status_page(scanner, Query.from_arguments({"q": search}), NOW).get_data(as_text=True)


def names(html, section):
    rows = html.split(f'<section id="{section}"')[1].split("</section>")[0]
    return re.findall(r'class="name">(.*?)<', rows)


@pytest.mark.parametrize(
    ("scanner", "headline", "reason"),
    [
        (Scanner(scanned(finding("young", age=60))), "Nothing is late", "not in trunk yet"),
        (Scanner(scanned(finding("a"))), "1 finding is late", "2 commits"),
        (
            Scanner(scanned(finding("a", 60, "lost_work"))),
            "Work was deleted before it landed",
            "2 c",
        ),
        (Scanner(), UNKNOWN, "No repository is being watched"),
        (Scanner(scanned(ok=False, scanned_at=None)), UNKNOWN, "waiting for a scan"),
        (Scanner(scanned(ok=False, error="git hung")), UNKNOWN, "git hung"),
        (Scanner(scanned(checks=())), UNKNOWN, "every check is switched off"),
        (Scanner(scanned(fetch=FetchStatus(None, "no route"))), UNKNOWN, "no route"),
        (Scanner(scanned(), state_error="disk full"), UNKNOWN, "disk full"),
        (Scanner(scanned(), self_test=SelfTest(NOW, {"old_stash": False})), UNKNOWN, ": old_stash"),
        (Scanner(scanned(), config_error="unknown key"), "Nothing is late", "unknown key"),
        (Scanner(scanned(caps={"findings": "9 left out"})), "Nothing is late", "9 left out"),
        (Scanner(scanned(skipped_ledger_lines=2)), "Nothing is late", "2 ledger lines"),
        (Scanner(scanned(scanned_at=NOW - 600)), "Scans have stopped", "scanned for 10m"),
        (Scanner(scanned(scanned_at=NOW + 600)), "Scans have stopped", "scanned for 10m"),
        (Scanner(scanned(scanned_at=NOW - 200, duration=100)), "Nothing is late", "took 100"),
        (
            Scanner(scanned(), scanned(finding("a"), name="api", scanned_at=NOW - 600)),
            "Scans have stopped in 1 of 2 repositories",
            "last known",
        ),
    ],
)
def test_nothing_is_late_only_after_a_recent_look_at_everything(scanner, headline, reason):
    html = render(scanner)

    assert f"<h1>{headline}</h1>" in html
    assert reason in html


def test_late_work_is_listed_by_severity_then_oldest_and_the_rest_by_time_left():
    findings = [
        finding("stash", 4000, "old_stash"),
        finding("older", 9000),
        finding("newer", 5000),
        finding("task", 99000, "unlanded_task"),
        finding("just-begun", 10),
        finding("nearly-late", 3500),
    ]

    html = render(Scanner(scanned(*findings)))

    assert names(html, "late") == ["task", "older", "newer", "stash"]
    assert names(html, "in-flight") == ["nearly-late", "just-begun"]


def test_a_filter_narrows_the_lists_but_never_the_verdict():
    scanner = Scanner(
        scanned(finding("Login"), finding("cart")), scanned(finding("login"), name="b")
    )

    html = render(scanner, search=" LOGIN app ")

    assert names(html, "late") == ["Login"]
    assert "<h1>3 findings are late</h1>" in html


def test_characters_that_reorder_text_are_shown_as_escapes():
    html = render(Scanner(scanned(finding("safe\u202eevil\x1b"))), search="\u202e")

    assert "\u202e" not in html
    assert names(html, "late") == [r"safe\u202eevil\x1b"]


def test_the_strip_shows_gaps_between_scans_and_since_the_last():
    records = [record(9060), record(9000, late=1), record(660, error="hung"), record(600)]

    strip = draw_strip(records, history(gaps=tuple(gaps(records, NOW))), NOW)

    assert [mark.kind for mark in strip.marks] == ["clear", "late", "gap", "failed", "clear", "gap"]
    assert [mark.label for mark in strip.marks if mark.label] == ["2h 20m gap", "10m gap"]
    assert strip.summary == "4 scans in 2h 31m, 1 failed, 2 gaps in the last 24h"


def test_the_strip_claims_no_gaps_only_for_the_time_that_it_knows_of():
    def summary(watched_from):
        return draw_strip([record(60)], history(watched_from=watched_from), NOW).summary

    assert summary(NOW - 60) == "1 scan in 1m, no gaps in its first 1m"
    assert summary(None) == "1 scan in 1m"
