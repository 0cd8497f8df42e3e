"""Appends the event of a task that a harness runs: a session, or a subagent."""

from landwatch.harnesses.checkouts import Checkout
from landwatch.ledger.append import append_event
from landwatch.model.text import to_text


def append_task_event(
    checkout: Checkout,
    event: str,
    task: str,
    worktree: Checkout | None,
    *,
    shared: bool = False,
    **fields: object,
) -> None:
    if worktree:
        branch = worktree.branch
        fields |= {"worktree": to_text(worktree.path), "branch": branch and to_text(branch)}
        fields["shared"] = shared
    append_event(checkout.ledger_dir, event, task=task, change_optional=True, **fields)


def died_of(who: str, error: str) -> str:
    return f"{who} died of an API error: {error}"
