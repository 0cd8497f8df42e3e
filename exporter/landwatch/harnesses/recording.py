"""Turns the hook input of Claude Code and Codex into ledger events.

Only ids, an agent's type, its place in git, its usage and the name of an error are kept: never a
prompt, a description or an answer.
"""

from landwatch.harnesses import subagents
from landwatch.harnesses.payload import Fields, Payload

_SESSION_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "StopFailure", "SessionEnd")


def record(fields: Fields) -> None:
    """Ignores events that it does not know, and agents that work outside any repository."""
    payload = Payload(fields)
    match payload.event, fields.get("tool_name"), fields.get("tool_response"):
        case "SubagentStart", _, _:
            subagents.started(payload)
        case "SubagentStop", _, _:
            subagents.stopped(payload)
        case "StopFailure", _, _ if "agent_id" in fields:
            subagents.failed(payload)
        case "PostToolUse", "Agent" | "Task", dict(response) if "agentId" in response:
            subagents.returned(payload, Payload(response))
        case "PostToolUse", "TaskStop", dict(response) if (
            response.get("task_type") == "local_agent"
        ):
            subagents.stopped_by_parent(payload, Payload(response).id("task_id"))
        case event, _, _ if event in _SESSION_EVENTS and "agent_id" not in fields:
            from landwatch.harnesses.sessions import record_session

            record_session(payload)
