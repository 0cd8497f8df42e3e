"""Tasks as the list and the metrics show them."""

import math
from collections import Counter
from collections.abc import Iterable
from statistics import fmean, median

from landwatch.checks.context import Context
from landwatch.checks.tasks.budgets import attempts_of, total
from landwatch.checks.tasks.task import TaskResult
from landwatch.model.declared import RECENT, DeclaredSummary, JobStatus, TaskStatus

MAX_LISTED_SETTLED = 100


def summarize(
    context: Context, results: list[TaskResult], jobs: list[JobStatus]
) -> DeclaredSummary:
    statuses = sorted(map(_status, results), key=lambda status: (-status.since, status.id))
    still_open = [status for status in statuses if status.is_open]
    over = [s for s in statuses if not s.is_open and context.now - s.since < RECENT]
    verified = [status for status in over if status.state == "verified"]
    waits = sorted(s.done_to_landed for s in verified if s.done_to_landed is not None)
    # A task has had its first attempt once that is verified, failed, given up on or followed.
    tried = [s for s in still_open if s.state == "failed" or s.attempts > 1]
    tried += (status for status in over if status.state != "no_change")
    first_time = sum(status.attempts == 1 for status in verified)
    return DeclaredSummary(
        tasks=(*still_open, *over[:MAX_LISTED_SETTLED]),
        by_state=dict(Counter(status.state for status in (*still_open, *over))),
        done_to_landed=_spread(waits),
        first_attempt_success=first_time / len(tried) if tried else None,
        tokens_per_verified=_mean(status.tokens for status in verified),
        cost_per_verified=_mean(status.cost for status in verified),
        jobs=tuple(jobs),
    )


def _status(result: TaskResult) -> TaskStatus:
    task, memory = result.task, result.memory
    attempts = attempts_of(task, memory.counted_from)
    was_awaited = result.state == "verified" and task.claim == "done"
    return TaskStatus(
        id=task.id,
        state=result.state,
        since=max(result.since, task.claimed_at) if was_awaited else result.since,
        branch=task.branch,
        worktree=task.worktree,
        expect_file=task.expect_file,
        commit=memory.commit,
        note=task.note,
        agent=task.agent,
        attempts=len(attempts),
        tokens=total(attempt.tokens for attempt in attempts),
        cost=total(attempt.cost for attempt in attempts),
        done_to_landed=max(memory.landed_at - task.claimed_at, 0) if was_awaited else None,
    )


def _spread(waits: list[float]) -> dict[str, float]:
    if not waits:
        return {}
    return {
        "median": median(waits),
        "p90": waits[math.ceil(0.9 * len(waits)) - 1],
        "max": waits[-1],
    }


def _mean(amounts: Iterable[float | None]) -> float | None:
    reported = [amount for amount in amounts if amount is not None]
    return fmean(reported) if reported else None
