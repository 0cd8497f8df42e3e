"""Writes one event. Agent hooks import this, so it needs only the quick standard library."""

import errno
import json
import os
import re
import stat
import time
from pathlib import Path

from landwatch.model.errors import LandwatchError, UsageError

VERSION = 1
MAX_LINE_BYTES = 64 << 10
_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK


def append_event(directory: Path, type: str, **fields: object) -> str:
    """Return the event's id once it is on disk. Fields that are None are left out.

    Pass an `id` to make a repeat harmless: the reader counts each id once.
    """
    now = time.time()
    event = {"v": VERSION, "id": os.urandom(12).hex(), "time": _timestamp(now), "type": type}
    event |= {name: value for name, value in fields.items() if value is not None}
    text = json.dumps(event, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    line = text.encode(errors="replace") + b"\n"
    if len(line) > MAX_LINE_BYTES:
        raise UsageError(f"a ledger event may take {MAX_LINE_BYTES >> 10} KiB; shorten its text")
    file = directory / f"{host_name()}-{time.strftime('%Y-%m', time.gmtime(now))}.jsonl"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        _append(file, line)
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        problem = "the disk is full; free some space" if full else f"{error.strerror}; fix that"
        raise LandwatchError(f"cannot write to {file}: {problem} and try again") from error
    return str(event["id"])


def host_name() -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", os.uname().nodename).lstrip(".")[:64] or "host"


def _timestamp(now: float) -> str:
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z"


def _append(file: Path, line: bytes) -> None:
    """No lock is taken, so a writer that is stopped or killed cannot hold up the others."""
    descriptor = os.open(file, _FLAGS, 0o666)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        _write(descriptor, line if _starts_line(descriptor, status.st_size) else b"\n" + line)
        # Another writer may have left half a line between that look and this write.
        if not _starts_line(descriptor, os.lseek(descriptor, 0, os.SEEK_CUR) - len(line)):
            _write(descriptor, b"\n" + line)
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _starts_line(descriptor: int, offset: int) -> bool:
    return offset == 0 or os.pread(descriptor, 1, offset - 1) == b"\n"


def _write(descriptor: int, data: bytes) -> None:
    if os.write(descriptor, data) < len(data):
        raise OSError(errno.ENOSPC, "short write")
