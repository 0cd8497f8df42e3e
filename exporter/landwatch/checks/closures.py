"""Sets aside the findings that someone has closed."""

from collections.abc import Iterable
from itertools import product

from landwatch.model.catalog import checks_about
from landwatch.model.report import ClosedFinding, Closure, Finding

# The same work moves between these as it is pushed or deleted, and its closure goes with it.
_COMMITS = checks_about("commits")
_ALSO_COVERS = {
    **dict.fromkeys(_COMMITS, (*_COMMITS, "long_running_work", "broken_worktree")),
    "long_running_work": (*_COMMITS, "dirty_worktree"),
    "dirty_worktree": ("broken_worktree",),
    "empty_worktree": ("broken_worktree",),
}


def apply_closures(
    findings: Iterable[Finding], closures: Iterable[Closure], now: float
) -> tuple[list[Finding], list[ClosedFinding]]:
    """Return those that are still open, and those that are closed."""
    in_force = {
        (check, closure.subject, _content(closure, check)): closure
        for closure in closures
        if closure.until is None or now < closure.until
        for check in (closure.check, *_ALSO_COVERS.get(closure.check, ()))
    }
    still_open, closed = [], []
    for finding in findings:
        subjects = [finding.subject]
        if finding.check == "broken_worktree" and finding.branch and finding.fingerprint:
            subjects.append(finding.branch)
        keys = product([finding.check], subjects, (finding.fingerprint, None))
        if closure := next(filter(None, map(in_force.get, keys)), None):
            closed.append(ClosedFinding(finding, closure))
        else:
            still_open.append(finding)
    return still_open, closed


def _content(closure: Closure, check: str) -> str | None:
    """Constant change is what `long_running_work` reports, so a snooze of it must outlast that."""
    return None if closure.until and check == "long_running_work" else closure.fingerprint
