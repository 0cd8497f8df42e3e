"""Records a session of Claude Code or Codex as a task, if it has a worktree of its own."""

import os
from pathlib import Path

from landwatch.harnesses import subagents, transcripts
from landwatch.harnesses.checkouts import Checkout, checkout_around
from landwatch.harnesses.payload import Payload
from landwatch.harnesses.processes import harness_process
from landwatch.harnesses.running import RunningAgents
from landwatch.harnesses.task_events import append_task_event, died_of
from landwatch.ledger.append import append_event

_ENDED_BY_USER = ("clear", "resume", "logout", "prompt_input_exit")


def record_session(payload: Payload) -> None:
    name = payload.id("session_id")
    if worktree := _own_worktree(payload):
        _Session(payload, name, worktree).record()
    if payload.event in ("Stop", "StopFailure", "SessionEnd"):
        for checkout in payload.checkouts():
            agents = RunningAgents(checkout, name)
            agents.forget(name)
            subagents.account_for(payload, checkout, agents)
            if payload.event == "SessionEnd":
                agents.end()


def _own_worktree(payload: Payload) -> Checkout | None:
    """Where it began, or one that it has entered and locked; not one that it only looks into."""
    here = checkout_around(Path(payload.path("cwd") or "."))
    is_locked_by_it = here and f"(pid {os.environ.get('CLAUDE_PID')} " in here.lock_reason
    if payload.project_dir and not is_locked_by_it:
        here = checkout_around(Path(payload.project_dir))
    return here if here and here.is_linked else None


class _Session:
    """Turns one event of a session into one of its task."""

    def __init__(self, payload: Payload, name: str, worktree: Checkout) -> None:
        self._payload = payload
        self._name = name
        self._worktree = worktree
        self._agents = RunningAgents(worktree, name)
        self._transcript = payload.transcript()
        self._who = f"{payload.harness} session"

    def record(self) -> None:
        payload = self._payload
        match payload.event:
            case "SessionStart" if payload.is_attended() or payload.text("source") == "compact":
                pass  # It waits for a prompt, or is in the middle of a turn.
            case "SessionStart" | "UserPromptSubmit":
                base, process = self._worktree.commit, harness_process()
                self._append("task.started", note=self._who, base=base, process=process)
                self._agents.add(self._name, self._transcript)
            case "Stop":
                self._append("task.stopped", note=self._who, tokens=self._tokens())
            case "StopFailure":
                note = died_of(self._who, transcripts.error_name(payload.fields.get("error")))
                self._append("task.failed", note=note, tokens=self._tokens())
            case "SessionEnd":
                self._end()

    def _end(self) -> None:
        is_codex = self._payload.is_codex
        tokens, cost = (None, None) if is_codex else transcripts.claude_bill(self._transcript)
        usage = {"tokens": tokens, "cost": cost}
        if self._name not in self._agents.running():
            self._update(**usage)
        elif error := transcripts.api_error(self._transcript, is_codex=is_codex):
            self._append("task.failed", note=died_of(self._who, error), **usage)
        elif self._payload.is_attended() or self._payload.text("reason") in _ENDED_BY_USER:
            self._append("task.stopped", note=f"{self._who} was cut off by its user", **usage)
        else:
            limit = None if is_codex else transcripts.claude_limit(self._transcript, cost)
            note = f"{self._who} was cut off by {limit or 'a signal'}"
            self._append("task.failed", note=note, **usage)
        if tokens is None:  # Last, since adding up a long transcript may outlast the hook's time.
            self._update(tokens=self._tokens())

    def _update(self, **usage: object) -> None:
        if any(usage.values()):
            append_event(self._worktree.ledger_dir, "task.updated", task=self._name, **usage)

    def _tokens(self) -> int | None:
        return transcripts.tokens_so_far(self._transcript, is_codex=self._payload.is_codex)

    def _append(self, event: str, **fields: object) -> None:
        fields |= {"agent": self._payload.agent, "session": self._name}
        if event == "task.stopped":
            fields["commit"] = self._worktree.commit_made_here
        fields["attended"] = bool(self._payload.is_attended())
        append_task_event(self._worktree, event, self._name, self._worktree, shared=False, **fields)
