"""Starts and stops the processes of `landwatch up`."""

import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from types import TracebackType

from landwatch.model.errors import LandwatchError, UsageError

_STOP_TIMEOUT = 20
"""Seconds for the servers to stop by themselves."""
# Collects process ids from its input. That closes when this process ends, even by SIGKILL, and
# the servers are then stopped, so that none is left running.
_CLEANUP = ["/bin/sh", "-c", 'while read -r pid; do set -- "$@" $pid; done; kill "$@"']


class StopRequested(BaseException):
    """Ctrl-C or SIGTERM came. The `ServerProcesses` block catches it."""


class ServerProcesses:
    """Servers that run together: when one of them ends, or this process does, they all end."""

    def __init__(self, log: Callable[[str, str], None]) -> None:
        """`log` gets each server's name and each line that it prints."""
        self._log = log
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._readers: dict[str, threading.Thread] = {}
        self._stop_requested = False

    def __enter__(self) -> "ServerProcesses":
        self._cleanup = subprocess.Popen(
            _CLEANUP, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request_stop)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _error: object, _trace: TracebackType | None
    ) -> bool:
        deadline = time.monotonic() + _STOP_TIMEOUT
        # In reverse order, so that Prometheus does not alert on the others as they stop.
        for process in reversed(self._processes.values()):
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 2))
            process.kill()
            process.wait()
        self._cleanup.kill()
        self._cleanup.communicate()
        return kind is StopRequested

    def start(
        self, name: str, command: list[str], env: Mapping[str, str], folder: Path | None = None
    ) -> None:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise LandwatchError(f"cannot start {name} ({command[0]}): {error.strerror}") from None
        self._processes[name] = process
        assert self._cleanup.stdin
        self._cleanup.stdin.write(b"%d\n" % process.pid)
        self._cleanup.stdin.flush()
        self._readers[name] = threading.Thread(target=self._read, args=[name], daemon=True)
        self._readers[name].start()

    def send(self, name: str, number: int) -> None:
        self._processes[name].send_signal(number)

    def pause(self, seconds: float) -> None:
        """Sleep, but raise as soon as a server has ended or a stop has been requested."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            time.sleep(0.1)
            ended = [name for name, each in self._processes.items() if each.poll() is not None]
            if ended:
                self._readers[ended[0]].join(2)
            # Ctrl-C reaches the servers too, so their exit is then no error.
            if self._stop_requested:
                raise StopRequested
            if ended:
                raise self._exit_error(ended[0])

    def _exit_error(self, name: str) -> LandwatchError:
        code = self._processes[name].returncode
        how = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
        # This is how the exporter exits for a mistake in its settings, which it has just printed.
        kind = UsageError if (name, code) == ("exporter", UsageError.exit_code) else LandwatchError
        return kind(f"{name} {how}, so everything was stopped; nothing is being watched")

    def _read(self, name: str) -> None:
        for line in self._processes[name].stdout or ():
            # Reading must go on when the terminal has gone, or the server would block.
            with suppress(OSError):
                if not self._stop_requested:
                    self._log(name, line.decode(errors="replace").rstrip())

    def _request_stop(self, _number: int, _frame: object) -> None:
        self._stop_requested = True
