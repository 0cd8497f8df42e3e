"""The real Claude Code and Codex, each with an empty home, a dummy key and only loopback."""

import contextlib
import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

from support import stand_in_model
from support.commands import PROJECT, eventually

PROGRAMS = PROJECT / ".tools/agents/node_modules/.bin"
CODEX_CONFIG = f"""model = "stand-in"
model_provider = "stand_in"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.stand_in]
name = "stand-in"
base_url = "http://127.0.0.1:{stand_in_model.PORT}/v1"
wire_api = "responses"
env_key = "STAND_IN_KEY"
request_max_retries = 0
stream_max_retries = 0
"""
COMMIT = "pwd > work.txt && git add work.txt && git commit -qm work"


class Harnesses:
    """Both programs, in one repository."""

    def __init__(self, home, repo):
        self.home, self.repo = home, repo
        self.model = home / "model"
        for name in (".codex", "tmp"):
            (home / name).mkdir()
        project = f'[projects."{repo}"]\ntrust_level = "trusted"\n'
        (home / ".codex/config.toml").write_text(CODEX_CONFIG + project)
        (home / ".gitconfig").write_text("[user]\nname = Agent\nemail = agent@example.org\n")
        tools = {str(Path(shutil.which(name)).parent) for name in ("git", "node")}
        self.env = {
            "HOME": str(home),
            "PATH": os.pathsep.join([*tools, "/usr/bin", "/bin", "/usr/sbin", "/sbin"]),
            "TMPDIR": str(home / "tmp"),
            "TERM": "xterm",
            "LANDWATCH_STATE_DIR": os.environ["LANDWATCH_STATE_DIR"],
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{stand_in_model.PORT}",
            "ANTHROPIC_API_KEY": "dummy",
            "STAND_IN_KEY": "dummy",
        }

    def claude(self, *args, **options):
        allowed = ("--allowedTools", "Bash,Agent", "--permission-mode", "default")
        return self.run("claude", "-p", "plan:main", *allowed, *args, **options)

    def codex(self, *args, **options):
        return self.run("codex", "exec", "-s", "danger-full-access", *args, "plan:main", **options)

    def run(self, *words, signal=None, cwd=None, **plans):
        """Returns what it printed. With `signal`, that is sent once the model hangs."""
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        with self.start(words, plans, cwd, **streams) as process:
            try:
                if signal:
                    eventually((self.model / "hanging").exists)
                    os.kill(_program(int((self.model / "pid").read_text())), signal)
                return process.communicate(timeout=90)[0]
            except BaseException:
                os.killpg(process.pid, 9)
                raise

    def start(self, words, plans, cwd=None, **streams):
        shutil.rmtree(self.model, ignore_errors=True)
        self.model.mkdir()
        (self.model / "plans.json").write_text(json.dumps(plans))
        offline = ["unshare", "--map-root-user", "--net", sys.executable, "-P"]
        command = [*offline, stand_in_model.__file__, self.model, PROGRAMS / words[0], *words[1:]]
        return subprocess.Popen(
            command, cwd=cwd or self.repo, env=self.env, start_new_session=True, **streams
        )

    def stop_daemons(self):
        """Codex copies itself into the home, and leaves those copies running."""
        for program in Path("/proc").glob("[0-9]*/exe"):
            with contextlib.suppress(OSError):
                if program.readlink().is_relative_to(self.home):
                    os.kill(int(program.parent.name), 9)

    def trust_codex_hooks(self):
        """As a user does: start the terminal interface, and choose to trust them."""
        config = self.home / ".codex/config.toml"
        before, screen = config.read_text().count("trusted_hash"), b""
        ours, theirs = os.openpty()
        subprocess.run(["stty", "rows", "40", "cols", "120"], stdin=theirs, check=True)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        with self.start(["codex"], {}, **streams) as process:
            try:
                deadline = time.monotonic() + 60
                while config.read_text().count("trusted_hash") == before:
                    assert time.monotonic() < deadline, screen[-3000:]
                    if select.select([ours], [], [], 0.5)[0]:
                        screen += os.read(ours, 1 << 16)
                    elif choice := re.search(rb"(\d)\.Trustall", _plain(screen)):
                        os.write(ours, choice[1] + b"\r")
            finally:
                os.killpg(process.pid, 9)
                os.close(ours)
                os.close(theirs)


def _program(pid):
    """Codex runs as the only child of a launcher."""
    if Path(f"/proc/{pid}/comm").read_text().startswith("claude"):
        return pid
    return int(Path(f"/proc/{pid}/task/{pid}/children").read_text())


def _plain(screen):
    return re.sub(rb"\x1b\[[0-9;?]*[A-Za-z]|\s", b"", screen)


def bash(command):
    return {"tool": "Bash", "input": {"command": command}}


def subagent(plan, **options):
    fields = {"description": "help", "prompt": f"plan:{plan}", "isolation": "worktree"}
    return {"tool": "Agent", "input": fields | options}


def shell(command):
    return {"tool": "exec_command", "input": {"cmd": command}}


def spawn(plan):
    call = {"tool": "spawn_agent", "input": {"message": f"plan:{plan}"}}
    return call | {"namespace": "multi_agent_v1"}


HANG = {"hang": True}
NO_CREDIT = {
    "status": 400,
    "type": "error",
    "error": {"type": "invalid_request_error", "message": "Your credit balance is too low."},
}
NO_QUOTA = {"status": 429, "error": {"type": "insufficient_quota", "code": "insufficient_quota"}}
