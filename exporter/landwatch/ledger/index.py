"""The index: what the ledger's events add up to, saved so that a command need not read them all.

It is one file of hash tables, replaced whole and never changed in place. Every bucket has a
checksum, even an empty one, so that damage cannot pass for "no such entry" as it can in SQLite.
"""

import hashlib
import os
import struct
import weakref
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Raw, Struct

from landwatch import __version__
from landwatch.ledger.tail import TailState
from landwatch.model.declared import JobRuns, Task
from landwatch.system.files import locked

_FORMAT = f"1 {__version__} {' '.join(Task.__struct_fields__)}"
"""Raise the number when events come to add up to something else."""
_PER_BUCKET = 32
_OFFSET = struct.Struct("<Q")
_SPAN = struct.Struct("<QQ")
_CHECKSUM = struct.Struct("<I")

_encode = msgspec.msgpack.encode
_decode_bucket = msgspec.msgpack.Decoder(dict[str, Raw]).decode


class DamagedIndexError(Exception):
    """The index cannot be trusted, so the ledger itself must be read."""


class _Section(Struct, frozen=True):
    """One hash table: its buckets, and then the offset of each."""

    offsets_at: int
    buckets: int
    entries: int


class _Header(Struct, frozen=True):
    format: str
    salt: int
    files: dict[str, TailState]
    jobs: dict[str, JobRuns]
    sections: dict[str, _Section]


def index_file(state_dir: Path, ledger_dir: Path) -> Path:
    name = hashlib.sha256(os.fsencode(ledger_dir)).hexdigest()[:16]
    return state_dir / "cache" / f"ledger-{name}" / "index"


class Index:
    """An open index. It stays as it is when another process replaces the file."""

    def __init__(self, file: Path) -> None:
        """Raises OSError or DamagedIndexError."""
        self._descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
        weakref.finalize(self, os.close, self._descriptor)
        self._size = os.fstat(self._descriptor).st_size
        try:
            self._header = msgspec.msgpack.decode(
                self._record(self._size - _SPAN.size, seed=0), type=_Header
            )
        except msgspec.DecodeError as error:
            raise DamagedIndexError from error
        if self._header.format != _FORMAT:
            raise DamagedIndexError
        self.files, self.jobs = self._header.files, self._header.jobs

    def get(self, table: str, key: str) -> Raw | None:
        section = self._header.sections[table]
        return _decode_bucket(self._bucket(section, _hash(key) % section.buckets)).get(key)

    def items(self, table: str) -> Iterator[tuple[str, Raw]]:
        section = self._header.sections[table]
        for number in range(section.buckets):
            yield from _decode_bucket(self._bucket(section, number)).items()

    def _bucket(self, section: _Section, number: int) -> bytes:
        return self._record(
            section.offsets_at + number * _OFFSET.size, seed=self._header.salt + number
        )

    def _record(self, span_at: int, seed: int) -> bytes:
        try:
            start, end = _SPAN.unpack(os.pread(self._descriptor, _SPAN.size, span_at))
            if not start < end <= self._size:
                raise DamagedIndexError
            record = os.pread(self._descriptor, end - start, start)
        except (OSError, struct.error) as error:
            raise DamagedIndexError from error
        content = record[_CHECKSUM.size :]
        if not record.startswith(_checksum(content, seed + start)):
            raise DamagedIndexError
        return content

    def buckets_with(
        self, table: str, changed: Mapping[str, object]
    ) -> Iterator[tuple[bytes, int]]:
        """The table's buckets once these entries are in them, each with how many it gained."""
        section = self._header.sections[table]
        if section.entries + len(changed) > 4 * _PER_BUCKET * section.buckets:
            yield from _new_buckets({**dict(self.items(table)), **changed})
            return
        keys, carried = _by_bucket(changed, section.buckets), section.entries
        for number in range(section.buckets):
            content, gained = self._bucket(section, number), 0
            if number in keys:
                old = _decode_bucket(content)
                new = old | {key: changed[key] for key in keys[number]}
                content, gained = _encode(new), len(new) - len(old)
            yield content, gained + carried
            carried = 0


def write_index(
    file: Path,
    base: Index | None,
    tables: Mapping[str, Mapping[str, object]],
    files: dict[str, TailState],
    jobs: dict[str, JobRuns],
) -> Index:
    """Save `base` with these entries changed. Raises OSError, also if another writer is at it."""
    for folder in reversed(file.parents[:3]):  # The state folder is private.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft, salt = file.with_suffix(".draft"), int.from_bytes(os.urandom(4))
    with locked(file.with_suffix(".lock"), wait=False):
        try:
            with draft.open("wb") as stream:
                sections = {
                    name: _write_section(
                        stream,
                        base.buckets_with(name, entries) if base else _new_buckets(entries),
                        salt,
                    )
                    for name, entries in tables.items()
                }
                header = _encode(_Header(_FORMAT, salt, files, jobs, sections))
                _write_section(stream, iter([(header, 0)]), salt=0)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
        return Index(file)


def _write_section(stream: BinaryIO, buckets: Iterator[tuple[bytes, int]], salt: int) -> _Section:
    offsets, entries = [stream.tell()], 0
    for number, (content, count) in enumerate(buckets):
        start = offsets[-1]
        offsets.append(start + stream.write(_checksum(content, salt + number + start) + content))
        entries += count
    stream.writelines(map(_OFFSET.pack, offsets))
    return _Section(offsets[-1], len(offsets) - 1, entries)


def _new_buckets(entries: Mapping[str, object]) -> Iterator[tuple[bytes, int]]:
    count = len(entries) // _PER_BUCKET + 1
    keys = _by_bucket(entries, count)
    for number in range(count):
        yield _encode({key: entries[key] for key in keys[number]}), len(keys[number])


def _by_bucket(entries: Mapping[str, object], count: int) -> dict[int, list[str]]:
    keys: dict[int, list[str]] = defaultdict(list)
    for key in entries:
        keys[_hash(key) % count].append(key)
    return keys


def _hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


def _checksum(content: bytes, seed: int) -> bytes:
    """Seeded with its file and its place, so that a sound bucket in the wrong one fails too."""
    return _CHECKSUM.pack(zlib.crc32(content, seed & 0xFFFFFFFF))
