"""Records each subagent of Claude Code and Codex as a task."""

from pathlib import Path

from landwatch.harnesses.checkouts import Checkout, checkout_at
from landwatch.harnesses.payload import Payload
from landwatch.harnesses.processes import harness_process
from landwatch.harnesses.running import RunningAgents
from landwatch.harnesses.task_events import append_task_event, died_of
from landwatch.harnesses.transcripts import api_error, error_name, tokens_so_far

_MAX_TYPE_LENGTH = 80
_MAX_TOKENS = 10**15
# Built-in agents that cannot edit. What changes around them is somebody else's work.
_READ_ONLY_TYPES = ("explore", "explorer", "plan", "claude-code-guide")


def started(payload: Payload) -> None:
    agent = payload.id("agent_id")
    kind = payload.text("agent_type")[:_MAX_TYPE_LENGTH]
    for checkout in payload.checkouts()[:1]:
        own = _own_worktree(checkout, agent)
        worktree = own or _shared_worktree(checkout, payload)
        append_task_event(
            checkout,
            "task.started",
            agent,
            worktree,
            shared=not own,
            base=worktree.commit if worktree else None,
            note=f"{payload.harness} subagent ({kind})" if kind else f"{payload.harness} subagent",
            agent=payload.agent,
            session=payload.session,
            process=harness_process(),
        )
        if payload.session:
            RunningAgents(checkout, payload.session).add(agent, _transcript(payload, agent))


def stopped(payload: Payload) -> None:
    agent = payload.id("agent_id")
    tokens = tokens_so_far(payload.transcript("agent_transcript_path"), is_codex=payload.is_codex)
    for checkout in payload.checkouts():
        # A harness's internal agents have no type, and stop without ever having started.
        shared = _shared_worktree(checkout, payload) if payload.text("agent_type") else None
        _end(payload, checkout, agent, "task.done", shared, tokens=tokens)


def stopped_by_parent(payload: Payload, agent: str) -> None:
    """No SubagentStop follows that."""
    for checkout in payload.checkouts():
        _end(payload, checkout, agent, "task.done")


def failed(payload: Payload) -> None:
    agent = payload.id("agent_id")
    note = died_of(f"{payload.harness} subagent", error_name(payload.fields.get("error")))
    tokens = tokens_so_far(_transcript(payload, agent), is_codex=payload.is_codex)
    for checkout in payload.checkouts()[:1] if payload.text("agent_type") else ():
        _end(payload, checkout, agent, "task.failed", note=note, tokens=tokens)


def returned(payload: Payload, response: Payload) -> None:
    """The Agent tool came back: at once for a background agent, else when the agent finished."""
    agent = response.id("agentId")
    # That is its last request alone. The total from its transcript is higher, and so it counts.
    tokens = response.fields.get("totalTokens")
    if type(tokens) is not int or not 0 <= tokens <= _MAX_TOKENS:
        tokens = None
    named = response.path("worktreePath")
    for checkout in payload.checkouts():
        worktree = checkout_at(Path(named)) if named else _own_worktree(checkout, agent)
        if worktree and not (worktree.is_linked and worktree.common_dir == checkout.common_dir):
            worktree = None
        if response.text("status") == "completed":
            commit = worktree.commit_made_here if worktree else None
            append_task_event(checkout, "task.done", agent, worktree, commit=commit, tokens=tokens)
            RunningAgents(checkout, payload.session or "-").stop(agent)
        elif worktree:
            append_task_event(checkout, "task.updated", agent, worktree)


def account_for(payload: Payload, checkout: Checkout, agents: RunningAgents) -> None:
    """At the end of a session or its turn, record what no subagent's own event has told."""
    who = f"{payload.harness} subagent"
    for agent, transcript in agents.running().items():
        if error := api_error(transcript, is_codex=payload.is_codex):
            _end(payload, checkout, agent, "task.failed", note=died_of(who, error))
        elif payload.event == "SessionEnd":
            # A user who quits knows what they are cutting off.
            event = "task.stopped" if payload.is_attended() else "task.failed"
            _end(payload, checkout, agent, event, note=f"{who} was cut off by its session's end")
    # When an agent stops, its last reply may not be in its transcript yet.
    for agent, transcript in agents.pop_stopped().items():
        if tokens := tokens_so_far(transcript, is_codex=payload.is_codex):
            append_task_event(checkout, "task.updated", agent, None, tokens=tokens)


def _end(
    payload: Payload,
    checkout: Checkout,
    agent: str,
    event: str,
    shared: Checkout | None = None,
    **fields: object,
) -> None:
    own = _own_worktree(checkout, agent)
    # Recorded now, the work is followed even if its branch is deleted before the next scan.
    commit = own.commit_made_here if own else None
    append_task_event(
        checkout, event, agent, own or shared, shared=not own, commit=commit, **fields
    )
    RunningAgents(checkout, payload.session or "-").stop(agent)


def _transcript(payload: Payload, agent: str) -> str:
    """Only SubagentStop names it. Elsewhere Codex gives it as the session's own."""
    path = payload.transcript()
    if payload.is_codex or not path:
        return path
    return f"{path.removesuffix('.jsonl')}/subagents/agent-{agent.removeprefix('agent-')}.jsonl"


def _own_worktree(checkout: Checkout, agent: str) -> Checkout | None:
    """Claude Code puts the agent's id in the name of its worktree, and in the lock on it."""
    return checkout.worktree_marked(f"agent-{agent.removeprefix('agent-')}")


def _shared_worktree(checkout: Checkout, payload: Payload) -> Checkout | None:
    """Never the main checkout: people work there, and their edits would hide a dead agent."""
    read_only = payload.text("agent_type").lower() in _READ_ONLY_TYPES
    return checkout if checkout.is_linked and not read_only else None
