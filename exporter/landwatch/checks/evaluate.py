"""Runs every check, and decides which findings are reported."""

from collections.abc import Callable, Iterable

from msgspec import Struct
from msgspec.structs import replace

from landwatch.checks.attribution import Attributor
from landwatch.checks.closures import apply_decisions
from landwatch.checks.conflicts import with_conflicts
from landwatch.checks.context import Context
from landwatch.checks.declared import check_declared
from landwatch.checks.discarded_work import check_discarded_work
from landwatch.checks.lost_work import check_lost_work
from landwatch.checks.pull_requests import WithDeclined, with_pull_requests
from landwatch.checks.remember import remember_git
from landwatch.checks.repository import check_repository
from landwatch.checks.work import check_work
from landwatch.checks.worktrees import check_worktrees
from landwatch.model.catalog import checks_about
from landwatch.model.declared import DeclaredSummary
from landwatch.model.memory import Memory
from landwatch.model.report import ClosedFinding, Finding
from landwatch.model.sources import Facts
from landwatch.model.times import MINUTE

GIT_CHECKS: list[Callable[[Context], Iterable[Finding]]] = [
    check_work,
    check_worktrees,
    check_lost_work,
    check_discarded_work,
    check_repository,
]
_TASK_CHECKS = checks_about("task")
_CLOSE_BEHIND = 5 * MINUTE
_LONGEST_DETAIL = 1000


class Evaluation(Struct, frozen=True):
    """What the checks concluded, and what the next scan must remember."""

    findings: list[Finding]
    covered: list[Finding]
    closed: list[ClosedFinding]
    declared: DeclaredSummary
    memory: Memory


def evaluate(context: Context, facts: Facts) -> Evaluation:
    decisions = WithDeclined(facts.decisions, facts.forge)
    declared = check_declared(context, facts.declared, decisions)
    enabled = set(context.settings.checks)
    everything = [*(each for check in GIT_CHECKS for each in check(context)), *declared.findings]
    everything = [with_conflicts(each, facts) for each in everything]
    everything = with_pull_requests(context, facts.forge, everything)
    attributor = Attributor(context, facts)
    everything = [attributor.attributed(each) for each in everything if each.check in enabled]
    former_names = context.facts.former_names()
    still_open, closed = apply_decisions(everything, decisions, context.now, former_names)
    findings, covered = _once_per_piece_of_work(
        _one_per_subject(still_open), declared.excused, context.now
    )
    memory = replace(
        remember_git(context, still_open, facts.declared.scratch_worktrees),
        clocks=context.clocks,
        tasks=declared.tasks,
        retired_tasks=declared.retired_tasks,
        ledger=declared.ledger,
        jobs=declared.jobs,
        attributions=attributor.attributions,
        forge_polls=facts.forge.polls,
        pull_requests=facts.forge.pull_requests,
        forge_branches=facts.forge.followed,
    )
    return Evaluation(findings, covered, closed, declared.summary, memory)


def _one_per_subject(findings: list[Finding]) -> list[Finding]:
    """A name can be lost twice. Two equal series would be one, so the older tells of both."""
    merged: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        key = (finding.check, finding.subject)
        if other := merged.get(key):
            older, newer = sorted((other, finding), key=lambda each: each.since)
            is_loss = finding.is_gone and len(older.detail) < _LONGEST_DETAIL
            finding = (
                replace(older, detail=f"{older.detail}; also {newer.detail}") if is_loss else older
            )
        merged[key] = finding
    return list(merged.values())


def _once_per_piece_of_work(
    findings: list[Finding], excused: frozenset[str], now: float
) -> tuple[list[Finding], list[Finding]]:
    """A late task finding stands in for those of its branch and its worktree.

    It also does when it is about to follow one of them, as it does for an agent that reports
    "done" just after its last commit. Otherwise that work would notify twice within minutes.
    """
    task_due: dict[str, float] = {}
    for task in (finding for finding in findings if finding.check in _TASK_CHECKS):
        for place in filter(None, (task.branch, task.worktree)):
            task_due[place] = min(task.since + task.limit, task_due.get(place, float("inf")))

    def is_covered(finding: Finding) -> bool:
        places = (finding.branch, finding.worktree)
        due = min((task_due[place] for place in places if place in task_due), default=None)
        if finding.check in _TASK_CHECKS or finding.is_gone:
            return False
        if due is None or not excused.isdisjoint(places):
            return not excused.isdisjoint(places)
        own_due = finding.since + finding.limit
        margin = min(_CLOSE_BEHIND, finding.limit / 12)
        return due <= now or (due <= own_due + margin and own_due <= now + margin)

    covered = [finding for finding in findings if is_covered(finding)]
    return [finding for finding in findings if not is_covered(finding)], covered
