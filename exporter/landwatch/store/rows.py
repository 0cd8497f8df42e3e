"""Keeps dictionaries as one row an entry, so that a bad row costs only that entry."""

from collections.abc import Mapping
from functools import cache
from sqlite3 import Connection
from typing import Any

import msgspec
from msgspec import Struct

Entries = Mapping[str, Mapping[str, Any]]
"""Values by their kind and key."""


class BadRow(Struct, frozen=True):
    """A row whose value does not decode, although the file around it is sound."""

    kind: str
    key: str
    value: bytes


def decode(value: bytes | None, as_type: Any) -> Any:
    """None if it does not decode."""
    try:
        return _decoder(as_type).decode(value or b"")
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None


def load_entries(
    connection: Connection, repo: int, types: Mapping[str, Any], bad_rows: list[BadRow]
) -> dict[str, dict[str, Any]]:
    """Read the kinds that `types` names. Rows that do not decode are added to `bad_rows`."""
    query = "SELECT key, CAST(value AS BLOB) FROM memory WHERE repo = ? AND kind = ?"
    entries: dict[str, dict[str, Any]] = {kind: {} for kind in types}
    for kind, as_type in types.items():
        for key, value in connection.execute(query, (repo, kind)):
            if isinstance(key, str) and (decoded := decode(value, as_type)) is not None:
                entries[kind][key] = decoded
            else:
                bad_rows.append(BadRow(kind, str(key), value or b""))
    return entries


def save_entries(connection: Connection, repo: int, before: Entries, after: Entries) -> None:
    """Write only what differs."""
    for kind, new in after.items():
        old = before.get(kind, {})
        if old is new or old == new:
            continue
        connection.executemany(
            "DELETE FROM memory WHERE repo = ? AND kind = ? AND key = ?",
            ((repo, kind, key) for key in old.keys() - new.keys()),
        )
        connection.executemany(
            "INSERT OR REPLACE INTO memory VALUES (?, ?, ?, ?)",
            (
                (repo, kind, key, msgspec.json.encode(value))
                for key, value in new.items()
                if old.get(key) != value
            ),
        )


@cache
def _decoder(as_type: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(as_type)
