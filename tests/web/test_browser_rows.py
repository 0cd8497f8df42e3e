"""What the status page's rows say and how they look, in a browser."""

from landwatch.model.declared import DeclaredSummary, JobStatus, Run, TaskStatus
from landwatch.model.report import ClosedFinding, Closure, PullRequestLink, WorktreeUsage
from landwatch.model.silences import Matcher, Silence, Silences
from support.web import NOW, Scanner, finding, hosting, record, scanned

HOSTILE = "<script>document.title='run'</script>\"'><img/src=x>"
FITS = "return document.documentElement.scrollWidth <= document.documentElement.clientWidth"
TARGETS = "a, button, input, summary"


def job(name, outcome):
    run = Run(id="1", started_at=NOW - 70, outcome=outcome)
    return JobStatus(name=name, latest=run, succeeded_at=NOW - 60 if outcome == "success" else None)


def silence(text, **labels):
    matchers = tuple(Matcher(name, "=", value) for name, value in labels.items())
    return Silence(
        id="1", matchers=matchers, created_by=text, comment=text, starts_at=0, ends_at=NOW + 600
    )


def test_what_is_within_its_limit_is_not_named_as_a_fault_and_runs_differ_in_colour(browser):
    faults = {"digest": "overdue_job", "new": "silent_task", "/trees/a": "empty_worktree"}
    declared = DeclaredSummary(
        tasks=(TaskStatus(id="new", state="running", since=NOW - 60),),
        jobs=(job("digest", "success"), job("e", "degraded"), job("f", "failed")),
    )
    findings = (finding(subject, 60, check) for subject, check in faults.items())
    with hosting(Scanner(scanned(*findings, declared=declared))) as url:
        browser.open(url)

    shown = browser.find("main").text
    assert [check for check in faults.values() if check in shown] == []
    assert browser.texts("#in-flight .name") == ["/trees/a"]
    assert browser.texts("#jobs .figure")[0] == "succeeded 1m ago due in 59m"
    assert browser.texts("#jobs .badge") == ["success", "degraded", "failed"]
    assert len(set(browser.each("#jobs .badge", "getComputedStyle(e).color"))) == 3


def test_the_oldest_work_of_each_severity_is_first_however_many_are_late(browser):
    findings = [finding(f"task-{number:03}", 4000 + number) for number in range(300)]
    findings += [finding("stash", 9000, "old_stash"), finding("done", 3700, "unlanded_task")]
    with hosting(Scanner(scanned(*findings))) as url:
        browser.open(url)
        names = browser.texts("#late .name")
        assert (names[:3], names[-1]) == (["done", "task-299", "task-298"], "stash")
        assert browser.texts("h1, .more") == ["302 findings are late", "52 are shown. Show all 302"]

        browser.follow("Show all")
        assert len(browser.texts("#late .name")) == 302


def test_a_row_names_its_branch_its_holder_its_pull_request_and_its_local_time(browser):
    pull = PullRequestLink(7, "https://git.example.org/pulls/7")
    held = {"taken_by": "ana", "taken_until": NOW + 60}
    findings = [
        finding("a", 9000, reason="conflict", waiting_on="author", pull_request=pull, **held),
        finding("/trees/b", 8000, "dirty_worktree", branch="agent/b", agent="codex"),
        finding("c", taken_by="gone", taken_until=NOW, pull_request=PullRequestLink(8, "data:,")),
        finding("ab" * 20, check="old_stash", detail="On main: a smaller cache"),
    ]
    scanner = Scanner(scanned(*findings))
    scanner.known_silences = Silences(active=(silence("bo", repo="app", subject="c"),))
    with hosting(scanner) as url:
        browser.open(url)

    assert browser.texts("#late .name") == ["a", "/trees/b", "c", "On main: a smaller cache"]
    assert browser.each("#late .tags", "[...e.querySelectorAll('.tag')].map(t => t.innerText)") == [
        ["taken by ana", "conflict", "waiting on author", "unmerged_branch"],
        ["on agent/b", "codex", "dirty_worktree"],
        ["silenced by bo", "unmerged_branch"],
        ["abababababab", "old_stash"],
    ]
    assert browser.each("#late a:not([data-keeps-filter])", "e.href") == [pull.url]
    assert browser.texts("#silences .name") == ['repo="app" subject="c"']
    assert "11:00" in browser.texts("#late time")[0]  # 05:30 UTC


def test_an_outage_is_still_named_after_sixty_more_scans(browser):
    ages = [*range(40_000, 30_000, -60), *range(9000, 0, -60)]
    with hosting(Scanner(scanned(), records=map(record, ages))) as url:
        browser.open(url)

    assert "60 scans in 1h, 1 gap in the last 24h" in browser.texts("#scans .words")[0]
    assert browser.texts(".unwatched")[0].startswith("Nobody looked for 5h 50m")


def test_on_a_phone_findings_start_high_targets_fit_a_finger_and_titles_break_between_words(
    browser,
):
    checks = ("unmerged_branch", "dirty_worktree", "unlanded_task", "old_stash", "lost_work")
    with hosting(Scanner(scanned(*(finding(check, check=check) for check in checks)))) as url:
        browser.open(url, width=360)
        assert browser.each("#late li", "e.getBoundingClientRect().top")[0] < 240
        assert min(browser.each(TARGETS, "e.getBoundingClientRect().height")) >= 44

        browser.open(f"{url}/runbooks/", width=320)
        assert min(browser.each(TARGETS, "e.getBoundingClientRect().height")) >= 44
        browser.follow("ConfigReloadFailing")

    lines_of_each_word = """[...e.childNodes].filter(n => n.data).map(word => {
        const range = new Range(); range.selectNode(word);
        return [...range.getClientRects()].filter(box => box.width > 1).length })"""
    assert browser.each("h1", lines_of_each_word) == [[1, 1, 1, 1]]
    assert browser.run(FITS)


def test_every_section_keeps_text_as_text_and_fits_a_phone(browser):
    text = HOSTILE + "x" * 150
    closure = Closure(
        id="1", time=NOW, check="old_stash", subject=text, fingerprint="", reason=text, by=text
    )
    declared = DeclaredSummary(
        tasks=(TaskStatus(id=text, state="blocked", since=NOW, branch=text, note=text),),
        jobs=(JobStatus(name=text, latest=Run(id="1", started_at=NOW, note=text)),),
    )
    usage = WorktreeUsage(
        path=text, branch=text, reclaimable=True, size=1, command=text, ignored=(text,)
    )
    repo = scanned(
        finding(text, detail=text, agent=text, labels={"team": text}),
        finding(text, 60, "dirty_worktree"),
        name=text,
        trunk=text,
        caps={"findings": text},
        declared=declared,
        closed=(ClosedFinding(finding(text), closure),),
        worktrees=(usage,),
    )
    records = [record(600 * (number // 6) + number) for number in range(60, 0, -1)]
    scanner = Scanner(repo, scanned(), records=records)
    scanner.known_silences = Silences(active=(silence(text, subject=text),))

    with hosting(scanner) as url:
        browser.open(url, width=320)
        browser.refresh()

    for section in ("late", "in-flight", "tasks", "jobs", "closed", "reclaimable", "scans"):
        assert browser.texts(f"#{section} .name")[0] == text
    assert browser.run("return document.querySelectorAll('script, img').length") == 1
    assert browser.run("return performance.getEntriesByType('resource').length") == 1
    assert browser.run(FITS)
    assert browser.each(".strip i", "e.getBoundingClientRect().x")[0] > 0
