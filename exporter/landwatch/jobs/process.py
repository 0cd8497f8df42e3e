"""Runs a job's commands as if no wrapper stood between them and their caller."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from types import FrameType

from msgspec import Struct

KILL_AFTER = 10.0
TIMED_OUT = 124

_FROM_KEYBOARD = (signal.SIGINT, signal.SIGQUIT)
_STOPPING = (*_FROM_KEYBOARD, signal.SIGTERM, signal.SIGHUP)
_FORWARDED = (*_STOPPING, signal.SIGUSR1, signal.SIGUSR2)


class Exit(Struct, frozen=True):
    """How one command ended."""

    status: int
    """As a shell would report it."""
    description: str
    killed: bool = False
    chosen: bool = False
    """The command itself chose the status."""


class Processes:
    """Runs commands one after another, within one timeout, and passes signals on to them."""

    def __init__(self, timeout: float | None, inherited: int) -> None:
        self._ends_at = None if timeout is None else time.monotonic() + timeout
        self._inherited = inherited
        self._process: subprocess.Popen[bytes] | None = None
        self._undelivered: list[int] = []
        # A process group of its own lets a timeout end all of it, but could not read a terminal.
        self._at_terminal = os.isatty(0)

    @contextlib.contextmanager
    def forwarding_signals(self) -> Iterator[None]:
        heeded = (number for number in _FORWARDED if signal.getsignal(number) != signal.SIG_IGN)
        before = {number: signal.signal(number, self._forward) for number in heeded}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def run(self, command: Sequence[str]) -> Exit:
        os.set_inheritable(self._inherited, True)
        try:
            self._process = process = subprocess.Popen(
                command, close_fds=False, process_group=None if self._at_terminal else 0
            )
        except OSError as error:
            status = 127 if isinstance(error, FileNotFoundError) else 126
            return Exit(status, f"could not be started: {error.strerror}")
        while self._undelivered:
            self._send(self._undelivered.pop(0))
        try:
            status = process.wait(self._ends_at and max(self._ends_at - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            self._stop(process)
            return Exit(TIMED_OUT, "timed out")
        finally:
            self._process = None
        if status < 0:
            return Exit(128 - status, f"was killed by signal {-status}", killed=True)
        return Exit(status, f"exited with status {status}", chosen=True)

    def _stop(self, process: "subprocess.Popen[bytes]") -> None:
        self._send(signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(KILL_AFTER)
        self._send(signal.SIGKILL)
        process.wait()

    def _forward(self, number: int, _frame: FrameType | None) -> None:
        if not self._process:
            if number in _STOPPING:
                self._undelivered.append(number)
        elif not (self._at_terminal and number in _FROM_KEYBOARD):  # The terminal sent it those.
            self._send(number)

    def _send(self, number: int) -> None:
        assert self._process
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self._at_terminal:
                self._process.send_signal(number)
            else:
                os.killpg(self._process.pid, number)
