"""The events of format version 1, and how one line becomes one."""

import codecs
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from landwatch.model.declared import MAX_NAME_LENGTH, Outcome

_YEAR_9999 = 253_370_764_800

Name = Annotated[str, Meta(min_length=1, max_length=MAX_NAME_LENGTH)]
CommitId = Annotated[str, Meta(pattern=r"\A([0-9a-f]{40}|[0-9a-f]{64})\Z")]
Count = Annotated[int, Meta(ge=0, le=10**15)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
Time = datetime | Annotated[float, Meta(ge=0, le=_YEAR_9999)]

_TASK_VERBS = "started updated progress paused resumed blocked failed stopped done"
TASK_TYPES = frozenset(f"task.{verb}" for verb in _TASK_VERBS.split())
_REQUIRED = dict.fromkeys(TASK_TYPES, ("task",)) | {
    "job.started": ("job",),
    "job.finished": ("job", "outcome"),
    "closure.added": ("check", "subject", "reason"),
    "closure.undone": ("closure",),
    "lease.taken": ("subject", "by", "until"),
    "lease.released": ("subject", "by"),
}


class _Envelope(Struct, kw_only=True, gc=False):
    v: Literal[1]
    id: Annotated[str, Meta(min_length=1)] | int
    time: Time
    type: str


class Event(_Envelope, kw_only=True):
    """Any event; docs/ledger.md says which fields go with which type."""

    task: Name | None = None
    branch: str | None = None
    worktree: str | None = None
    expect_file: str | None = None
    change_optional: bool | None = None
    shared: bool | None = None
    standing: bool | None = None
    base: CommitId | None = None
    trunk: tuple[CommitId, ...] | None = None
    commit: CommitId | None = None
    note: str | None = None
    signature: str | None = None
    tokens: Count | None = None
    cost: Amount | None = None
    deadline_seconds: Amount | None = None
    max_attempts: Count | None = None
    max_files: Count | None = None
    max_tokens: Count | None = None
    max_cost: Amount | None = None

    job: Name | None = None
    host: str | None = None
    boot: str | None = None
    outcome: Outcome | None = None
    duration_seconds: Amount | None = None

    check: str | None = None
    subject: str | None = None
    fingerprint: str | None = None
    reason: str | None = None
    by: str | None = None
    until: Time | None = None
    closure: str | None = None

    # Release 0.1.0 ignored these fields, so a line that has one of another type must still count.
    agent: object = None
    session: object = None
    attended: object = None
    process: object = None
    false_alarm: object = None
    work: object = None

    @property
    def at(self) -> float:
        return seconds(self.time)


_decode_event = msgspec.json.Decoder(Event).decode
_decode_envelope = msgspec.json.Decoder(_Envelope).decode


def parse_line(line: bytes) -> Event | None:
    """Return None for a type that a later release may know. Raises ValueError if it is garbled."""
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        try:
            event = _decode_event(line)
        except msgspec.ValidationError:
            if _decode_envelope(line).type in _REQUIRED:
                raise
            return None
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from error
    if event.type not in _REQUIRED:
        return None
    for name in _REQUIRED[event.type]:
        if getattr(event, name) is None:
            raise ValueError(f"{event.type} lacks {name}")
    event.time = seconds(event.time)
    if event.until is not None:
        event.until = seconds(event.until)
    return event


def name_in(field: object) -> str | None:
    """The value of a field that may be of any type, if it is text."""
    return field if isinstance(field, str) and field else None


def seconds(time: datetime | float) -> float:
    """A time with no zone is in UTC."""
    if not isinstance(time, datetime):
        return time
    timestamp = (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    if not 0 <= timestamp <= _YEAR_9999:
        raise ValueError(f"{time} is out of range")
    return timestamp
