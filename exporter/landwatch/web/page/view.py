"""What the status page lists, in the order in which it matters."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar, get_args

from msgspec import Struct

from landwatch.model.catalog import CHECKS, Severity
from landwatch.model.report import Finding, RepoReport, Report

ROWS_SHOWN = 50
"""In each list, until someone asks for them all."""

_SEVERITIES = get_args(Severity)
T = TypeVar("T")


class Listing(Struct, Generic[T], frozen=True):
    rows: list[tuple[RepoReport, T]]
    total: int
    """Of the rows that match the search, shown or not."""


class Lister(Struct, frozen=True):
    report: Report
    search: str
    show_all: bool

    def rows(
        self,
        items: Callable[[RepoReport], Iterable[T]],
        text: Callable[[T], str],
        order: Callable[[T], Any],
    ) -> Listing[T]:
        words = self.search.casefold().split()
        rows = [
            (repo, item)
            for repo in self.report.repos
            for item in items(repo)
            if all(word in f"{repo.name} {text(item)}".casefold() for word in words)
        ]
        rows.sort(key=lambda row: order(row[1]))
        return Listing(rows if self.show_all else rows[:ROWS_SHOWN], len(rows))


def listings(lister: Lister, now: float) -> dict[str, Listing[Any]]:
    return {
        "late": lister.rows(
            lambda repo: repo.late(now),
            _finding_text,
            lambda finding: (_rank(finding.check), -finding.since, finding.subject),
        ),
        "in_flight": lister.rows(
            lambda repo: (finding for finding in repo.findings if not finding.is_late(now)),
            _finding_text,
            lambda finding: (finding.since + finding.limit, finding.subject),
        ),
        "tasks": lister.rows(
            lambda repo: (task for task in repo.declared.tasks if task.is_open),
            lambda task: f"{task.id} {task.state} {task.branch or ''} {task.note}",
            lambda task: -task.since,
        ),
        "jobs": lister.rows(
            lambda repo: repo.declared.jobs, lambda job: job.name, lambda job: job.name
        ),
        "closed": lister.rows(
            lambda repo: repo.closed,
            lambda closed: f"{_finding_text(closed.finding)} {closed.closure.reason}",
            lambda closed: -closed.closure.time,
        ),
        "reclaimable": lister.rows(
            lambda repo: repo.removable,
            lambda worktree: f"{worktree.path} {worktree.branch or ''}",
            lambda worktree: -(worktree.size or 0),
        ),
    }


def late_by_check(report: Report, now: float) -> list[tuple[str, int]]:
    counts = Counter(finding.check for repo in report.repos for finding in repo.late(now))
    return sorted(counts.items(), key=lambda entry: (_rank(entry[0]), -entry[1], entry[0]))


def _rank(check: str) -> int:
    return _SEVERITIES.index(CHECKS[check].severity)


def _finding_text(finding: Finding) -> str:
    names = (finding.check, finding.subject, finding.work, finding.severity, finding.detail)
    return " ".join((*names, *finding.labels.values()))
