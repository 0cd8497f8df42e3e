"""Each format of the store, as the steps that lead to it from the one before."""

from collections.abc import Callable
from sqlite3 import Connection

from landwatch.history.coverage import add_scan
from landwatch.history.state import Coverage, Records
from landwatch.store.records import save_records
from landwatch.store.rows import save_entries
from landwatch.store.scans import KEPT_SCANS, read_scans


def _format_1(connection: Connection) -> None:
    _run(
        connection,
        """CREATE TABLE repos (
            id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, revision TEXT NOT NULL,
            written_at REAL NOT NULL, report BLOB NOT NULL);
        CREATE TABLE memory (
            repo INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
            kind TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL,
            PRIMARY KEY (repo, kind, key)) WITHOUT ROWID;
        CREATE TABLE outcomes (id INTEGER PRIMARY KEY, body BLOB NOT NULL UNIQUE);
        CREATE TABLE scans (
            repo INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE, number INTEGER NOT NULL,
            time REAL NOT NULL, duration REAL NOT NULL, outcome INTEGER NOT NULL,
            PRIMARY KEY (repo, number)) WITHOUT ROWID;
        CREATE TABLE sightings (
            source TEXT NOT NULL, path TEXT NOT NULL, PRIMARY KEY (source, path)) WITHOUT ROWID""",
    )


def _format_2(connection: Connection) -> None:
    """Adds the work history, and gives it the gaps in the scans that are on record."""
    _run(
        connection,
        """CREATE TABLE history (
            repo INTEGER NOT NULL REFERENCES repos ON DELETE CASCADE,
            kind TEXT NOT NULL, key TEXT NOT NULL, time REAL NOT NULL, value BLOB NOT NULL,
            PRIMARY KEY (repo, kind, time, key), UNIQUE (repo, kind, key)) WITHOUT ROWID;
        CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID""",
    )
    for (repo,) in connection.execute("SELECT id FROM repos").fetchall():
        coverage = Coverage()
        gaps: Records = {}
        for scan in read_scans(connection, repo, 0, KEPT_SCANS):
            coverage = add_scan(coverage, scan, gaps)
        save_records(connection, repo, gaps)
        save_entries(connection, repo, {}, {"history coverage": {"": coverage}})


_STEPS: tuple[Callable[[Connection], None], ...] = (_format_1, _format_2)
FORMAT_VERSION = len(_STEPS)


def migrate(connection: Connection, version: int) -> None:
    """Bring a store up to date, inside the caller's transaction. An empty file has version 0."""
    for step in _STEPS[version:]:
        step(connection)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _run(connection: Connection, script: str) -> None:
    # Not `executescript`, which would commit the transaction.
    for statement in script.split(";"):
        connection.execute(statement)
