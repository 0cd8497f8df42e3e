"""Applies people's decisions: sets closed findings aside, and names who has taken the others."""

from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from landwatch.model.catalog import checks_about
from landwatch.model.decisions import Decisions, lease_of
from landwatch.model.report import ClosedFinding, Closure, Finding

# The same work moves between these as it is pushed or deleted, and its closure goes with it.
_COMMITS = checks_about("commits")
_ALSO_COVERS = {
    **dict.fromkeys(_COMMITS, (*_COMMITS, "long_running_work", "broken_worktree")),
    "long_running_work": (*_COMMITS, "dirty_worktree"),
    "dirty_worktree": ("broken_worktree",),
    "empty_worktree": ("broken_worktree",),
}


def apply_decisions(
    findings: Iterable[Finding],
    decisions: Decisions,
    now: float,
    former_names: Mapping[str, Sequence[str]],
) -> tuple[list[Finding], list[ClosedFinding]]:
    """Return those that are still open, each with its holder, and those that are closed."""
    still_open, closed = [], []
    for finding in findings:
        if closure := _closure_in_force(finding, decisions, now, former_names):
            closed.append(ClosedFinding(finding, closure))
        elif (lease := lease_of(finding, decisions, former_names)) and now < lease.until:
            still_open.append(replace(finding, taken_by=lease.by, taken_until=lease.until))
        else:
            still_open.append(finding)
    return still_open, closed


def _closure_in_force(
    finding: Finding, decisions: Decisions, now: float, former_names: Mapping[str, Sequence[str]]
) -> Closure | None:
    """The latest that is for good, or else the latest snooze, which replaces earlier ones."""
    names = (*former_names.get(finding.subject, ()), finding.subject)
    closures = [closure for name in names for closure in decisions.closures_of(name)]
    if finding.check == "broken_worktree" and finding.branch and finding.fingerprint:
        closures += decisions.closures_of(finding.branch)
    covering = [closure for closure in reversed(closures) if _covers(closure, finding)]
    if not covering:
        return None
    latest = next((closure for closure in covering if closure.until is None), covering[0])
    return latest if latest.until is None or now < latest.until else None


def _covers(closure: Closure, finding: Finding) -> bool:
    if finding.check != closure.check and finding.check not in _ALSO_COVERS.get(closure.check, ()):
        return False
    # Constant change is what `long_running_work` reports, so a snooze of it must outlast that.
    outlasts_change = closure.until is not None and finding.check == "long_running_work"
    return outlasts_change or closure.fingerprint == finding.fingerprint
