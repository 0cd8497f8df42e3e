"""Which of its budgets a task has passed."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from landwatch.checks.context import Context
from landwatch.model.declared import Attempt, Task
from landwatch.model.times import format_duration

SAME_FAILURES = 3

Number = TypeVar("Number", int, float)


class Breach(Struct, frozen=True):
    """One budget that a task has passed."""

    kind: str
    since: float
    detail: str


def attempts_of(task: Task, counted_from: float) -> Sequence[Attempt]:
    """An id that is used again after it was verified starts with fresh budgets."""
    return [each for each in task.attempts if each.started_at >= counted_from] or task.attempts[-1:]


def total(amounts: Iterable[Number | None]) -> Number | None:
    """Unset if no attempt reported any."""
    reported = [amount for amount in amounts if amount is not None]
    return round(sum(reported), 6) if reported else None


def breaches(context: Context, task: Task, counted_from: float, files: int) -> list[Breach]:
    defaults, attempts = context.settings.budgets, attempts_of(task, counted_from)
    passed = []

    def note(kind: str, at: float | None, detail: str) -> None:
        passed.append(Breach(kind, context.clock(f"{kind} budget {task.id}", "", at), detail))

    deadline = _own_or(task.deadline_seconds, defaults.deadline)
    if deadline is not None and task.claim not in ("done", "paused") and not task.attended:
        first = attempts[0].started_at
        due = context.clock(f"task start {task.id}", str(first), first) + deadline
        if context.now > due:
            note("deadline", due, f"past its deadline of {format_duration(deadline)}")

    tokens, cost = total(each.tokens for each in attempts), total(each.cost for each in attempts)
    for kind, used, budget, at in (
        (
            "attempts",
            len(attempts),
            _own_or(task.max_attempts, defaults.attempts),
            attempts[-1].started_at,
        ),
        ("files", files, _own_or(task.max_files, defaults.files), None),
        ("tokens", tokens, _own_or(task.max_tokens, defaults.tokens), task.updated_at),
        ("cost", cost, _own_or(task.max_cost, defaults.cost), task.updated_at),
    ):
        if used is not None and budget is not None and used > budget:
            note(kind, at, f"{kind}: {used:,} against a budget of {budget:,}")

    # The attempt under way has not broken the run yet.
    ended = attempts if task.claim in ("failed", "done") else attempts[:-1]
    signatures = [attempt.signature for attempt in ended[-SAME_FAILURES:]]
    if signatures and signatures[0] and signatures == signatures[:1] * SAME_FAILURES:
        note("failures", task.claimed_at, f"the same failure three times running: {signatures[0]}")
    return passed


def _own_or(own: Number | None, default: Number | None) -> Number | None:
    return default if own is None else own
