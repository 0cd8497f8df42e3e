"""When warnings page: one has been left for too long, or several have piled up.

Both go by the time for which a finding has been watched being late. Its age will not do: that
would page for old work at installation.
"""

from landwatch.model.catalog import CHECKS
from landwatch.model.report import DRILL_PREFIX, Finding, RepoReport
from landwatch.model.times import DAY, MINUTE

PILE_UP_AFTER = 30 * MINUTE
PILE_UP_WITHIN = DAY

Watched = list[tuple[Finding, float]]


def watched_warnings(repo: RepoReport, now: float, interval: float = 0) -> Watched:
    """The late warnings that may page, and for how many seconds each has been watched so.

    The history is as of the last scan. At most `interval` is added to it, because any more time
    since then was a sleep or a hang.
    """
    if repo.name.startswith(DRILL_PREFIX):
        return []
    since_scan = min(max(now - (repo.attempted_at or now), 0), interval) if repo.ok else 0
    watched = []
    for finding in repo.late(now):
        may_page = finding.severity == "warning" and CHECKS[finding.check].escalates
        if may_page and not finding.is_taken(now):
            stored = repo.history.watched_late(finding.check, finding.subject)
            watched.append((finding, stored + min(since_scan, _overdue(finding, now))))
    return watched


def is_unattended(repo: RepoReport, watched: Watched) -> bool:
    limit = repo.escalate_after
    return limit is not None and any(seconds >= limit for _, seconds in watched)


def is_piling_up(repo: RepoReport, now: float, interval: float = 0) -> bool:
    """Whether enough pieces of work went late within a day, and have stayed so."""
    pieces = set()
    for finding, seconds in watched_warnings(repo, now, interval):
        # Once a pile-up has paged, growing older does not end it.
        overdue = _overdue(finding, now) - (seconds if repo.history.piling_up else 0)
        if seconds >= PILE_UP_AFTER and overdue < PILE_UP_WITHIN:
            pieces.add(finding.work)
    return repo.pile_up is not None and len(pieces) >= repo.pile_up


def _overdue(finding: Finding, now: float) -> float:
    return finding.age(now) - finding.limit
