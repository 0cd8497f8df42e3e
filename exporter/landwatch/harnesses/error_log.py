"""The hook may not print, so its errors go to a file that `landwatch doctor` shows."""

import contextlib
import os
import time
from pathlib import Path

from landwatch.model.text import printable

MAX_LOG_BYTES = 256 << 10
_MAX_MESSAGE = 500
_RECENT_SECONDS = 7 * 24 * 3600


def log_file(state_dir: Path) -> Path:
    return state_dir / "hook-errors.log"


def log_error(state_dir: Path, message: str) -> None:
    """Never raises: there is nowhere left to report to."""
    file = log_file(state_dir)
    line = f"{_stamp(time.time())} {printable(message[:_MAX_MESSAGE])}\n".encode()
    with contextlib.suppress(OSError):
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        flags = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NONBLOCK
        with open(os.open(file, flags, 0o600), "r+b", buffering=0) as log:
            size = os.fstat(log.fileno()).st_size
            if size > MAX_LOG_BYTES:
                newer = os.pread(log.fileno(), MAX_LOG_BYTES // 2, size - MAX_LOG_BYTES // 2)
                line = newer.partition(b"\n")[2] + line
                log.truncate(0)
            log.write(line)


def recent_errors(state_dir: Path) -> list[str]:
    """Those of the last week, oldest first, each beginning with its time."""
    try:
        lines = log_file(state_dir).read_text(errors="replace").splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        return [f"{_stamp(time.time())} cannot read the hook's log: {error.strerror}"]
    oldest = _stamp(time.time() - _RECENT_SECONDS)
    return [line for line in lines if line >= oldest]


def _stamp(timestamp: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(timestamp))
