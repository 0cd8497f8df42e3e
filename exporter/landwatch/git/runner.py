"""Runs git through GitPython, with a clean environment and a deadline, leaving no process behind.

Only GitPython's command runner is used. Its object model keeps helper processes alive, and cannot
read SHA-256 or reftable repositories.
"""

import os
import re
import select
import shutil
import subprocess
from collections.abc import Mapping
from typing import IO

from msgspec import Struct

from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text, without_credentials
from landwatch.system.deadline import Deadline, kill_group
from landwatch.system.environment import temporary_variables

# On import, GitPython would run git with no deadline, and fail if there is none.
with temporary_variables(GIT_PYTHON_REFRESH="quiet", GIT_PYTHON_GIT_EXECUTABLE="/nonexistent"):
    import git as gitpython

OLDEST_GIT = (2, 39)
MAX_OUTPUT_BYTES = 512 << 20
_MAX_STDERR_BYTES = 1 << 20
_CHUNK = 1 << 16

# Any other GIT_* variable could point a command at another repository, or change its output.
_INHERITED = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_SSH", "GIT_SSL_", "GIT_PROXY_", "GIT_HTTP_")
# landwatch's own variables hold secrets, which git's credential helpers and ssh need not see.
_REMOVED = ("GIT_", "LANDWATCH_")
_ALWAYS = {
    "LC_ALL": "C",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_LITERAL_PATHSPECS": "1",
    "GIT_FLUSH": "0",
}
NO_USER_CONFIG = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
}


_GITPYTHON = gitpython.Git("/")


class GitError(LandwatchError):
    """Git ran, and refused."""


class Output(Struct, frozen=True):
    """What one git command printed, and its exit status."""

    status: int
    stdout: bytes
    stderr: str
    truncated: bool = False

    @property
    def complaint(self) -> str:
        """What git said was wrong, on one line and without secrets."""
        lines = [line.strip() for line in self.stderr.splitlines() if line.strip()]
        causes = [line for line in lines if not line.startswith(("hint:", "warning:"))] or lines
        said = "; ".join(re.sub(r"^(fatal|error): ", "", line) for line in causes[:2])
        return without_credentials(said)[:500] or f"git exited with status {self.status}"


class Git:
    """Git with fixed leading arguments and variables."""

    def __init__(
        self, *prefix: str, env: Mapping[str, str] | None = None, deadline: Deadline | None = None
    ) -> None:
        self.deadline = deadline or Deadline(120)
        self._prefix = prefix
        self._env = _ALWAYS if env is None else env

    @classmethod
    def at(cls, path: str | os.PathLike[str], deadline: Deadline | None = None) -> "Git":
        """In a watched repository. Only for plumbing that runs no program its config names."""
        return cls("-c", "safe.bareRepository=all", "-C", os.path.abspath(path), deadline=deadline)

    @classmethod
    def inside(cls, git_dir: str | os.PathLike[str], deadline: Deadline | None = None) -> "Git":
        """The same in a known git folder, never in another that git finds above it."""
        return cls(f"--git-dir={os.path.abspath(git_dir)}", deadline=deadline)

    def using(self, *prefix: str, **env: str) -> "Git":
        return Git(*self._prefix, *prefix, env={**self._env, **env}, deadline=self.deadline)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        output = self.attempt(*args, stdin=stdin)
        if output.truncated:
            raise GitError(f"git {args[0]} printed over {MAX_OUTPUT_BYTES >> 20} MiB")
        if output.status != 0:
            raise GitError(f"git {args[0]}: {output.complaint}")
        return output.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return to_text(self.run(*args, stdin=stdin).removesuffix(b"\n"))

    def attempt(self, *args: str, stdin: bytes = b"", max_bytes: int = MAX_OUTPUT_BYTES) -> Output:
        """Run it, and leave the exit status to the caller."""
        self.deadline.remaining()
        started = self._start(args, has_input=bool(stdin))  # Dropping it would end the process.
        process: subprocess.Popen[bytes] = started.proc  # type: ignore[assignment]
        with process, self.deadline.guarding(process):
            finished = False
            try:
                stdout, stderr = _exchange(process, stdin, max_bytes, self.deadline)
                finished = len(stdout) <= max_bytes
            finally:
                if not finished:
                    kill_group(process.pid)
        self.deadline.remaining()
        if finished and process.returncode < 0:
            raise GitError(f"git {args[0]} was killed by signal {-process.returncode}")
        return Output(process.returncode, stdout, to_text(stderr), truncated=not finished)

    def _start(self, args: tuple[str, ...], *, has_input: bool) -> "gitpython.cmd._AutoInterrupt":
        program = [*_without_stray_variables(self._env), _executable(os.getenv("PATH", os.defpath))]
        try:
            return _GITPYTHON.execute(
                [*program, *self._prefix, *args],
                istream=subprocess.PIPE if has_input else None,
                env=self._env,
                as_process=True,
                start_new_session=True,  # no terminal to prompt on, and one group to kill
            )
        except (OSError, gitpython.GitCommandNotFound) as error:
            _found.clear()
            raise LandwatchError(f"cannot start git: {error.__cause__ or error}") from error


def _without_stray_variables(wanted: Mapping[str, str]) -> list[str]:
    """The start of a command line that unsets them. GitPython can only add to our environment."""
    stray = [
        name
        for name in os.environ
        if name.startswith(_REMOVED) and not name.startswith(_INHERITED) and name not in wanted
    ]
    return ["/usr/bin/env", *(f"-u{name}" for name in stray)] if stray else []


def git_version() -> str:
    """Raises LandwatchError when git is missing or too old."""
    said = Git(deadline=Deadline(30)).text("version")
    found = re.search(r"(\d+)\.(\d+)(\.\d+)?", said)
    if not found or (int(found[1]), int(found[2])) < OLDEST_GIT:
        needed = ".".join(map(str, OLDEST_GIT))
        raise LandwatchError(f"{said[:60]} is too old; install git {needed} or later")
    return found[0]


def lines(*items: str) -> bytes:
    """Commit ids or ref names, as input to a command's `--stdin`."""
    return "".join(f"{item}\n" for item in items).encode(errors="surrogateescape")


_found: dict[str, str] = {}


def _executable(search_path: str) -> str:
    if found := _found.get(search_path) or shutil.which("git", path=search_path):
        return _found.setdefault(search_path, os.path.abspath(found))
    raise LandwatchError("git was not found on PATH; install git 2.39 or later")


def _exchange(
    process: "subprocess.Popen[bytes]", stdin: bytes, max_bytes: int, deadline: Deadline
) -> tuple[bytes, bytes]:
    """`Popen.communicate`, but it stops at a size, and does not sleep while git exits."""
    assert process.stdout
    assert process.stderr
    stdout, stderr = bytearray(), bytearray()
    sinks = {process.stdout.fileno(): stdout, process.stderr.fileno(): stderr}
    unsent = memoryview(stdin)
    poller = select.poll()
    for descriptor in sinks:
        poller.register(descriptor, select.POLLIN)
    if process.stdin:
        os.set_blocking(process.stdin.fileno(), False)
        poller.register(process.stdin, select.POLLOUT)
    while sinks and len(stdout) <= max_bytes:
        for descriptor, _ in poller.poll(1000 * min(deadline.remaining(), 1)):
            if descriptor not in sinks:
                assert process.stdin
                unsent = _send(process.stdin, unsent, poller)
            elif chunk := os.read(descriptor, _CHUNK):
                sinks[descriptor] += chunk
                del stderr[_MAX_STDERR_BYTES:]
            else:
                poller.unregister(descriptor)
                del sinks[descriptor]
    return bytes(stdout), bytes(stderr)


def _send(pipe: IO[bytes], unsent: memoryview, poller: "select.poll") -> memoryview:
    try:
        unsent = unsent[os.write(pipe.fileno(), unsent[:_CHUNK]) :]
    except BrokenPipeError:
        unsent = unsent[:0]
    if not unsent:
        poller.unregister(pipe)
        pipe.close()
    return unsent
