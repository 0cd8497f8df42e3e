"""What each consumer of `landwatch wait` was told, and what it has acknowledged."""

import hashlib
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct

from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.text import to_text
from landwatch.store.database import make_state_dir
from landwatch.system.files import locked, write_atomically

Key = tuple[str, str]
"""A wake's repository, and what tells it from that repository's other wakes."""

_KEPT_DELIVERIES = 100


class _Record(Struct):
    version: int = 1
    acknowledged: set[Key] = set()
    deliveries: dict[str, list[Key]] = {}


class Consumer:
    """Any doubt about an acknowledgement means that the wake is delivered again."""

    def __init__(self, state_dir: Path, name: str) -> None:
        if not re.fullmatch(r"\w[\w.@-]{0,59}", name):
            raise UsageError(
                f"{name[:70]!r} is not a consumer name; use up to 60 letters, digits and . _ - @"
            )
        self.name = name
        self._state_dir = state_dir
        self._file = state_dir / "consumers" / f"{name}.json"

    def unacknowledged(self, due: Collection[Key], scanned: Collection[str]) -> set[Key]:
        """Also forgets what a `scanned` repository no longer has, so that it can wake again."""
        acknowledged = self._read().acknowledged
        if over := {key for key in acknowledged if key[0] in scanned and key not in due}:
            with self._changing() as record:
                record.acknowledged -= over
        return set(due) - acknowledged

    def deliver(self, keys: Collection[Key]) -> str:
        """Return the id that acknowledges exactly these wakes."""
        delivery = hashlib.sha256(msgspec.json.encode(sorted(keys))).hexdigest()[:12]
        with self._changing() as record:
            record.deliveries.pop(delivery, None)
            record.deliveries[delivery] = sorted(keys)
            record.deliveries = dict(list(record.deliveries.items())[-_KEPT_DELIVERIES:])
        return delivery

    def acknowledge(self, delivery: str) -> int:
        """Return how many wakes it covers. Repeating it is harmless."""
        with self._changing() as record:
            if delivery not in record.deliveries:
                raise UsageError(
                    f"nothing was delivered to the consumer {self.name} as {delivery[:40]!r}; "
                    "run the command that `landwatch wait` printed"
                )
            record.acknowledged.update(record.deliveries[delivery])
            return len(record.deliveries[delivery])

    def _read(self) -> _Record:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Record)
        except (OSError, ValueError, msgspec.DecodeError):
            return _Record()

    @contextmanager
    def _changing(self) -> Iterator[_Record]:
        try:
            make_state_dir(self._state_dir)
            self._file.parent.mkdir(exist_ok=True)
            with locked(self._file.with_suffix(".lock")):
                record = self._read()
                yield record
                write_atomically(self._file, msgspec.json.encode(record))
        except OSError as error:
            raise LandwatchError(
                f"cannot write {to_text(self._file)}: {error.strerror}; "
                "make the state folder writable, with room to spare"
            ) from error
