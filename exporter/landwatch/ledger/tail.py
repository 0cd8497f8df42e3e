"""Follows one file of the ledger, reading each byte once."""

import errno
import os
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from landwatch.ledger.append import MAX_LINE_BYTES
from landwatch.ledger.events import Event, parse_line
from landwatch.model.declared import FilePosition

_CHUNK = 4 * MAX_LINE_BYTES
_LAST_BYTES = 256


class TailState(Struct, kw_only=True):
    """What has been read of one file."""

    offset: int = 0
    """Where the next line starts."""
    checksum: int = 0
    """Of everything before the offset."""
    last_bytes: bytes = b""
    unfinished: bytes = b""
    """What follows the offset: a line with no newline, which may still be growing."""
    in_long_line: bool = False
    ends_torn: bool = False
    skipped: int = 0
    latest: float = 0
    """The time of the newest event."""
    version: tuple[int, int, int, int] | None = None
    """The file's inode, size, and times of change."""

    @property
    def size(self) -> int:
        return self.offset + len(self.unfinished)


class Tail:
    """A reader that goes on where it stopped, as `tail -f` does."""

    def __init__(self, file: Path, state: TailState | None = None) -> None:
        self.state = state or TailState()
        self.bytes_read = 0
        self._file = file

    @property
    def skipped(self) -> int:
        return self.state.skipped + self.state.ends_torn

    @property
    def position(self) -> FilePosition:
        return FilePosition(self.state.offset, self.state.checksum)

    def was_rewritten(self) -> bool:
        """A quick test of whether anything but an append has happened to it."""
        state, now = self.state, self._stat()
        if state.version in (None, _version(now)):
            return False
        if (state.version and state.version[0] != now.st_ino) or now.st_size <= state.size:
            return True
        ending = state.last_bytes + state.unfinished
        return self._read(state.size - len(ending), len(ending)) != ending

    def verify(self) -> bool:
        """Whether it still begins with what was read. If it was touched, every byte is compared."""
        state, now = self.state, self._stat()
        if state.version == _version(now):
            return True
        checksum = 0
        for start in range(0, state.size, _CHUNK):
            checksum = zlib.crc32(self._read(start, min(_CHUNK, state.size - start)), checksum)
        return checksum == zlib.crc32(state.unfinished, state.checksum)

    def new_events(self, size: int | None = None) -> Iterator[tuple[float, Event, "Tail"]]:
        """Each with the time by which to merge it with the events of other files."""
        state, status = self.state, self._stat()
        if state.version == _version(status):
            return
        for event in self._events(status.st_size if size is None else size):
            # One event from the future must not hold back the rest of its file.
            if event.at <= status.st_mtime + 1:
                state.latest = max(state.latest, event.at)
            yield state.latest, event, self
        state.version = _version(status)

    def events_since(self, position: FilePosition) -> list[Event] | None:
        """Those read after that position, again. None if the file has been rewritten since."""
        again = Tail(self._file, TailState(offset=position.offset, checksum=position.checksum))
        events = list(again._events(self.state.size))
        return events if again.position == self.position else None

    def _events(self, size: int) -> Iterator[Event]:
        state = self.state
        state.ends_torn, state.unfinished = False, b""
        while state.offset < size and (
            chunk := self._read(state.offset, min(_CHUNK, size - state.offset))
        ):
            *lines, rest = chunk.split(b"\n")
            if state.in_long_line and lines:
                state.in_long_line = False
                del lines[0]
            for line in lines:
                try:
                    if event := _parse(line):
                        yield event
                except ValueError:
                    state.skipped += 1
            if state.in_long_line or len(rest) > MAX_LINE_BYTES:
                state.skipped += not state.in_long_line
                state.in_long_line, rest = True, b""
            done = chunk[: len(chunk) - len(rest)]
            state.offset += len(done)
            state.checksum = zlib.crc32(done, state.checksum)
            state.last_bytes = (state.last_bytes + done)[-_LAST_BYTES:]
            if len(chunk) < _CHUNK:
                yield from self._unfinished(rest)
                return

    def _unfinished(self, line: bytes) -> Iterator[Event]:
        self.state.unfinished = line
        try:
            if event := _parse(line):
                yield event
        except ValueError:
            self.state.ends_torn = True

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


def _version(status: os.stat_result) -> tuple[int, int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
