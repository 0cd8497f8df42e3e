"""The SQLite file: its format, and what happens when it is damaged."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text
from landwatch.store.formats import FORMAT_VERSION, migrate

FILE_NAME = "store.sqlite3"
_DAMAGED = f"{FILE_NAME}.damaged-"
_BUSY_SECONDS = 10


class StoreError(LandwatchError):
    """The store cannot be used just now. Scans go on without it."""


class DamagedStoreError(StoreError):
    pass


class NewerStoreError(LandwatchError):
    """Not a `StoreError`: going on without it would forget what a later release remembered."""


@contextmanager
def reading(state_dir: Path) -> Iterator[sqlite3.Connection]:
    """A store that does not exist reads as an empty one, and is not created."""
    with _translated(state_dir), closing(sqlite3.connect(":memory:")) as copy:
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
    with _translated(state_dir):
        make_state_dir(state_dir)
        with _transaction(state_dir, "rwc", "BEGIN IMMEDIATE") as connection:
            if (version := _version(connection, state_dir)) < FORMAT_VERSION:
                migrate(connection, version)
            yield connection


def make_state_dir(state_dir: Path) -> None:
    state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)


def set_aside(state_dir: Path) -> None:
    """Keep a damaged store under another name, for whoever wants to salvage it."""
    kept = state_dir / f"{_DAMAGED}{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}"
    with _translated(state_dir):
        for suffix in ("-journal", ""):
            if _exists(file := state_dir / f"{FILE_NAME}{suffix}"):
                file.rename(f"{kept}{suffix}")


def damage_notice(state_dir: Path) -> str | None:
    """It stands until someone has seen it and removed the file."""
    try:
        kept = min(state_dir.glob(f"{_DAMAGED}*"), default=None)
    except OSError:
        return None
    if kept is None:
        return None
    return (
        "the store was damaged, so some of what earlier scans saw may be forgotten; "
        f"it was set aside as {to_text(kept)}: move or delete that file to clear this"
    )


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
def _translated(state_dir: Path) -> Iterator[None]:
    place = f"the state folder {to_text(state_dir)}"
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot use {place}: {error.strerror}") from error
    except (sqlite3.Error, ValueError) as error:
        # A ValueError is a row that does not decode; SQLITE_ERROR is a table that is not there.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
            raise DamagedStoreError(f"the store in {place} is damaged: {error}") from error
        raise StoreError(f"cannot use {place}: {error}") from error
