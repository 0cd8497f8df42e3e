"""The metrics that alerts take their words from, and those that decide a page."""

import re
from collections.abc import Iterable, Iterator

from landwatch.checks.escalation import is_piling_up, is_unattended, watched_warnings
from landwatch.metrics.families import Families
from landwatch.model.caps import MAX_FINDINGS
from landwatch.model.catalog import CHECKS
from landwatch.model.history import AlarmEnding
from landwatch.model.report import Closure, Finding, RepoReport
from landwatch.model.text import printable
from landwatch.model.times import HOUR, format_time

GAUGES = {
    "late_finding_info": "Why a finding is late, whose move it is, and which agent did the work.",
    "ended_finding_info": "How a late finding ended, for a short while afterwards.",
    "finding_taken_until_timestamp_seconds": "When the lease on a late finding ends.",
    "finding_watched_seconds": "How long a warning that may page has been watched being late.",
    "work_piling_up": "Whether enough work went late within a day, and stayed so, to page.",
    "work_unattended": "Whether a warning has been left for long enough to page.",
}

_LONGEST_TEXT = 200
# It changes every minute, and each new label value is a new series for Prometheus to store.
_LAST_FETCHED = re.compile(r"; \S+ last fetched [^;]*")
_WHOSE_MOVE = {
    "author": "its author",
    "checks": "its checks",
    "reviewer": "a reviewer",
    "maintainer": "a maintainer",
}


def finding_labels(repo: RepoReport, finding: Finding) -> dict[str, str]:
    return {**finding.labels, "repo": repo.name, "check": finding.check, "subject": finding.subject}


def add_late_findings(
    gauges: Families, repo: RepoReport, findings: Iterable[Finding], now: float
) -> None:
    notes = {task.id: task.note for task in repo.declared.tasks}
    for finding in findings:
        if not finding.is_late(now):
            continue
        labels = finding_labels(repo, finding)
        note = notes.get(finding.subject, "") if finding.about == "task" else ""
        info = {
            "agent": finding.agent,
            "waiting_on": finding.waiting_on,
            **labels,  # A label of either name from the config stays as the user set it.
            "pushed_to": repo.remote if CHECKS[finding.check].is_pushed else None,
            "explanation": _explanation(finding, note),
        }
        gauges.add("late_finding_info", {name: text for name, text in info.items() if text}, 1)
        if finding.taken_until:
            gauges.add("finding_taken_until_timestamp_seconds", labels, finding.taken_until)


def add_endings(gauges: Families, repo: RepoReport) -> None:
    endings = dict(_endings(repo))
    for finding in repo.findings if endings else ():
        endings.pop((finding.check, finding.subject), None)
    for (check, subject), text in list(endings.items())[:MAX_FINDINGS]:
        labels = {**repo.labels, "repo": repo.name, "check": check, "subject": subject}
        gauges.add("ended_finding_info", labels | {"explanation": text}, 1)


def add_escalation(gauges: Families, repo: RepoReport, now: float, interval: float) -> None:
    watched = watched_warnings(repo, now, interval)
    for finding, seconds in sorted(watched, key=lambda pair: -pair[1])[:MAX_FINDINGS]:
        gauges.add("finding_watched_seconds", finding_labels(repo, finding), round(seconds))
    labels = {**repo.labels, "repo": repo.name}
    gauges.add("work_piling_up", labels, is_piling_up(repo, now, interval))
    gauges.add("work_unattended", labels, is_unattended(repo, watched))


def _explanation(finding: Finding, note: str) -> str:
    parts = [_short(_LAST_FETCHED.sub("", finding.detail))]
    if note and note not in finding.detail:
        parts.append(f"note: {_short(note)}")
    if finding.waiting_on:
        parts.append(f"waiting on {_WHOSE_MOVE[finding.waiting_on]}")
    if finding.pull_request:
        parts.append(printable(finding.pull_request.url))
    return "; ".join(filter(None, parts))


def _endings(repo: RepoReport) -> Iterator[tuple[tuple[str, str], str]]:
    """The words for each check and subject. A closure comes last, since it says more."""
    for ending in repo.history.endings.values():
        yield (ending.check, ending.subject), _outcome(ending)
    for closed in repo.closed:
        if (repo.scanned_at or 0) - closed.closure.time < HOUR:
            yield (closed.finding.check, closed.finding.subject), _closure(closed.closure)


def _outcome(ending: AlarmEnding) -> str:
    words = ending.outcome
    if ending.release_line:
        words += f" in {_short(ending.release_line)}"
    if ending.commit:
        words += f" as {ending.commit[:12]}"
    if ending.closed_by:
        words += f" by {_short(ending.closed_by)}"
    return f"{words} ({_short(ending.reason)})" if ending.reason else words


def _closure(closure: Closure) -> str:
    if closure.until:
        words = f"snoozed until {format_time(closure.until)}"
    else:
        words = "closed as a false alarm" if closure.false_alarm else "closed"
    return f"{words} by {_short(closure.by)} ({_short(closure.reason)})"


def _short(text: str) -> str:
    line = printable(text[: _LONGEST_TEXT + 1])
    return line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 1] + "…"
