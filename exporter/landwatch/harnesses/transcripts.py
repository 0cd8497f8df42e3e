"""Reads an agent's usage, and how it ended, from its transcript. No text is taken from it."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterator

TYPE_CHECKING = False  # Importing `typing` would slow every hook.
if TYPE_CHECKING:
    from typing import Any

_CHUNK = 1 << 20
_LONGEST_LINE = 8 << 20
_ENDING = 4 << 20
_MOST_BYTES = 512 << 20
_MOST = 10**15
_MESSAGE_TOKENS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_MODEL_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


def tokens_so_far(transcript: str, *, is_codex: bool) -> int | None:
    """Over all of one agent's requests, cached input included."""
    if is_codex:
        counts = _entries(transcript, b'"total_token_usage"', _MOST_BYTES)
        path = ("payload", "info", "total_token_usage", "total_tokens")
        return next(filter(None, (int(_amount(each, *path)) for each in counts)), None)
    # A reply takes a line for each of its parts, and the last one has its final usage.
    total = 0
    counted: set[object] = set()
    for entry in _entries(transcript, b'"usage"', _MOST_BYTES, _reply_parser(transcript)):
        try:
            message = entry["message"]
            if entry["type"] == "assistant" and (reply := message.get("id")) not in counted:
                total += sum(filter(None, map(message["usage"].get, _MESSAGE_TOKENS)))
                counted.add(reply or len(counted))
        except (AttributeError, KeyError, TypeError):
            continue
    return int(total) if 0 < total <= _MOST else None


def claude_bill(transcript: str) -> tuple[int | None, float | None]:
    """The tokens and dollars of a session that has ended, its subagents included."""
    for entry in _entries(transcript, b'"cost-state"', _ENDING):
        if _field(entry, "type") == "cost-state":
            models = _field(entry, "modelUsage")
            usages = models.values() if isinstance(models, dict) else ()
            tokens = sum(_amount(usage, name) for usage in usages for name in _MODEL_TOKENS)
            return min(int(tokens), _MOST) or None, round(_amount(entry, "totalCostUSD"), 6) or None
    return None, None


def claude_limit(transcript: str, cost: float | None) -> str | None:
    """The limit that a session's last run reached, if it reached one."""
    bills = 0
    for entry in _entries(transcript, b'"type"', _ENDING):
        bills += _field(entry, "type") == "cost-state"
        kind = _field(entry, "attachment", "type")
        if bills > 1:
            break  # What comes before is an earlier run of the session.
        if kind == "max_turns_reached":
            return "its turn limit"
        if kind == "budget_usd" and cost and cost >= _amount(entry, "attachment", "total"):
            return "its budget"
    return None


def api_error(transcript: str, *, is_codex: bool) -> str | None:
    """The name of the API error that ended an agent's last turn, if one did.

    Codex has no hook for that, and `claude -p` exits without waiting for the one that it has.
    """
    if is_codex:
        return _codex_error(transcript)
    for entry in _entries(transcript, b'"message"', _ENDING):
        if _field(entry, "type") in ("assistant", "user"):
            return (
                error_name(_field(entry, "error")) if _field(entry, "isApiErrorMessage") else None
            )
    return None


def _codex_error(transcript: str) -> str | None:
    for entry in _entries(transcript, b'"task_', _ENDING):
        if _field(entry, "payload", "type") in ("task_started", "task_complete"):
            if not (error := _field(entry, "payload", "error")):
                return None
            kind = _field(error, "codex_error_info")
            return error_name(next(iter(kind), None) if isinstance(kind, dict) else kind)
    return None


def codex_originator(transcript: str) -> str:
    """What started the session, such as `codex_exec`."""
    if not (size := _size(transcript)):
        return ""
    found = re.search(rb'"originator": ?"([^"]*)"', _read(transcript, 0, min(size, 1 << 16)))
    return found[1].decode(errors="replace") if found else ""


def error_name(error: object) -> str:
    """Only a name such as `billing_error` is kept, since a message may quote the prompt."""
    is_name = isinstance(error, str) and re.fullmatch(r"[A-Za-z0-9_.-]{1,60}", error)
    return str(error) if is_name else "unknown"


def _reply_parser(transcript: str) -> Callable[[bytes], object]:
    """msgspec skips a reply's text, but only a long transcript repays the time to import it."""
    if _size(transcript) < _ENDING:
        return json.loads
    from typing import TypedDict

    from msgspec.json import Decoder

    class Message(TypedDict, total=False):
        id: str | None
        usage: dict[str, object]

    class Entry(TypedDict):
        type: str
        message: Message

    return Decoder(Entry).decode


def _entries(
    transcript: str, marker: bytes, within: int, parse: Callable[[bytes], object] = json.loads
) -> "Iterator[Any]":
    """The lines that have the marker, newest first, from the last `within` bytes."""
    size, carried = _size(transcript), b""
    for end in range(size, max(size - within, 0), -_CHUNK):
        start = max(end - _CHUNK, 0)
        lines = (_read(transcript, start, end - start) + carried).split(b"\n")
        carried = lines.pop(0) if start else b""
        if len(carried) > _LONGEST_LINE:
            carried = b""
        for line in reversed(lines):
            if marker in line:
                try:
                    yield parse(line)
                except Exception:  # Torn, or of a format that is new to us.
                    continue


def _size(transcript: str) -> int:
    """0 for one that is missing or is no file: usage is then unknown, and that is all."""
    try:
        status = os.stat(transcript)
    except OSError:
        return 0
    return status.st_size if stat.S_ISREG(status.st_mode) else 0


def _read(transcript: str, start: int, length: int) -> bytes:
    try:
        with open(transcript, "rb", buffering=0) as file:
            return os.pread(file.fileno(), length, start)
    except OSError:
        return b""


def _field(value: object, *path: str) -> object:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _amount(value: object, *path: str) -> float:
    amount = _field(value, *path)
    return amount if isinstance(amount, int | float) and 0 <= amount <= _MOST else 0
