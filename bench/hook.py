"""Times `landwatch hook` as a harness runs it, side by side with a bare `python -c pass`.

Usage: python bench/hook.py [ROUNDS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

WORKTREES = 50
LANDWATCH = str(Path(sys.executable).with_name("landwatch"))
BASELINE = "python -c pass"


def make_repository(path: Path) -> None:
    def git(*args: str) -> None:
        identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")
        subprocess.run(["git", "-C", path, *identity, *args], check=True, capture_output=True)

    path.mkdir()
    git("init", "-b", "main")
    git("commit", "--allow-empty", "-m", "start")
    for number in range(WORKTREES):
        git("worktree", "add", f".claude/worktrees/agent-a{number}")


def main() -> None:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        make_repository(repo)
        env = {**os.environ, "LANDWATCH_STATE_DIR": f"{folder}/state", "XDG_CONFIG_HOME": folder}
        env.pop("CLAUDE_PROJECT_DIR", None)
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        subprocess.run([LANDWATCH, "scan", repo], env=env, check=True, capture_output=True)

        cases = {
            BASELINE: ([sys.executable, "-c", "pass"], "", ""),
            "an event that is ignored": ([LANDWATCH, "hook"], "Notification", ""),
            "SubagentStart, own worktree": ([LANDWATCH, "hook"], "SubagentStart", "a7"),
            "SubagentStop, no worktree": ([LANDWATCH, "hook"], "SubagentStop", "b7"),
            "Stop with --guard, scanner alive": ([LANDWATCH, "hook", "--guard"], "Stop", ""),
        }
        times: dict[str, list[float]] = {name: [] for name in cases}
        for _ in range(rounds):
            for name, (command, event, agent) in cases.items():
                payload = {"hook_event_name": event, "cwd": str(repo), "agent_id": agent}
                started = time.perf_counter()
                subprocess.run(command, input=json.dumps(payload).encode(), env=env, check=True)
                times[name].append(time.perf_counter() - started)
        if errors := list(Path(folder).glob("state/hook-errors.log")):
            sys.exit(errors[0].read_text())

    floor = statistics.median(times[BASELINE])
    print(f"{WORKTREES} worktrees, {rounds} rounds")
    for name, seconds in times.items():
        median, best = statistics.median(seconds), min(seconds)
        print(f"{name:34} median {median * 1e3:5.0f} ms  best {best * 1e3:4.0f} ms", end="")
        print(f"  {median / floor:4.1f} times the baseline")


if __name__ == "__main__":
    main()
