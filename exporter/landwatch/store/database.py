"""The SQLite file: opening it, and telling its faults apart."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text
from landwatch.store.formats import FORMAT_VERSION, migrate
from landwatch.store.losses import FILE_NAME, has_recorded, note_emptied

_OLDEST_SQLITE = (3, 24)
_BUSY_SECONDS = 10


class StoreError(LandwatchError):
    """The store cannot be used just now. Scans go on without it."""


class DamagedStoreError(StoreError):
    """The file itself is unsound, and not just a row in it."""


class NewerStoreError(LandwatchError):
    """Not a `StoreError`: going on without it would forget what a later release remembered."""


@contextmanager
def reading(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """A store that does not exist reads as an empty one, and is not created."""
    with translated(state_dir), closing(sqlite3.connect(":memory:")) as copy:
        version = 0
        if _exists(state_dir / FILE_NAME):
            with _transaction(state_dir, "rw", "BEGIN") as connection:
                if (version := _version(connection, state_dir)) == FORMAT_VERSION:
                    yield connection
                    return
                if version:
                    connection.backup(copy)
        migrate(copy, version)
        yield copy


@contextmanager
def writing(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """One transaction, so that a crash leaves all of it or none."""
    with translated(state_dir):
        make_state_dir(state_dir)
        with _transaction(state_dir, "rwc", "BEGIN IMMEDIATE") as connection:
            if (version := _version(connection, state_dir)) < FORMAT_VERSION:
                if not version and has_recorded(state_dir):
                    note_emptied(state_dir)
                migrate(connection, version)
            yield connection


def make_state_dir(state_dir: Path) -> None:
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)


def _exists(file: Path) -> bool:
    try:
        file.stat()
    except FileNotFoundError:
        return False
    return True


@contextmanager
def _transaction(state_dir: Path, mode: str, begin: str) -> Iterator[sqlite3.Connection]:
    # The default rollback journal, unlike a write-ahead log, can be read in a read-only folder.
    address = f"{(state_dir / FILE_NAME).as_uri()}?mode={mode}"
    connection = sqlite3.connect(address, timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
    with closing(connection):
        connection.text_factory = lambda text: text.decode(errors="replace")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute(begin)
        yield connection
        connection.execute("COMMIT")


def _version(connection: sqlite3.Connection, state_dir: Path) -> int:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise NewerStoreError(
            f"{to_text(state_dir / FILE_NAME)} has format {version}, from a newer landwatch (this "
            f"one reads up to {FORMAT_VERSION}); upgrade, or use another state folder"
        )
    return int(version)


@contextmanager
def translated(state_dir: Path) -> Iterator[None]:
    """Turns every fault of the state folder into a `StoreError`."""
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise StoreError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and the store needs "
            f"{'.'.join(map(str, _OLDEST_SQLITE))} or later; nothing is remembered until then"
        )
    place = f"the state folder {to_text(state_dir)}"
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot use {place}: {error.strerror}") from error
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        is_missing_part = str(error).startswith(("no such table", "no such column"))
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or is_missing_part:
            raise DamagedStoreError(f"the store in {place} is damaged: {error}") from error
        raise StoreError(f"cannot use {place}: {error}") from error
