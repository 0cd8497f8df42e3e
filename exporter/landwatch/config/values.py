"""Single settings, as written in the file, a flag or a variable. Each raises ValueError."""

import re
from collections.abc import Callable, Collection
from datetime import time
from difflib import get_close_matches
from typing import TypeVar

from landwatch.model.times import parse_duration

T = TypeVar("T")

_YES = ("true", "yes", "on", "1")
_NO = ("false", "no", "off", "0")
# Taken by landwatch's own series, by its rules, or by Prometheus.
RESERVED_LABELS = frozenset(
    {"repo", "check", "subject", "work", "branch", "worktree", "state", "cap", "job_name"}
    | {"alertname", "alertstate", "service", "severity", "job", "instance", "le", "quantile"}
    | {"version", "git_version", "integration", "destination", "outcome", "stat"}
)


def parse_switch(text: str) -> bool:
    if text.lower() not in _YES + _NO:
        raise ValueError(f"{text[:40]!r} is neither true nor false; write one of those")
    return text.lower() in _YES


def parse_period(text: str) -> float:
    """A duration that is more than zero."""
    if (seconds := parse_duration(text)) < 0.1:
        raise ValueError(f"{text!r} is too short; the least is 100ms")
    return seconds


def parse_time_of_day(text: str) -> time:
    if not (match := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text.strip())):
        raise ValueError(
            f'{text[:40]!r} is not a time of day; write one such as "08:00" or "17:30"'
        )
    return time(int(match[1]), int(match[2]))


def parse_count(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9_]{0,17}", text):
        raise ValueError(f"{text[:40]!r} is not a count; write a whole number from 1, such as 3")
    return int(text.replace("_", ""))


def parse_amount(text: str) -> float:
    if not re.fullmatch(r"[0-9]{1,15}(\.[0-9]+)?", text):
        raise ValueError(f"{text[:40]!r} is not an amount; write a plain number, such as 2.50")
    return float(text)


def parse_label_name(text: str) -> str:
    if not re.fullmatch(r"[a-zA-Z][a-zA-Z0-9_]*", text):
        raise ValueError(f"{text[:40]!r} is not a label name; use letters, digits and _")
    if text in RESERVED_LABELS:
        raise ValueError(f"the label {text!r} is taken; choose another name, such as team")
    return text


def or_off(parse: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.lower() in ("off", "false", "no") else parse(text)


def parse_limit(check: str, text: str) -> float | None:
    limit = or_off(parse_duration)(text)
    if check == "overdue_job" and limit is not None:
        raise ValueError("can only be off; each job's `every` and `grace` set its limit")
    return limit


def known_name(written: str, known: Collection[str], noun: str) -> str:
    """Return the known name in any letter case. Raises ValueError that suggests the near miss."""
    name = written.lower()
    if name in known:
        return name
    near = get_close_matches(name[:100], known, n=1)
    fix = f"did you mean {near[0]!r}?" if near else f"use one of: {', '.join(known)}"
    raise ValueError(f"unknown {noun} {written[:100]!r}; {fix}")
