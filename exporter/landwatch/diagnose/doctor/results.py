"""The results of the doctor's checks."""

from typing import Literal

from msgspec import Struct

Status = Literal["ok", "note", "warning", "failed"]


class Result(Struct, frozen=True):
    """One line of the doctor's output. A warning or a failure has a `fix`."""

    check: str
    status: Status
    detail: str
    fix: str | None = None


def ok(check: str, detail: str) -> Result:
    return Result(check, "ok", detail)


def note(check: str, detail: str) -> Result:
    return Result(check, "note", detail)


def warning(check: str, detail: str, fix: str) -> Result:
    return Result(check, "warning", detail, fix)


def failed(check: str, detail: str, fix: str) -> Result:
    return Result(check, "failed", detail, fix)


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
