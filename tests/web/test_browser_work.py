"""The "since yesterday" page and the status page's closures, in a browser."""

import pytest

from landwatch.model.gaps import Gap
from landwatch.model.work import Alarm
from support.web import NOW, Scanner, closure, finding, get, hosting, piece, scanned

HOUR = 3600
STASH = "ab" * 20


def test_the_night_is_listed_and_drawn_to_scale(browser):
    night = {
        "ended": (
            piece("early", "landed", 18 * HOUR - 1, 3 * HOUR, agent="codex", commit="c0ffee" * 7),
            piece("gone", "lost", 60),
            *(piece(f"late-{n}", "landed", 60, 60, agent="codex") for n in range(2)),
        ),
        "gaps": (Gap(NOW - 12 * HOUR, NOW - 6 * HOUR),),
    }
    scanner = Scanner(scanned(finding("stuck", waiting_on="reviewer")), history=night)
    with hosting(scanner) as url:
        browser.open(url)
        browser.follow("Since yesterday")
        assert browser.texts("h1") == ["1 late, 1 lost, 3 landed; not watched for 6h"]
        assert browser.texts("#reviewer .name, #lost .name") == ["stuck", "gone"]
        assert browser.texts("#landed .figure")[-1] == "3h to land"
        assert browser.texts("#agents td")[:6] == ["0", "3", "0", "0", "1m", "3h"]

        hour = "Math.round(24 * e.getBBox().x / e.parentNode.clientWidth)"
        assert browser.each("rect", f"[{hour}, e.textContent]") == [
            [12, "not watched for 6h"],
            [3, "1 opened"],
            [6, "1 landed"],
            [23, "3 opened"],
            [23, "2 landed"],
            [23, "1 lost"],
        ]
        one, two = browser.each("rect.landed", "e.getBBox().height")
        assert two == pytest.approx(2 * one, rel=0.01)

        scanner.history["ended"] += (piece("newest", "landed", 1, 7 * HOUR),)
        browser.refresh()
        assert browser.texts("#landed .name")[0] == "newest"
        assert len(browser.each("rect", "e.getBBox().height")) == 7


def test_the_link_in_a_resolved_message_shows_how_that_work_ended(browser):
    ended = (
        piece("agent/a", "landed", worktree="/trees/a", stashes=(STASH,)),
        piece("agent/b", "declined", reason="not wanted"),
    )
    with hosting(Scanner(scanned(), scanned(name="site"), history={"ended": ended})) as url:
        for subject in ("agent/a", "/trees/a", STASH):
            browser.open(f"{url}/work?since=7d&repo=app&q={subject}", width=360)
            assert browser.texts(".rows h3") == ["landed agent/a"]

        browser.follow("3d")
        assert browser.texts(".rows h3, .chips [aria-current]") == ["3d", "landed agent/a"]
        browser.follow("Show every repository")
        assert browser.texts(".rows .repo") == ["site", "app"]


def test_both_pages_list_a_closure_whose_finding_is_gone(browser):
    closures = (
        closure("login", "unlanded_task"),
        closure("nightly", "failed_job", time=NOW - 200, until=NOW + HOUR),
        closure("/trees/removed", "dirty_worktree", time=NOW - 100, false_alarm=True),
    )
    with hosting(Scanner(scanned(), history={"closures": closures})) as url:
        for path in ("/", "/work"):
            browser.open(url + path)
            titles = browser.texts("#closed h3")
            assert titles == ["false alarm /trees/removed", "snoozed nightly", "login"]
            assert browser.texts("#closed .words .muted")[0] == "ana: “superseded”"


def test_it_keeps_text_as_text_and_fits_a_phone(browser):
    text = "<script>document.title='run'</script>\"'><img/src=x>" + "x" * 150
    fields = {"agent": text, "task": "t" + text, "reason": text, "release_line": text}
    night = {
        "open": (piece(text, **fields),),
        "ended": tuple(piece(text, how, **fields) for how in ("landed", "lost", "declined")),
        "gaps": (Gap(NOW - 900, NOW - 300),),
        "alarms": (Alarm(check="long_running_work", subject=text, raised_at=NOW),),
    }
    with hosting(Scanner(scanned(name=text), scanned(), history=night)) as url:
        browser.open(f"{url}/work", width=320)

    for section in ("landed", "lost", "closed", "in-flight"):
        assert browser.texts(f"#{section} .name")[0] == text
    assert browser.texts("#agents tbody th") == [text]
    assert browser.run("return document.querySelectorAll('script, img').length") == 1
    assert browser.run("return document.documentElement.scrollWidth") <= 320
    assert min(browser.each("a, input", "e.getBoundingClientRect().height")) >= 44


@pytest.mark.parametrize("path", ["/work", "/api/v1/work"])
def test_the_routes_need_the_token_and_refuse_what_they_cannot_answer(path):
    with hosting(Scanner(scanned()), token="secret") as url:

        def ask(query):
            return get(f"{url}{path}?{query}", Authorization="Bearer secret")

        assert get(url + path).status == 401
        assert ask("since=10y&repo=app").status == 200
        assert ask("repo=other").status == 404
        refused = ask("since=<b>")

    assert (refused.status, refused.headers.get_content_type()) == (400, "text/plain")
    assert "is not a duration" in refused.text
