"""Follows one file of the ledger, reading each byte once."""

import errno
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from landwatch.ledger.append import MAX_LINE_BYTES
from landwatch.ledger.events import Event, parse_line

_CHUNK = 4 * MAX_LINE_BYTES
_MARK_BYTES = 256


class Tail:
    def __init__(self, file: Path) -> None:
        self.latest = 0.0
        """The time of the newest event read."""
        self.bytes_read = 0
        self._file = file
        self._offset = 0
        self._mark = b""
        self._status: os.stat_result | None = None
        self._skipped = 0
        self._in_long_line = False
        self._ends_torn = False

    @property
    def skipped(self) -> int:
        return self._skipped + self._ends_torn

    def was_rewritten(self) -> bool:
        """Whether anything but an append has happened to it."""
        before, now = self._status, self._stat()
        if before is None or _version(before) == _version(now):
            return False
        if before.st_ino != now.st_ino or now.st_size <= before.st_size:
            return True
        return self._read(self._offset - len(self._mark), len(self._mark)) != self._mark

    def new_events(self) -> Iterator[tuple[float, Event, "Tail"]]:
        """Each with the time by which to merge it with the events of other files."""
        status = self._stat()
        if self._status and _version(self._status) == _version(status):
            return
        for event in self._events(status.st_size):
            # One event from the future must not hold back the rest of its file.
            if event.at <= status.st_mtime + 1:
                self.latest = max(self.latest, event.at)
            yield self.latest, event, self
        self._status = status

    def _events(self, size: int) -> Iterator[Event]:
        self._ends_torn = False
        while chunk := self._read(self._offset, min(_CHUNK, max(size - self._offset, 0))):
            *lines, rest = chunk.split(b"\n")
            if self._in_long_line and lines:
                self._in_long_line = False
                del lines[0]
            for line in lines:
                try:
                    if event := _parse(line):
                        yield event
                except ValueError:
                    self._skipped += 1
            if self._in_long_line or len(rest) > MAX_LINE_BYTES:
                self._skipped += not self._in_long_line
                self._in_long_line, rest = True, b""
            at_end = len(chunk) < _CHUNK
            self._offset += len(chunk) - len(rest)
            self._mark = (self._mark + chunk[: len(chunk) - len(rest)])[-_MARK_BYTES:]
            if at_end:
                yield from self._unfinished(rest)
                return

    def _unfinished(self, line: bytes) -> Iterator[Event]:
        """A last line with no newline may still be growing, so it is read again next time."""
        try:
            if event := _parse(line):
                yield event
        except ValueError:
            self._ends_torn = True

    def _stat(self) -> os.stat_result:
        status = os.stat(self._file)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", os.fspath(self._file))
        return status

    def _read(self, offset: int, length: int) -> bytes:
        """Opens it afresh, since a ledger may have more files than a process has descriptors."""
        descriptor = os.open(self._file, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.pread(descriptor, length, offset)
        finally:
            os.close(descriptor)
        self.bytes_read += len(data)
        return data


def _parse(line: bytes) -> Event | None:
    if len(line) > MAX_LINE_BYTES:
        raise ValueError("too long")
    return parse_line(line) if line.strip() else None


def _version(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns
