"""Whether the report can be believed, and the page's one-line verdict."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from landwatch.model.report import RepoReport, Report
from landwatch.model.text import counted
from landwatch.model.times import format_duration

STALE_AFTER_INTERVALS = 3
SLACK_SECONDS = 5

ScanState = Literal["fresh", "pending", "failed", "stale"]


class Problem(Struct, frozen=True):
    """A reason why the findings may be incomplete."""

    title: str
    detail: str
    blinding: bool = False
    """Late work could be missing from the page because of it."""


class Headline(Struct, frozen=True):
    state: Literal["ok", "late", "critical", "unknown", "stale"]
    headline: str


def scan_state(repo: RepoReport, interval: float, now: float) -> ScanState:
    allowed = STALE_AFTER_INTERVALS * interval + repo.duration + SLACK_SECONDS
    # A scan dated in the future, after the clock was set back, says nothing about now.
    if repo.scanned_at is not None and abs(now - repo.scanned_at) > allowed:
        return "stale"
    if repo.error is not None:
        return "failed"
    return "fresh" if repo.ok and repo.scanned_at is not None else "pending"


def find_problems(report: Report, now: float) -> list[Problem]:
    problems = list(_exporter_problems(report))
    for repo in report.repos:
        problems += _repo_problems(repo, scan_state(repo, report.interval, now), now)
    return sorted(problems, key=lambda problem: not problem.blinding)


def _exporter_problems(report: Report) -> Iterator[Problem]:
    if not report.repos:
        yield Problem("No repository is being watched", "Check `repos` in the config.", True)
    if test := report.self_test:
        missed = ", ".join(check for check, passed in test.passed.items() if not passed)
        if missed or test.error:
            detail = test.error or f"These checks missed the fault planted for them: {missed}."
            yield Problem("The self-test is failing", detail, True)
    if report.state_error:
        yield Problem("Scans are not being remembered", report.state_error, True)
    if report.config_error:
        yield Problem("The new config was refused; the old one is in use", report.config_error)


def _repo_problems(repo: RepoReport, state: ScanState, now: float) -> Iterator[Problem]:
    if state == "stale":
        silence = format_duration(abs(now - (repo.scanned_at or 0)))
        detail = repo.error or "Its findings are from that scan; newer work is not shown."
        yield Problem(f"{repo.name} has not been scanned for {silence}", detail, True)
    elif state == "failed":
        yield Problem(f"{repo.name} could not be scanned", repo.error or "", True)
    elif state == "pending":
        yield Problem(f"{repo.name} is waiting for a scan", "Its first one is under way.", True)
    elif not repo.checks:
        yield Problem(f"{repo.name}: every check is switched off", "See `limits`.", True)
    if repo.fetch and repo.fetch.error:
        yield Problem(f"{repo.name}: the remote could not be fetched", repo.fetch.error, True)
    for sentence in repo.caps.values():
        yield Problem(f"{repo.name}: the scan reached a cap", sentence)
    if repo.skipped_ledger_lines:
        lines = counted(repo.skipped_ledger_lines, "ledger line")
        yield Problem(f"{repo.name}: {lines} could not be read", "What they said is ignored.")


def judge(report: Report, problems: list[Problem], now: float) -> Headline:
    """Only a complete, recent look at every repository can say that nothing is late."""
    stale = sum(scan_state(repo, report.interval, now) == "stale" for repo in report.repos)
    late = [finding for repo in report.repos for finding in repo.late(now)]
    if stale == len(report.repos) > 0:
        return Headline("stale", "Scans have stopped")
    if stale:
        return Headline(
            "stale", f"Scans have stopped in {stale} of {len(report.repos)} repositories"
        )
    if late:
        critical = any(finding.severity == "critical" for finding in late)
        headline = counted(len(late), "finding is", "findings are") + " late"
        return Headline("critical" if critical else "late", headline)
    if any(problem.blinding for problem in problems):
        return Headline("unknown", "Cannot tell whether work is late")
    return Headline("ok", "Nothing is late")
