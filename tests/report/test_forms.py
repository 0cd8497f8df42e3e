"""What the report says of made-up histories, as JSON, Markdown and a chat message."""

import json

import pytest
from markdown_it import MarkdownIt

from landwatch.model.forges import ForgeStatus
from landwatch.model.gaps import Gap
from landwatch.model.report import PullRequestLink, Report, SelfTest
from landwatch.model.silences import Matcher, Silence, Silences
from landwatch.model.work import Alarm
from landwatch.report.as_json import as_json
from landwatch.report.as_markdown import as_markdown
from landwatch.report.as_message import MAX_BYTES, as_message
from landwatch.report.outline import outline
from landwatch.report.work import Histories, work_report
from support.web import NOW, closure, finding, history, piece, scanned

SINCE = NOW - 12 * 3600


def report(*repos, histories=None, silences=None, scans=None, **parts):
    repos = repos or (scanned(),)
    histories = histories or Histories({repo.path: history(repo.name, **parts) for repo in repos})
    latest = Report(repos=repos, interval=60, git_version="", **(scans or {}))
    return work_report(latest, histories, silences, SINCE, NOW)


def subjects(work):
    sections = outline(work).sections
    return {
        each.title: [row.cells[1] for row in each.rows] for each in sections if not each.columns
    }


def test_a_quiet_night_that_was_watched_reads_as_well():
    work = report()

    assert (work.headline.state, work.headline.headline) == ("ok", "Nothing is late, 0 landed")
    assert json.loads(as_json(work))["complete"] is True


@pytest.mark.parametrize(
    ("work", "words"),
    [
        (report(gaps=(Gap(SINCE - 9000, SINCE + 600),)), "not watched for 10m"),
        (report(watched_from=NOW - 3600), "not watched for 11h"),
        (report(histories=Histories()), "not watched for 12h"),
        (report(histories=Histories(error="disk full")), "Incomplete"),
        (report(scanned(ok=False, error="gone")), "Incomplete"),
        (report(scanned(scanned_at=NOW - 3600)), "Incomplete"),
        (report(unreadable_rows=1), "Incomplete"),
        (report(scanned(forge=ForgeStatus(url="u", read_at=NOW, error="HTTP 401"))), "Incomplete"),
        (report(scanned(forge=ForgeStatus(url="u"))), "Incomplete"),
        (report(scanned(checks=())), "Incomplete"),
        (report(scans={"state_error": "memory was lost"}), "Incomplete"),
        (report(scans={"self_test": SelfTest(NOW, {"lost_work": False})}), "Incomplete"),
    ],
)
def test_no_form_reads_as_well_when_nobody_looked(work, words):
    assert work.headline.state != "ok"
    assert words in work.headline.headline
    assert words == "Incomplete" or "Nothing is late now" in work.headline.headline
    assert words != "Incomplete" or "Nothing" not in work.headline.headline
    assert json.loads(as_json(work))["complete"] is False
    assert any(each in as_message(outline(work)) for each in ("Problems", "Not watched"))


def test_late_work_is_grouped_by_whose_move_it_is_and_everything_is_listed_once():
    repo = scanned(
        finding("mine", waiting_on="maintainer"),
        finding("nightly", check="overdue_job"),
        finding("held", waiting_on="author", taken_by="ana", taken_until=NOW + 1),
        finding("lapsed", waiting_on="author", taken_by="ana", taken_until=NOW),
        finding("young", 60),
        finding("/trees/gone", 60, "lost_work"),
    )
    work = report(
        repo,
        open=(piece("young", due_at=NOW + 1), piece("mine", due_at=NOW - 1)),
        ended=(
            piece("gone", "lost", worktree="/trees/gone"),
            piece("edits", "discarded"),
            piece("in", "landed"),
            piece("spike", "closed"),
            piece("refused", "declined"),
        ),
        closures=(closure("spike"), closure("a-job", "failed_job", until=NOW + 60)),
    )

    assert subjects(work) == {
        "Needs you": ["nightly"],
        "Needs a maintainer": ["mine"],
        "Needs its author": ["lapsed"],
        "Late, and taken": ["held"],
        "Lost or discarded": ["/trees/gone", "edits"],
        "Landed": ["in"],
        "Closed": ["spike", "a-job", "refused"],
        "In flight": ["young"],
    }
    assert work.headline.headline == "4 late, 1 lost, 1 discarded, 1 landed, 2 closed"


def test_the_figures_of_each_agent_and_check():
    landed = [piece(f"a{n}", "landed", took=60 * n, agent="zed") for n in range(1, 9)]
    landed += (
        piece("late", "landed", took=540, agent="zed", late_at=1, cost=1),
        piece("wolf", "landed", took=6000, agent="zed", late_at=1, cost=2, false_alarm=True),
    )
    others = (piece("bump", "landed", agent="dependabot"), piece("x", "lost", agent="codex"))
    alarms = [
        Alarm(check="old_stash", subject="s", raised_at=1, false_alarm=not n) for n in range(4)
    ]

    document = json.loads(as_json(report(ended=(*landed, *others), alarms=tuple(alarms))))

    codex, zed, bot = document["agents"]
    assert (codex["lost"], codex["median_seconds_to_land"], codex["cost_per_landed"]) == (
        1,
        None,
        None,
    )
    assert (zed["median_seconds_to_land"], zed["p90_seconds_to_land"]) == (330, 540)
    assert (zed["share_landed_in_time"], zed["cost_per_landed"], zed["landed_with_cost"]) == (
        0.9,
        1.5,
        2,
    )
    assert (bot["agent"], bot["bot"]) == ("dependabot", True)
    assert document["checks"] == [
        {"check": "old_stash", "alarms": 4, "false_alarms": 1, "share_false": 0.25}
    ]


def test_one_outage_in_several_repositories_is_listed_and_counted_once():
    gaps = {
        "a": (NOW - 9000, NOW - 5400),
        "b": (NOW - 8990, NOW - 5400),
        "c": (NOW - 900, NOW - 300),
    }
    histories = {f"/srv/{name}": history(name, gaps=(Gap(*gap),)) for name, gap in gaps.items()}
    repos = [scanned(name=name) for name in (*gaps, "landwatch-drill-1")]

    work = report(*repos, histories=Histories(histories))

    assert [row.cells[1:3] for row in outline(work).sections[0].rows] == [
        ("1h", "a, b"),
        ("10m", "c"),
    ]
    assert work.headline.headline.endswith("not watched for 1h 10m")
    assert [gap["repo"] for gap in json.loads(as_json(work))["gaps"]] == ["a", "b", "c"]


def report_full_of(text, times=1):
    matchers = (Matcher("subject", "=", text),)
    silence = Silence(
        id="1", matchers=matchers, created_by=text, comment=text, starts_at=0, ends_at=NOW
    )
    fields = {"agent": text, "pull_request": PullRequestLink(1, f"https://example.org/{text}")}
    findings = [
        finding(text, check=check, detail=text, command=text, waiting_on=who, **fields)
        for check in ("unmerged_branch", "lost_work")
        for who in (None, "author", "checks", "reviewer", "maintainer")
    ]
    endings = ("landed", "declined", "lost")
    return report(
        scanned(*findings * times, name=text),
        scanned(error=text),
        silences=Silences(active=(silence,)),
        open=(piece(text, taken_by=text, taken_until=NOW + 1, **fields),) * times,
        ended=tuple(piece(text, how, reason=text, release_line=text, **fields) for how in endings)
        * times,
        closures=(closure(text, text, reason=text, by=text),) * times,
    )


@pytest.mark.parametrize(
    "text", ["EVIL<img src=x>[a](b)*c*@all", "`EVIL`` <b>", "EVIL|x\\|y", "EVIL\n# h\x1b[2J\u202e"]
)
def test_names_stay_text_in_markdown(text):
    markdown = as_markdown(outline(report_full_of(text)))

    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    assert {child.type for child in inline if "EVIL" in child.content} == {"code_inline"}
    assert markdown.replace("\n", "").isprintable()


def test_a_message_fits_every_receiver_and_keeps_every_count():
    work = report_full_of("\n" + "名" * 300, times=40)

    message = as_message(outline(work))

    assert len(message.encode()) <= MAX_BYTES
    assert {"Needs you (40)", "Lost or discarded (240)", "Landed (80)"} < set(message.split("\n"))


def test_a_long_message_drops_what_landed_before_what_is_late():
    late = [finding(f"agent/late-{number}") for number in range(10)]
    landed = tuple(piece(f"agent/{'x' * 100}-{number}", "landed") for number in range(30))

    message = as_message(outline(report(scanned(*late), ended=landed)))

    assert all(each.subject in message for each in late)
    assert message.endswith(" more")
