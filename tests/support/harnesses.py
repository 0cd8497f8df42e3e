"""What Claude Code, Codex and FirstMate write, in their own formats."""

import json
import os
import time

from support.commands import landwatch
from support.repos import HOUR

PROMPT = "the launch code is swordfish"


def hook_input(event, cwd, **fields):
    return {
        "session_id": "3f2c9d7e",
        "transcript_path": "/nowhere/3f2c9d7e.jsonl",
        "cwd": str(cwd),
        "hook_event_name": event,
        **fields,
    }


def subagent_start(cwd, agent="a1b2c3", **fields):
    fields = {"agent_id": agent, "agent_type": "general-purpose", **fields}
    return hook_input("SubagentStart", cwd, **fields)


def subagent_stop(cwd, agent="a1b2c3", **fields):
    stop = {"hook_event_name": "SubagentStop", "stop_hook_active": False}
    return subagent_start(cwd, agent, last_assistant_message=PROMPT, **fields) | stop


def agent_returned(cwd, agent="a1b2c3", **response):
    return hook_input(
        "PostToolUse",
        cwd,
        tool_name="Agent",
        tool_input={"description": PROMPT, "prompt": PROMPT, "isolation": "worktree"},
        tool_response={"status": "completed", "agentId": agent, "prompt": PROMPT, **response},
    )


def run_hook(payload, *args, **options):
    return landwatch("hook", *args, stdin=json.dumps(payload), **options)


def claude_worktree(repo, agent="a1b2c3"):
    return repo.worktree(
        f"{repo.path.name}/.claude/worktrees/agent-{agent}", "-b", f"worktree-agent-{agent}"
    )


def set_age(path, age):
    when = time.time() - age
    os.utime(path, (when, when))


class FirstMateHome:
    """A home whose watcher has just beaten."""

    def __init__(self, path):
        self.path = path.resolve()
        self.state = self.path / "state"
        self.state.mkdir(parents=True)
        self.beat()

    def beat(self, age=0):
        self.write(".last-watcher-beat", "", age)

    def spawn(self, task, project, worktree="", kind="ship", age=3 * HOUR, **more):
        fields = {
            "window": f"firstmate:fm-{task}",
            "worktree": worktree,
            "project": project,
            "harness": "claude",
            "kind": kind,
            "spawn_gen": f"s{int(time.time() - age)}.4242.17",
            **more,
        }
        self.write(f"{task}.meta", "".join(f"{key}={value}\n" for key, value in fields.items()))

    def report(self, task, *lines, age=2 * HOUR):
        file = self.state / f"{task}.status"
        earlier = file.read_text() if file.exists() else ""
        self.write(file.name, earlier + "".join(f"{line}\n" for line in lines), age)

    def queue_wake(self, age):
        self.write(".wake-queue", f"{int(time.time() - age)}\t1\tsignal\tx.status\tsignal: x\n")

    def tear_down(self, task):
        for file in self.state.glob(f"{task}.*"):
            file.unlink()

    def write(self, name, content, age=0):
        file = self.state / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        set_age(file, age)
