"""A task's status log, in which each line is `verb [key=slug] [at=epoch]: note`."""

import re

from msgspec import Struct

_OPENS = ("needs-decision", "blocked")
_CLOSES = ("resolved", "captain-held")
_ENDS = ("done", "failed")
_VERBS = ("working", "paused", *_OPENS, *_CLOSES, *_ENDS)
_VERB = re.compile(r"\s*([A-Za-z-]+)(?:\s+corr=\w+)*\s*(?:\[|$)")
_KEY = re.compile(r"\[key=([^\]]{0,200})\]")
_SLUG = re.compile(r"[A-Za-z0-9._-]+")
_STAMP = re.compile(r"\[at=([^\]]{0,200})\]")
_MAX_LINE = 2000
_MAX_NOTE = 300


class StatusLine(Struct, frozen=True):
    """One event in a status log."""

    number: int
    verb: str
    key: str
    note: str
    at: float | None
    """Only newer versions of FirstMate write the time."""


class Status(Struct, frozen=True):
    """What a whole status log adds up to."""

    latest: StatusLine | None = None
    """The line that gives the worker's state."""
    decisions: tuple[StatusLine, ...] = ()
    """Those still open, oldest first."""
    resumed: StatusLine | None = None
    """The line with which it last went back to work after a wait."""


def parse_status(text: str, *, long_lived: bool = False) -> Status:
    """A decision stays open until a line with its key closes it, or the whole task ends."""
    latest = resumed = None
    decisions: dict[str, StatusLine] = {}
    for number, written in enumerate(text.split("\n"), 1):
        line = _parse_line(number, written[:_MAX_LINE])
        if line is None:
            continue
        if line.verb in _OPENS:
            decisions.setdefault(line.key, line)  # asking again does not restart the wait
        elif line.verb in _CLOSES:
            decisions.pop(line.key, None)
        elif line.verb in _ENDS and not long_lived:
            decisions.clear()
        # An answer that arrives after the task has ended does not set it working again.
        if line.verb in _CLOSES and latest and latest.verb in _ENDS:
            continue
        if line.verb == "resolved" or (latest and latest.verb not in ("working", "resolved")):
            resumed = line
        latest = line
    return Status(latest, tuple(decisions.values()), resumed)


def _parse_line(number: int, written: str) -> StatusLine | None:
    stamps = _STAMP.findall(written)
    head, colon, note = _STAMP.sub("", written).partition(":")
    found = _VERB.match(head)
    if not found or not colon or (verb := found[1].lower()) not in _VERBS:
        return None
    note = note.strip()
    key = _KEY.search(head)
    if not key and (key := _KEY.match(note)):
        note = note[key.end() :].strip()
    if key and not _SLUG.fullmatch(key[1]) and verb in _OPENS + _CLOSES:
        return None  # FirstMate ignores it too, so nothing would ever close it
    stamped = len(stamps) == 1 and "[at=" in written.partition(":")[0]
    at = parse_epoch(stamps[0]) if stamped else None
    return StatusLine(number, verb, key[1] if key else "default", note[:_MAX_NOTE], at)


def parse_epoch(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[0-9]{1,12}", text) else None
