"""Turns the hook input of Claude Code and Codex into ledger events.

Only ids, the agent's type, its place in git and its token count are kept: never a prompt, a
description or an answer.
"""

import os
import re
from pathlib import Path

from landwatch.harnesses.checkouts import Checkout, checkout_around, checkout_at
from landwatch.ledger.append import append_event
from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text

Payload = dict[str, object]

_ID = re.compile(r"[\w.:@/+=-]{1,200}")
_NOT_IN_A_PATH = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")
_MAX_PATH_LENGTH = 4096
_MAX_TYPE_LENGTH = 80
_MAX_TOKENS = 10**15
# Built-in agents that cannot edit. What changes around them is somebody else's work.
_READ_ONLY_TYPES = ("explore", "explorer", "plan", "claude-code-guide")


def record(payload: Payload) -> None:
    """Ignores events that it does not know, and agents that work outside any repository."""
    match payload.get("hook_event_name"), payload.get("tool_name"), payload.get("tool_response"):
        case "SubagentStart", _, _:
            _started(payload)
        case "SubagentStop", _, _:
            _stopped(payload, _agent_id(payload, "agent_id"))
        case "PostToolUse", "Agent" | "Task", dict(response) if "agentId" in response:
            _returned(payload, response)
        # No SubagentStop follows when the parent stops an agent on purpose.
        case "PostToolUse", "TaskStop", dict(response) if (
            response.get("task_type") == "local_agent"
        ):
            _stopped({"cwd": payload.get("cwd")}, _agent_id(response, "task_id"))


def text_field(payload: Payload, name: str) -> str:
    value = payload.get(name)
    return value if isinstance(value, str) else ""


def session_checkouts(payload: Payload) -> list[Checkout]:
    """Where the session is, then where it began if it has moved to another repository."""
    found: dict[Path, Checkout] = {}
    for folder in (_path_field(payload, "cwd") or ".", os.environ.get("CLAUDE_PROJECT_DIR")):
        if folder and (checkout := checkout_around(Path(folder))):
            found.setdefault(checkout.common_dir, checkout)
    return list(found.values())


def _started(payload: Payload) -> None:
    agent = _agent_id(payload, "agent_id")
    harness = "Codex" if "turn_id" in payload else "Claude Code"
    kind = text_field(payload, "agent_type")[:_MAX_TYPE_LENGTH]
    for checkout in session_checkouts(payload)[:1]:
        own = _own_worktree(checkout, agent)
        worktree = own or _shared_worktree(checkout, payload)
        note = f"{harness} subagent ({kind})" if kind else f"{harness} subagent"
        base = worktree.commit if worktree else None
        _append(checkout, "task.started", agent, worktree, shared=not own, base=base, note=note)


def _stopped(payload: Payload, agent: str) -> None:
    for checkout in session_checkouts(payload):
        worktree = own = _own_worktree(checkout, agent)
        # Recorded now, the work is followed even if its branch is deleted before the next scan.
        commit = worktree.commit_made_here if worktree else None
        # A harness's internal agents have no type, and stop without ever having started.
        if not worktree and text_field(payload, "agent_type"):
            worktree = _shared_worktree(checkout, payload)
        _append(checkout, "task.done", agent, worktree, shared=not own, commit=commit)


def _returned(payload: Payload, response: Payload) -> None:
    """The Agent tool came back: at once for a background agent, else when the agent finished."""
    agent = _agent_id(response, "agentId")
    tokens = response.get("totalTokens")
    if type(tokens) is not int or not 0 <= tokens <= _MAX_TOKENS:
        tokens = None
    named = _path_field(response, "worktreePath")
    for checkout in session_checkouts(payload):
        worktree = checkout_at(Path(named)) if named else _own_worktree(checkout, agent)
        if worktree and not (worktree.is_linked and worktree.common_dir == checkout.common_dir):
            worktree = None
        if response.get("status") == "completed":
            commit = worktree.commit_made_here if worktree else None
            _append(checkout, "task.done", agent, worktree, commit=commit, tokens=tokens)
        elif worktree:
            _append(checkout, "task.updated", agent, worktree)


def _agent_id(payload: Payload, field: str) -> str:
    agent = text_field(payload, field)
    if not _ID.fullmatch(agent):
        raise LandwatchError(f"its {field} is missing or is not an id, so nothing was recorded")
    return agent


def _path_field(payload: Payload, field: str) -> str:
    path = text_field(payload, field)
    if len(path) > _MAX_PATH_LENGTH or _NOT_IN_A_PATH.search(path):
        raise LandwatchError(f"its {field} is not a path, so nothing was recorded")
    return path


def _own_worktree(checkout: Checkout, agent: str) -> Checkout | None:
    """Claude Code puts the agent's id in the name of its worktree, and in the lock on it."""
    return checkout.worktree_marked(f"agent-{agent.removeprefix('agent-')}")


def _shared_worktree(checkout: Checkout, payload: Payload) -> Checkout | None:
    """Never the main checkout: people work there, and their edits would hide a dead agent."""
    read_only = text_field(payload, "agent_type").lower() in _READ_ONLY_TYPES
    return checkout if checkout.is_linked and not read_only else None


def _append(
    checkout: Checkout,
    event: str,
    agent: str,
    worktree: Checkout | None,
    *,
    shared: bool = False,
    **fields: object,
) -> None:
    if worktree:
        branch = worktree.branch
        fields |= {"worktree": to_text(worktree.path), "branch": branch and to_text(branch)}
        fields["shared"] = shared
    append_event(checkout.ledger_dir, event, task=agent, change_optional=True, **fields)
