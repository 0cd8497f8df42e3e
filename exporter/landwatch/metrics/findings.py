"""The public metrics. A scrape reads the latest report; it never runs git."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterator

from prometheus_client import Metric
from prometheus_client.registry import Collector

from landwatch import __version__
from landwatch.metrics import late_findings
from landwatch.metrics.families import Families
from landwatch.model.caps import CAPS, MAX_FINDINGS
from landwatch.model.catalog import CHECKS
from landwatch.model.report import Finding, RepoReport, Report, by_urgency

GAUGES = {
    **late_findings.GAUGES,
    "finding_age_seconds": "How long a check has been timing a subject, late or not.",
    "finding_limit_seconds": "The age past which a finding is late.",
    "finding_work_info": "The piece of work that a late finding belongs to, if not its subject.",
    "late_findings": "Findings past their limit, for each check that ran.",
    "closed_findings": "Findings that someone has closed or snoozed.",
    "unmerged_branch_age_seconds": "Time since a branch that has not landed last changed.",
    "dirty_worktree_idle_seconds": "Time since a worktree's newest uncommitted change.",
    "worktree_size_bytes": "Disk used by a linked worktree, measured hourly.",
    "reclaimable_size_bytes": "Disk used by worktrees that are clean and proved landed.",
    "last_scan_timestamp_seconds": "When a background scan last completed; 0 before the first.",
    "last_scan_success": "Whether the latest attempt to scan completed; 0 before the first.",
    "scan_duration_seconds": "How long the latest attempt to scan took.",
    "scan_interval_seconds": "The time between background scans.",
    "check_enabled": "Whether a check runs on a repository.",
    "last_fetch_success": "Whether the latest attempt to fetch the remote worked.",
    "last_fetch_timestamp_seconds": "When the remote was last fetched; 0 before the first time.",
    "cap_reached": "Whether the latest scan left something out because of a cap.",
    "ledger_skipped_lines": "Lines of the ledger that could not be read.",
    "pile_up_threshold": "How many pieces of work must go late within a day to page.",
    "escalate_after_seconds": "How long a warning may be left before it pages.",
    "self_test_success": "Whether a check found the fault that the latest self-test planted.",
    "self_test_timestamp_seconds": "When the latest self-test finished; 0 before the first.",
    "state_healthy": "Whether the state folder can be read and written.",
    "config_last_reload_successful": "Whether the latest attempt to load the config worked.",
    "config_last_reload_success_timestamp_seconds": "When the config was last loaded.",
    "build_info": "The versions of landwatch and of git.",
}


class ReportCollector(Collector):
    """Exports the findings of every repository, and the health of its scans and of landwatch."""

    def __init__(
        self,
        report: Callable[[], Report],
        clock: Callable[[], float] = time.time,
        *,
        expects_self_test: bool = False,
    ):
        self._report = report
        self._clock = clock
        self._expects_self_test = expects_self_test

    def collect(self) -> Iterator[Metric]:
        report, now = self._report(), self._clock()
        gauges = Families(GAUGES)
        for repo in report.repos:
            labels = {**repo.labels, "repo": repo.name}
            _add_findings(gauges, repo, labels, now)
            late_findings.add_endings(gauges, repo)
            late_findings.add_escalation(gauges, repo, now, report.interval)
            _add_disk_use(gauges, repo, labels)
            _add_scan(gauges, repo, labels)
        _add_exporter(gauges, report)
        if self._expects_self_test and not report.self_test:
            gauges.add("self_test_timestamp_seconds", {}, 0)
        yield from gauges


def _add_findings(gauges: Families, repo: RepoReport, labels: dict[str, str], now: float) -> None:
    exported = repo.findings
    if len(exported) > MAX_FINDINGS:
        exported = tuple(by_urgency(exported, now)[:MAX_FINDINGS])
    for finding in exported:
        own = late_findings.finding_labels(repo, finding)
        gauges.add("finding_age_seconds", own, finding.age(now))
        gauges.add("finding_limit_seconds", own, finding.limit)
        if finding.work != finding.subject and finding.is_late(now):
            gauges.add("finding_work_info", {**own, "work": finding.work}, 1)
    late_findings.add_late_findings(gauges, repo, exported, now)
    for finding in exported + repo.covered[:MAX_FINDINGS]:
        _add_named_age(gauges, finding, repo.name, now)

    late = Counter(finding.check for finding in repo.late(now))
    for check in repo.checks:
        gauges.add("late_findings", {**labels, "check": check}, late[check])
    gauges.add("closed_findings", labels, len(repo.closed))


def _add_named_age(gauges: Families, finding: Finding, repo: str, now: float) -> None:
    if gauge := CHECKS[finding.check].age_gauge:
        name, label = gauge
        gauges.add(name, {**finding.labels, "repo": repo, label: finding.subject}, finding.age(now))


def _add_disk_use(gauges: Families, repo: RepoReport, labels: dict[str, str]) -> None:
    reclaimable = 0
    for worktree in repo.worktrees:
        if worktree.size is not None:
            gauges.add("worktree_size_bytes", {**labels, "worktree": worktree.path}, worktree.size)
            reclaimable += worktree.size * worktree.reclaimable
    gauges.add("reclaimable_size_bytes", labels, reclaimable)


def _add_scan(gauges: Families, repo: RepoReport, labels: dict[str, str]) -> None:
    gauges.add("last_scan_timestamp_seconds", labels, repo.scanned_at or 0)
    gauges.add("last_scan_success", labels, repo.ok)
    gauges.add("scan_duration_seconds", labels, repo.duration)
    gauges.add("ledger_skipped_lines", labels, repo.skipped_ledger_lines)
    for check in CHECKS if repo.scanned_at else ():
        gauges.add("check_enabled", {**labels, "check": check}, check in repo.checks)
    for cap in CAPS:
        gauges.add("cap_reached", {**labels, "cap": cap}, cap in repo.caps)
    if repo.fetch:
        gauges.add("last_fetch_success", labels, repo.fetch.error is None)
        gauges.add("last_fetch_timestamp_seconds", labels, repo.fetch.succeeded_at or 0)
    settings = {"pile_up_threshold": repo.pile_up, "escalate_after_seconds": repo.escalate_after}
    for name, value in settings.items():
        # Never absent: rules of the first release would take that for the default.
        gauges.add(name, labels, math.inf if value is None else value)


def _add_exporter(gauges: Families, report: Report) -> None:
    gauges.add("scan_interval_seconds", {}, report.interval)
    if report.self_test:
        gauges.add("self_test_timestamp_seconds", {}, report.self_test.finished_at)
        for check, passed in report.self_test.passed.items():
            gauges.add("self_test_success", {"check": check}, passed)
    gauges.add("state_healthy", {}, report.state_error is None)
    gauges.add("config_last_reload_successful", {}, report.config_error is None)
    gauges.add("config_last_reload_success_timestamp_seconds", {}, report.config_loaded_at)
    gauges.add("build_info", {"version": __version__, "git_version": report.git_version}, 1)
