"""Holds what was declared against what happened: tasks, recurring jobs and supervisors."""

import heapq
from collections.abc import Iterator

from msgspec import Struct

from landwatch.checks.context import Context
from landwatch.checks.jobs import check_job
from landwatch.checks.supervisor import check_supervisors
from landwatch.checks.tasks.summary import summarize
from landwatch.checks.tasks.task import ClosureTimes, TaskResult, as_settled, check_task
from landwatch.checks.work import describe, own_commits
from landwatch.model.decisions import Decisions
from landwatch.model.declared import (
    LAST_READ,
    MAX_SETTLED,
    RECENT,
    DeclaredFacts,
    DeclaredSummary,
    JobMemory,
    LedgerMemory,
    TaskMemory,
)
from landwatch.model.report import Finding
from landwatch.model.text import counted


class DeclaredResult(Struct, frozen=True):
    """The findings about tasks, jobs and supervisors, and what to remember of them."""

    findings: list[Finding]
    summary: DeclaredSummary
    tasks: dict[str, TaskMemory]
    retired_tasks: dict[str, TaskMemory]
    ledger: dict[str, LedgerMemory]
    jobs: dict[str, JobMemory]
    excused: frozenset[str]
    """Branches and worktrees that are meant to rest: those of paused tasks, and scratch."""


def check_declared(
    context: Context, declared: DeclaredFacts, decisions: Decisions
) -> DeclaredResult:
    worktrees = {worktree.path: worktree for worktree in context.facts.worktrees}
    closed = ClosureTimes(decisions)
    results = [
        check_task(context, facts, worktrees.get(facts.worktree or ""), closed)
        for facts in declared.tasks
    ]
    jobs = [check_job(context, job) for job in declared.jobs]
    findings = [
        *(finding for result in results for finding in result.findings),
        *_unclaimed_work(context, declared),
        *(finding for job in jobs for finding in job.findings),
        *check_supervisors(context, declared.supervisors),
    ]
    paused = (facts for facts in declared.tasks if facts.task.claim == "paused")
    excused = (place for facts in paused for place in (facts.branch, facts.worktree) if place)
    memory = context.memory
    results += map(as_settled, declared.settled)
    retiring = _retiring(context, results)
    results = [result for result in results if result.task.id not in retiring]
    seen = {result.task.id: result.memory for result in results}
    tasks = _updated(memory.tasks, seen, declared.forgotten.union(retiring))
    position = declared.ledger_position
    return DeclaredResult(
        findings=findings,
        summary=summarize(context, results, [job.status for job in jobs]),
        tasks=tasks,
        retired_tasks=_updated(memory.retired_tasks, retiring, frozenset()),
        ledger={LAST_READ: LedgerMemory(position, len(tasks))} if position else {},
        jobs={job.status.name: job.memory for job in jobs},
        excused=frozenset((*declared.scratch_worktrees, *excused)),
    )


def _retiring(context: Context, results: list[TaskResult]) -> dict[str, TaskMemory]:
    """The ledger's tasks that no scan need look at until they have another event."""
    places = {*context.facts.branches, *(each.path for each in context.facts.worktrees)}

    def is_over(result: TaskResult) -> bool:
        task = result.task
        if result.state not in ("closed", "stopped"):
            return result.memory.settles(task)
        # New output would change it, so it must have nowhere left to make any.
        is_gone = not task.expect_file and places.isdisjoint((task.branch, task.worktree))
        return is_gone and context.now - result.since >= RECENT

    over = [result for result in results if not result.memory.task and is_over(result)]
    recent = [r for r in over if context.now - max(r.since, r.task.claimed_at) < RECENT]
    kept = {r.task.id for r in heapq.nlargest(MAX_SETTLED, recent, key=lambda r: r.task.claimed_at)}
    return {result.task.id: result.memory for result in over if result.task.id not in kept}


def _updated(
    earlier: dict[str, TaskMemory], new: dict[str, TaskMemory], dropped: frozenset[str]
) -> dict[str, TaskMemory]:
    """The very same dictionary if nothing changes, which the store then need not compare."""
    is_same = all(earlier.get(name) == memory for name, memory in new.items())
    if is_same and earlier.keys().isdisjoint(dropped):
        return earlier
    return {name: memory for name, memory in (earlier | new).items() if name not in dropped}


def _unclaimed_work(context: Context, declared: DeclaredFacts) -> Iterator[Finding]:
    if not context.settings.require_task:
        return
    claimed = {place for facts in declared.tasks for place in (facts.branch, facts.worktree)}
    claimed = claimed.union(declared.scratch_worktrees) - {None}
    for worktree in context.facts.worktrees:
        if worktree.is_main or not claimed.isdisjoint((worktree.path, worktree.branch)):
            continue
        tip = context.facts.branches.get(worktree.branch or "") or own_commits(worktree)
        parts = []
        if tip and tip.landing.pending:
            landing = tip.landing
            parts.append((landing.first_at, describe(context, landing), landing.fingerprint))
        if edits := worktree.edits:
            parts.append(
                (edits.oldest_at, counted(edits.files, "uncommitted file"), edits.fingerprint)
            )
        if parts:
            starts, details, fingerprints = zip(*parts, strict=True)
            yield context.finding(
                "unclaimed_work",
                worktree.path,
                since=context.clock(f"unclaimed {worktree.path}", "", min(starts)),
                detail="; ".join(["no task accounts for it", *details]),
                fingerprint="+".join(fingerprints),
                branch=worktree.branch,
                worktree=worktree.path,
            )
