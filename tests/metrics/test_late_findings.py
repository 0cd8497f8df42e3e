"""What the exporter tells the rules: the words of an alert, and when warnings page."""

import time

import pytest
from msgspec.structs import replace

from landwatch.checks.escalation import is_piling_up
from landwatch.metrics.findings import ReportCollector
from landwatch.model.catalog import CHECKS
from landwatch.model.history import AlarmEnding, HistorySummary, alarm_key
from landwatch.model.report import Finding, PullRequestLink, RepoReport, Report
from landwatch.model.times import DAY, HOUR, MINUTE
from support.commands import landwatch
from support.scanning import scan

NOW = 1_000_000_000


def late(subject, watched=0, overdue=None, check="unmerged_branch", **more):
    """A finding that went late `overdue` seconds ago, and for how long it has been watched."""
    since = NOW - HOUR - (watched + 1 if overdue is None else overdue)
    more = {"detail": "1 commit"} | more
    return Finding(check=check, subject=subject, since=since, limit=HOUR, **more), watched


def report(*findings, piling_up=False, endings=(), **more):
    history = HistorySummary(
        watched=30 * DAY,
        late_from={alarm_key(f.check, f.subject): 30 * DAY - watched for f, watched in findings},
        piling_up=piling_up,
        endings={alarm_key(each.check, each.subject): each for each in endings},
    )
    settings = {"name": "app", "pile_up": 3, "escalate_after": 4 * HOUR, "ok": True} | more
    found = tuple(finding for finding, _ in findings)
    return RepoReport(path="/app", attempted_at=NOW, findings=found, history=history, **settings)


def samples(name, repo, now=NOW):
    whole = Report(repos=(repo,), interval=60, git_version="")
    families = ReportCollector(lambda: whole, lambda: now).collect()
    return [s for family in families for s in family.samples if s.name == f"landwatch_{name}"]


def pages(repo, now=NOW):
    return {
        name for name in ("piling_up", "unattended") if samples(f"work_{name}", repo, now)[0].value
    }


def explanations(repo, name="late_finding_info", now=NOW):
    return {s.labels["subject"]: s.labels["explanation"] for s in samples(name, repo, now)}


def test_three_pieces_pile_up_once_each_has_been_watched_for_half_an_hour():
    two = late("x", 40 * MINUTE), late("y", 39 * MINUTE)
    assert not pages(report(*two))
    assert not pages(report(*two, late("z", 29 * MINUTE)))
    assert pages(report(*two, late("z", 30 * MINUTE))) == {"piling_up"}


def test_a_branch_and_its_worktree_are_one_piece_of_work():
    two = late("x", HOUR), late("y", HOUR)
    assert not pages(report(*two, late("/wt/x", HOUR, check="dirty_worktree", branch="x")))
    assert pages(report(*two, late("/wt/z", HOUR, check="dirty_worktree", branch="z")))


def test_an_old_backlog_is_no_pile_up_and_pages_only_after_it_has_been_watched():
    def backlog(watched):
        return report(*(late(name, watched, overdue=10 * DAY) for name in "xyz"))

    assert not pages(backlog(0))
    assert not pages(backlog(4 * HOUR - 1))
    assert pages(backlog(4 * HOUR)) == {"unattended"}


def test_a_pile_up_that_has_paged_does_not_end_by_growing_old():
    old = [late(name, 2 * DAY) for name in "xyz"]
    assert is_piling_up(report(*old, piling_up=True), NOW)
    assert not is_piling_up(report(*old), NOW)
    assert not is_piling_up(report(*old[:2], piling_up=True), NOW)


def test_time_since_the_scan_counts_but_not_a_sleep_or_a_failing_scan():
    nearly = report(late("x", 4 * HOUR - 30))
    assert pages(nearly, NOW + 30) == {"unattended"}
    assert not pages(replace(nearly, ok=False), NOW + 30)
    assert not pages(report(late("x", 4 * HOUR - 61)), NOW + 8 * HOUR)


def test_exactly_these_checks_page_when_they_are_left():
    paging = {name for name in CHECKS if pages(report(late("x", DAY, check=name)))}
    assert paging == CHECKS.keys() & {
        *("unmerged_branch", "detached_commits", "dirty_worktree", "long_running_work"),
        *("stuck_operation", "broken_worktree", "unpushed_trunk", "lost_work", "stranded_work"),
        *("silent_task", "blocked_task", "unclaimed_work", "failed_job"),
    }


@pytest.mark.parametrize(
    "settings", [{"name": "landwatch-drill-1"}, {"pile_up": None, "escalate_after": None}]
)
def test_drills_and_repositories_that_opt_out_never_page(settings):
    assert not pages(report(*(late(name, 5 * HOUR) for name in "xyz"), **settings))


def test_taken_work_stays_listed_and_pages_only_when_its_lease_ends():
    repo = report(*(late(name, 5 * HOUR, taken_until=NOW + 10) for name in "xyz"))
    assert not pages(repo)
    assert len(explanations(repo)) == 3
    assert {s.value for s in samples("finding_taken_until_timestamp_seconds", repo)} == {NOW + 10}
    assert pages(repo, NOW + 10) == {"piling_up", "unattended"}


def test_an_explanation_is_one_short_line_that_ends_with_the_move_and_the_link():
    link = PullRequestLink(7, "https://forge.example/app/pull/7")
    detail = "check\nlint failed" + "!" * 9000
    finding = late("x", detail=detail, waiting_on="author", pull_request=link, agent="codex")

    (info,) = samples("late_finding_info", report(finding, late("early", overdue=-5)))

    assert (info.labels["agent"], info.labels["waiting_on"]) == ("codex", "author")
    assert info.labels["explanation"].startswith(r"check\nlint failed!")
    assert info.labels["explanation"].endswith(f"!…; waiting on its author; {link.url}")
    assert len(info.labels["explanation"]) < 300


def test_a_configured_label_named_agent_keeps_its_value():
    finding = late("x", agent="codex", labels={"agent": "night-shift"})
    assert samples("late_finding_info", report(finding))[0].labels["agent"] == "night-shift"


def test_an_ending_is_exported_unless_the_finding_is_back():
    ending = AlarmEnding(
        check="unmerged_branch", subject="x", outcome="landed", commit="a" * 40, release_line="v5"
    )
    assert explanations(report(endings=[ending]), "ended_finding_info") == {
        "x": "landed in v5 as aaaaaaaaaaaa"
    }
    assert not explanations(report(late("x"), endings=[ending]), "ended_finding_info")


def test_a_tasks_note_and_a_closures_reason_reach_the_rules(repo):
    repo.branch("dropped")
    for command in (
        ("task", "start", "docs", "--note=for the release"),
        ("close", "dropped", "--reason=superseded", "--by=ann"),
    ):
        done = landwatch(*command, "-C", repo)
        assert done.returncode == 0, done.stderr
    found, later = scan(repo), time.time() + 2 * HOUR

    assert explanations(found, now=later)["docs"].endswith("; note: for the release")
    assert explanations(found, "ended_finding_info") == {"dropped": "closed by ann (superseded)"}


@pytest.mark.parametrize(
    "url",
    [
        "git@Forge.example:acme/app.git",
        "ssh://git@forge.example:2222/acme/app",
        "https://ann:hush@forge.example/Acme/app.git/?token=hush",
    ],
)
def test_every_clone_names_the_remote_alike_and_no_label_holds_a_running_time(repo, url):
    repo.add_remote()
    repo.branch("pushed", age=2 * DAY)
    repo.branch("local")
    repo.git("push", "-q", "origin", "pushed")
    repo.git("fetch", "-q")
    repo.git("remote", "set-url", "origin", url)
    found = scan(repo)

    infos = {
        s.labels["subject"]: s.labels for s in samples("late_finding_info", found, time.time())
    }

    assert infos["pushed"]["pushed_to"] == "forge.example/acme/app"
    assert "pushed_to" not in infos["local"]
    assert all("last fetched" in finding.detail for finding in found.findings)
    assert not any("fetched" in labels["explanation"] for labels in infos.values())
