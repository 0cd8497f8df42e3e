"""The status page: what is late now, and whether that can be believed."""

import socket
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar, get_args

from werkzeug import Response

from landwatch.model.catalog import CHECKS, Severity
from landwatch.model.report import Closure, Finding, RepoReport, Report
from landwatch.model.times import DAY
from landwatch.report.health import find_problems, judge, scan_state
from landwatch.report.work import Histories
from landwatch.scanner.removal import candidates
from landwatch.web.page.query import Query
from landwatch.web.page.render import render_page
from landwatch.web.page.rows import Row, Section, select
from landwatch.web.page.silence_rows import silence_section
from landwatch.web.page.status_rows import StatusRows
from landwatch.web.page.strip import SCANS_SHOWN, draw_strip
from landwatch.web.source import Source

WORKTREES_SHOWN = 10
"""Fewer than other rows, since each is checked with git on every refresh."""

_SEVERITIES = get_args(Severity)
Item = TypeVar("Item")


def status_page(source: Source, query: Query, now: float) -> Response:
    report, silences = source.report(), source.silences()
    active = silences.active if silences else ()
    rows = StatusRows(report, query, source.command_options(), active, now)
    histories = source.histories(report, now - DAY, now)
    problems = histories.problems + find_problems(report, now, silences)
    return render_page(
        "status.html",
        query,
        now=now,
        host=socket.gethostname(),
        report=report,
        problems=problems,
        verdict=judge(report, problems, now),
        late_by_check=_late_by_check(report, now),
        sections=[
            _late(rows),
            _in_flight(rows),
            _tasks(rows),
            _jobs(rows),
            _closed(rows, histories),
            silence_section(active, query, now),
            _reclaimable(rows, source),
        ],
        states={repo.path: scan_state(repo, report.interval, now) for repo in report.repos},
        strips={
            repo.path: draw_strip(source.scans(repo, SCANS_SHOWN), histories.of(repo), now)
            for repo in report.repos
        },
    )


def _everywhere(
    report: Report, items: Callable[[RepoReport], Iterable[Item]]
) -> list[tuple[RepoReport, Item]]:
    return [(repo, item) for repo in report.repos for item in items(repo)]


def _late(rows: StatusRows) -> Section:
    """Each severity has its own share of rows, so that a pile of one cannot hide another."""
    late = _everywhere(rows.report, lambda repo: repo.late(rows.now))
    late.sort(key=lambda pair: (pair[1].since, pair[1].subject))
    shown: list[Row] = []
    total = 0
    for severity in _SEVERITIES:
        pairs = [pair for pair in late if pair[1].severity == severity]
        some, count = select(pairs, lambda pair: rows.late(*pair), rows.query)
        shown += some
        total += count
    return Section("late", "Late", "Most severe first, then oldest", shown, total)


def _in_flight(rows: StatusRows) -> Section:
    def in_time(repo: RepoReport) -> Iterable[Finding]:
        # The clock of a task or a job is shown in that one's own row.
        listed = {("task", task.id) for task in repo.declared.tasks if task.is_open}
        listed |= {("job", job.name) for job in repo.declared.jobs}
        findings = (finding for finding in repo.findings if not finding.is_late(rows.now))
        return (finding for finding in findings if (finding.about, finding.subject) not in listed)

    pairs = _everywhere(rows.report, in_time)
    pairs.sort(key=lambda pair: (pair[1].since + pair[1].limit, pair[1].subject))
    selected = select(pairs, lambda pair: rows.in_flight(*pair), rows.query)
    return Section("in-flight", "In flight", "Not landed yet, and within its limit", *selected)


def _tasks(rows: StatusRows) -> Section:
    pairs = _everywhere(rows.report, lambda repo: (t for t in repo.declared.tasks if t.is_open))
    pairs.sort(key=lambda pair: pair[1].since)
    return Section("tasks", "Open tasks", "", *select(pairs, lambda p: rows.task(*p), rows.query))


def _jobs(rows: StatusRows) -> Section:
    pairs = _everywhere(rows.report, lambda repo: repo.declared.jobs)
    pairs.sort(key=lambda pair: pair[1].name)
    selected = select(pairs, lambda pair: rows.job(*pair), rows.query)
    return Section("jobs", "Jobs", "Each with the outcome of its latest run", *selected)


def _closed(rows: StatusRows, histories: Histories) -> Section:
    """A closed task, or a worktree that has been removed, has no finding left to list it by."""

    def closures(repo: RepoReport) -> Iterable[tuple[Closure, Finding | None]]:
        in_force = {each.closure.id: (each.closure, each.finding) for each in repo.closed}
        others = (each for each in histories.of(repo).closures if each.id not in in_force)
        return [*in_force.values(), *((closure, None) for closure in others)]

    pairs = _everywhere(rows.report, closures)
    pairs.sort(key=lambda pair: -pair[1][0].time)
    selected = select(pairs, lambda pair: rows.closed(pair[0], *pair[1]), rows.query)
    return Section("closed", "Closed", "Reported again if the work changes", *selected)


def _reclaimable(rows: StatusRows, source: Source) -> Section:
    query = rows.query
    matching = [pair for pair in candidates(rows.report) if rows.reclaimable(*pair).matches(query)]
    chosen = matching if query.show_all else matching[:WORKTREES_SHOWN]
    paths = {usage.path for _, usage in chosen}
    checked = candidates(source.check_removals(rows.report, chosen))
    shown = [
        rows.reclaimable(repo, usage, checked=True)
        for repo, usage in checked
        if usage.path in paths
    ]
    total = len(matching) - len(chosen) + len(shown)
    hint = "Proved landed, and checked just now"
    return Section("reclaimable", "Reclaimable worktrees", hint, shown, total)


def _late_by_check(report: Report, now: float) -> list[tuple[str, int]]:
    counts = Counter(finding.check for repo in report.repos for finding in repo.late(now))
    return sorted(
        counts.items(),
        key=lambda entry: (_SEVERITIES.index(CHECKS[entry[0]].severity), -entry[1], entry[0]),
    )
