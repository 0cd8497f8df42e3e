"""Whether the report can be believed, and the page's one-line verdict."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from landwatch.model.report import RepoReport, Report
from landwatch.model.silences import Silences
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
    alert: str = ""
    """The alert whose runbook says what to do."""
    repo: str = ""


class Headline(Struct, frozen=True):
    """The one line at the top of the status page."""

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


def find_problems(report: Report, now: float, silences: Silences | None = None) -> list[Problem]:
    problems = list(_exporter_problems(report))
    if silences and silences.error:
        title = "Alertmanager's silences could not be read"
        problems.append(Problem(title, silences.error, alert="LandwatchNotificationsFailing"))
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
            yield Problem("The self-test is failing", detail, True, "LandwatchSelfTestFailing")
    if error := report.state_error:
        yield Problem("The state folder has a fault", error, True, "LandwatchStateFailing")
    if error := report.config_error:
        title = "The new config was refused; the old one is in use"
        yield Problem(title, error, alert="LandwatchConfigReloadFailing")
    if error := report.digest_error:
        yield Problem("The digest cannot be sent", error)


def _repo_problems(repo: RepoReport, state: ScanState, now: float) -> Iterator[Problem]:
    def blinding(title: str, detail: str, alert: str = "") -> Problem:
        return Problem(repo.name + title, detail, True, alert, repo.name)

    if state == "stale":
        silence = format_duration(abs(now - (repo.scanned_at or 0)))
        detail = repo.error or "Its findings are from that scan; newer work is not shown."
        yield blinding(f" has not been scanned for {silence}", detail, "LandwatchScanStale")
    elif state == "failed":
        yield blinding(" could not be scanned", repo.error or "", "LandwatchScanStale")
    elif state == "pending":
        yield blinding(" is waiting for a scan", "Its first one is under way.")
    elif not repo.checks:
        yield blinding(": every check is switched off", "See `limits`.")
    if repo.fetch and (error := repo.fetch.error):
        yield blinding(": the remote could not be fetched", error, "LandwatchFetchFailing")
    if repo.forge and (error := repo.forge.error):
        last = repo.forge.read_at
        kept = (
            f" Its pull requests are shown as they were {format_duration(now - last)} ago."
            if last
            else ""
        )
        yield blinding(
            ": the forge could not be read", f"{error.rstrip('.')}.{kept}", "LandwatchForgeFailing"
        )
    elif repo.forge and repo.forge.read_at is None:
        yield blinding(": the forge has not been read yet", "Its pull requests are not shown.")
    for sentence in repo.caps.values():
        title = f"{repo.name}: the scan reached a cap"
        yield Problem(title, sentence, alert="LandwatchCapReached", repo=repo.name)
    if repo.skipped_ledger_lines:
        title = (
            f"{repo.name}: {counted(repo.skipped_ledger_lines, 'ledger line')} could not be read"
        )
        alert = "LandwatchLedgerLinesSkipped"
        yield Problem(title, "What they said is ignored.", alert=alert, repo=repo.name)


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
    if any(each.check == "lost_work" for repo in report.repos for each in repo.findings):
        return Headline("late", "Work was deleted before it landed")
    if any(problem.blinding for problem in problems):
        return Headline("unknown", "Cannot tell whether work is late")
    return Headline("ok", "Nothing is late")
