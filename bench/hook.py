"""Times `landwatch hook` as a harness runs it, with short transcripts and with ones of 100 MB.

Given the path of another version's `landwatch`, it runs that side by side.

Usage: python bench/hook.py [OTHER_LANDWATCH]
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measuring import cpu_seconds, missed, report, side_by_side

WORKTREES = 50
LANDWATCH = str(Path(sys.executable).with_name("landwatch"))
ROUNDS = 31
LONG_BYTES = 100_000_000
SESSION_END_SECONDS = 1.5
NOISE = 1.05


def make_repository(path: Path) -> None:
    def git(*args: str) -> None:
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")
        subprocess.run(["git", "-C", path, *identity, *args], check=True, capture_output=True)

    path.mkdir()
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "start")
    for number in range(WORKTREES):
        git("worktree", "add", f".claude/worktrees/agent-a{number}")


def write_transcript(file: Path, size: int) -> None:
    """All short replies and no total at the end, which is the most work for its size."""
    usage = {"input_tokens": 1000, "cache_read_input_tokens": 200, "output_tokens": 30}
    with file.open("w") as stream:
        for number in range(size // 1000):
            message = {"id": f"msg_{number}", "content": "x" * 840, "usage": usage}
            print(json.dumps({"type": "assistant", "message": message}), file=stream)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        repo, short, long = (Path(folder, name) for name in ("repo", "short.jsonl", "long.jsonl"))
        make_repository(repo)
        write_transcript(short, 20_000)
        write_transcript(long, LONG_BYTES)
        env = {"PATH": os.environ["PATH"], "HOME": folder}

        def hook(program: str, event: str, transcript: Path = short) -> None:
            payload = {"hook_event_name": event, "session_id": "s", "reason": "other"}
            payload |= {"cwd": f"{repo}/.claude/worktrees/agent-a7"}
            payload |= dict.fromkeys(("transcript_path", "agent_transcript_path"), str(transcript))
            payload |= {"agent_id": "a7"} if event.startswith("Subagent") else {}
            subprocess.run([program, "hook"], input=json.dumps(payload).encode(), env=env)

        python = partial(subprocess.run, [sys.executable, "-c", "pass"], env=env)
        for event in ("SubagentStart", "SubagentStop", "UserPromptSubmit", "Stop", "SessionEnd"):
            # Release 0.1.0 did nothing at a session's events.
            others = sys.argv[1:2] if event.startswith("Subagent") else []
            hooks = (partial(hook, program, event) for program in (LANDWATCH, *others))
            floor, own, *other = side_by_side(ROUNDS, python, *hooks, clock=cpu_seconds)
            figure = f"{own * 1e3:.0f} ms of CPU, {own / floor:.1f} times `python -c pass`"
            figure += "".join(f", {own / each:.2f} times the other version" for each in other)
            report(event, figure, met=all(own <= each * NOISE for each in other))

        for event in ("SubagentStop", "Stop", "SessionEnd"):
            start, end = (
                partial(hook, LANDWATCH, "SessionStart"),
                partial(hook, LANDWATCH, event, long),
            )
            _, seconds = side_by_side(3, start, end, clock=cpu_seconds)
            report(
                f"{event}, 100 MB", f"{seconds:.2f} s of CPU", met=seconds <= SESSION_END_SECONDS
            )
        for errors in Path(folder).rglob("hook-errors.log"):
            sys.exit(errors.read_text())
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
