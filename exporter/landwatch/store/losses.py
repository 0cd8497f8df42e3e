"""Files in the state folder that say that memory was lost. Each stands until someone removes it."""

import hashlib
import os
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from landwatch.model.text import counted, to_text
from landwatch.store.rows import BadRow
from landwatch.system.files import write_atomically

FILE_NAME = "store.sqlite3"
LOCKS = "locks"
"""The folder of the recorders' locks. None is taken before the store exists."""
_DAMAGED, _EMPTIED, _BAD_ROWS = (f"{FILE_NAME}.{why}-" for why in ("damaged", "lost", "bad-rows"))
_HEADER_BYTES = 100
_WAS_EMPTIED = (
    "memory was lost: the store was emptied or removed, so the history and any work that was "
    "deleted before now are forgotten"
)
_NOTICES = {
    _DAMAGED: "memory was lost: the store was damaged, so some of what earlier scans saw may be "
    "forgotten; it was set aside as {}: move or delete that file to clear this",
    _EMPTIED: _WAS_EMPTIED + "; delete {} to clear this",
    _BAD_ROWS: "memory was lost: some rows of the store could not be read, and the rest is in "
    "use; they were copied to {}: move or delete that file to clear this",
}


def loss_notice(state_dir: Path) -> str | None:
    try:
        names = sorted(os.listdir(state_dir))
        for prefix, notice in _NOTICES.items():
            if kept := next((name for name in names if name.startswith(prefix)), None):
                return notice.format(to_text(state_dir / kept))
        return _WAS_EMPTIED if is_empty(state_dir) and has_recorded(state_dir) else None
    except OSError:
        return None


def bad_rows_notice(path: str, rows: Sequence[BadRow]) -> str | None:
    """For a process that only reads, and so leaves them where they are."""
    if not rows:
        return None
    return f"memory was lost: the store has {counted(len(rows), 'unreadable row')} about {path}"


def is_empty(state_dir: Path) -> bool:
    try:
        return (state_dir / FILE_NAME).stat().st_size < _HEADER_BYTES
    except FileNotFoundError:
        return True


def has_recorded(state_dir: Path) -> bool:
    return any((state_dir / LOCKS).glob("*"))


def note_emptied(state_dir: Path) -> None:
    if not any(name.startswith((_DAMAGED, _EMPTIED)) for name in os.listdir(state_dir)):
        write_atomically(state_dir / f"{_EMPTIED}{_stamp()}", f"{_WAS_EMPTIED}\n".encode())


def keep_bad_rows(state_dir: Path, path: str, rows: Sequence[BadRow]) -> None:
    content = msgspec.json.encode({"repo": path, "rows": rows})
    name = hashlib.sha256(content).hexdigest()[:12]
    write_atomically(state_dir / f"{_BAD_ROWS}{name}", content)


def set_aside(state_dir: Path) -> None:
    """Keep a damaged store under another name, for whoever wants to salvage it."""
    kept = state_dir / f"{_DAMAGED}{_stamp()}"
    for suffix in ("-journal", ""):
        if (file := state_dir / f"{FILE_NAME}{suffix}").exists():
            file.rename(f"{kept}{suffix}")


def _stamp() -> str:
    return f"{time.strftime('%Y%m%dT%H%M%S')}-{os.urandom(2).hex()}"
