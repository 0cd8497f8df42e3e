"""The status page in Chromium. The page's own timers are driven by Playwright's clock."""

import shutil
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from landwatch.model.declared import DeclaredSummary, JobStatus, Run, TaskStatus
from landwatch.model.report import ClosedFinding, Closure, WorktreeUsage
from support.commands import eventually, free_port
from support.web import NOW, Scanner, finding, hosting, record, scanned, serving

HOSTILE = "<script>document.title='run'</script>\"'><img/src=x>"
PHONE = {"width": 320, "height": 640}
FITS = "document.documentElement.scrollWidth <= innerWidth"

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = next(found, None)
    assert path, "chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def page(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.clock.install()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert errors == []


def refresh_until(page, text, where="h1"):
    def shown():
        page.clock.run_for(10_000)
        with suppress(AssertionError):
            expect(page.locator(where, has_text=text)).to_be_visible(timeout=1500)
            return True
        return False

    eventually(shown, what=text)


def test_a_hostile_branch_stays_text_and_the_page_follows_a_real_exporter(page, repo, tmp_path):
    branch = f"agent/{HOSTILE}"
    repo.branch(branch, {"work.txt": "work\n"})
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    with serving(tmp_path / "log", repo, "--interval", "1s") as exporter:
        page.goto(exporter.url)
        expect(page.locator("#late .name")).to_have_text(branch)
        assert page.locator("script, img").count() == 1
        page.get_by_role("button", name="Copy").click()
        command = page.locator("#late code").text_content()
        eventually(lambda: page.evaluate("navigator.clipboard.readText()") == command)
        assert command.startswith("landwatch explain")

        repo.squash(branch)
        refresh_until(page, "Nothing is late")
        repo.path.rename(tmp_path / "unmounted")
        refresh_until(page, "Scans have stopped")

    refresh_until(page, "not answering", "#offline")
    assert set(requested) == {f"{exporter.url}/"}


def test_it_says_when_the_server_is_gone_and_recovers_with_the_reader_s_place_kept(page):
    scanner, port = Scanner(scanned()), free_port()
    with hosting(scanner, port, token="secret") as url:
        page.goto(url.replace("//", "//me:secret@"))
        page.get_by_text("checks ran").click()

    refresh_until(page, "not answering", "#offline")
    expect(page.get_by_text("Nothing is late")).to_be_hidden()
    assert page.title() == "Not answering · landwatch"

    scanner.show(scanned(finding("agent/login")))
    with hosting(scanner, port, token="secret"):
        refresh_until(page, "1 finding is late")
        expect(page.locator("#offline")).to_be_hidden()
        expect(page.locator(".checks").get_by_text("1 late")).to_be_visible()
        page.get_by_role("link", name="Runbook").click()
        expect(page.locator("main h2").first).to_be_visible()


def test_every_section_keeps_text_as_text_and_fits_a_phone_in_light_and_dark(page):
    text = HOSTILE + "x" * 150
    closure = Closure(
        id="1", time=NOW, check="old_stash", subject=text, fingerprint="", reason=text, by=text
    )
    declared = DeclaredSummary(
        tasks=(TaskStatus(id=text, state="blocked", since=NOW, branch=text, note=text),),
        jobs=(JobStatus(name=text, latest=Run(id="1", started_at=NOW, note=text)),),
    )
    repo = scanned(
        finding(text, detail=text),
        finding(text, 60, "dirty_worktree"),
        name=text,
        trunk=text,
        error=text,
        declared=declared,
        closed=(ClosedFinding(finding(text), closure),),
        worktrees=(
            WorktreeUsage(
                path=text, branch=text, reclaimable=True, size=1, command=text, ignored=(text,)
            ),
        ),
    )
    records = [record(600 * (number // 6) + number) for number in range(60, 0, -1)]
    page.set_viewport_size(PHONE)

    with hosting(Scanner(repo, scanned(), records=records)) as url:
        page.goto(url)

    for section in ("late", "in-flight", "tasks", "jobs", "closed", "reclaimable", "scans"):
        expect(page.locator(f"#{section} .name").first).to_have_text(text)
    assert page.locator("script, img").count() == 1
    assert page.evaluate(FITS)
    assert page.locator(".strip i").first.bounding_box()["x"] > 0
    brightness = "+getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]"
    assert page.evaluate(brightness) > 200
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(brightness) < 50


def test_two_thousand_findings_are_counted_searched_and_shown_on_request(page):
    findings = [finding(f"agent/task-{number:04}", 4000 + number) for number in range(2000)]

    with hosting(Scanner(scanned(*findings))) as url:
        page.goto(url)
        expect(page.locator("h1")).to_have_text("2,000 findings are late")
        expect(page.locator("#late .name")).to_have_count(50)
        page.get_by_role("link", name="Show all 2,000").click()
        expect(page.locator("#late .name")).to_have_count(2000)

        page.locator("[name=q]").fill("task-1999")
        page.keyboard.press("Enter")
        expect(page.locator("#late .name")).to_have_text(["agent/task-1999"])
