"""Small values that must outlive a restart, such as the day on which the digest was last sent."""

from pathlib import Path

from landwatch.store.database import reading, writing


def read_note(state_dir: Path, key: str) -> str | None:
    """Raises StoreError."""
    with reading(state_dir) as connection:
        row = connection.execute("SELECT value FROM notes WHERE key = ?", (key,)).fetchone()
    return row and str(row[0])


def write_note(state_dir: Path, key: str, value: str) -> bool:
    """Return whether that changed it: of several writers of one value, only one is told so."""
    with writing(state_dir) as connection:
        changed = connection.execute(
            "INSERT INTO notes VALUES (?, ?) ON CONFLICT (key) DO UPDATE "
            "SET value = excluded.value WHERE value != excluded.value",
            (key, value),
        )
        return bool(changed.rowcount)
