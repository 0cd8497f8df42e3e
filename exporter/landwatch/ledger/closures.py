"""Records decisions to stop reporting a finding, and takes them back."""

import math
from pathlib import Path

from landwatch.ledger.append import append_event
from landwatch.model.times import format_time


def record_closure(
    directory: Path,
    *,
    check: str,
    subject: str,
    fingerprint: str,
    reason: str,
    by: str,
    until: float | None = None,
    false_alarm: bool = False,
) -> str:
    return append_event(
        directory,
        "closure.added",
        check=check,
        subject=subject,
        fingerprint=fingerprint,
        reason=reason,
        by=by,
        until=None if until is None else format_time(math.ceil(until)),
        false_alarm=false_alarm or None,
    )


def record_undo(directory: Path, closure_id: str, *, by: str) -> str:
    return append_event(directory, "closure.undone", closure=closure_id, by=by)
