"""Durations and timestamps as people write and read them. Inside, both are float seconds."""

import re
from datetime import UTC, datetime

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST_DURATION = 3650 * DAY

_UNITS = {"ms": 0.001, "s": 1.0, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_TERM = r"([0-9]{1,12}(?:\.[0-9]{1,9})?) ?(ms|[smhdwy]) ?"


def parse_duration(text: str) -> float:
    """Read `90s`, `1.5h` or `1h30m`. Raises ValueError, with the fix in its message."""
    written = text.strip().lower()
    if written == "0":
        return 0.0
    if not re.fullmatch(f"(?:{_TERM}){{1,7}}", written):
        raise ValueError(
            f"{text[:40]!r} is not a duration; write a number and a unit (s, m, h, d or w), "
            "such as 90s, 30m or 1h30m"
        )
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_TERM, written))
    if seconds > LONGEST_DURATION:
        raise ValueError(f"{text!r} is too long; the most is 10y")
    return seconds


def format_duration(seconds: float) -> str:
    """Return the two largest units, such as `2h 1m`."""
    rest = int(max(seconds, 0))
    for large, small in ("dh", "hm", "ms"):
        count, part = divmod(rest, int(_UNITS[large]))
        if count:
            part //= int(_UNITS[small])
            return f"{count}{large} {part}{small}" if part else f"{count}{large}"
    return f"{rest}s"


def format_time(timestamp: float) -> str:
    """Return RFC 3339 in UTC, to the second."""
    return datetime.fromtimestamp(int(timestamp), UTC).isoformat().replace("+00:00", "Z")
