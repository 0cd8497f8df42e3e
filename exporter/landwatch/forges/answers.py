"""Reads the values in a forge's answers, which are untrusted. A bad one raises ValueError."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from landwatch.model.forges import CheckState, Details
from landwatch.model.text import printable, to_text

Item = TypeVar("Item")

_BOT = re.compile(r"(?i)(^|[-_.\[])bot($|[-_.\]\d])|^(renovate|dependabot|stalebot)$|-actions$")
_MAX_NAMES = 20


class CheckRun(Struct, frozen=True):
    """The latest attempt of one check on a commit."""

    name: str
    state: CheckState
    at: float
    """When it came to be in that state."""


def text(value: str | None, longest: int = 100) -> str:
    """One short line that is safe to show."""
    return printable((value or "")[:longest])


def branch_name(value: str) -> str:
    """In the form that git's own listing of it takes."""
    return to_text(value[:1000].encode(errors="replace"))


def commit_id(value: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{40}([0-9a-f]{24})?", value):
        raise ValueError("a commit's id is malformed")
    return value


def timestamp(value: str | None) -> float:
    return max(datetime.fromisoformat(value).timestamp(), 0) if value else 0


def nodes(connection: Any) -> list[Any]:
    """The items of a GraphQL connection, which may itself be null, as may each item."""
    return [node for node in (connection or {}).get("nodes") or () if node]


def is_bot(login: str) -> bool:
    """By its name alone, for a forge that does not say."""
    return bool(_BOT.search(login))


def with_checks(
    details: Details, runs: Sequence[CheckRun], overall: CheckState = "none"
) -> Details:
    """`overall` is the forge's own verdict, for when `runs` are not all of them."""
    states = {overall, *(run.state for run in runs)}
    worst: tuple[CheckState, ...] = ("failed", "running", "unknown", "passed", "none")
    state = next(each for each in worst if each in states)
    deciding = [run for run in runs if run.state == state]
    times = [run.at for run in deciding if run.at] or [0]
    return replace(
        details,
        checks=state,
        check_names=() if state == "passed" else names(run.name for run in deciding),
        checks_at=max(times) if state == "passed" else min(times),
    )


def names(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({text(value) for value in values}))[:_MAX_NAMES]


def batches(items: Sequence[Item], size: int) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
