"""Reads the wall clock together with the witnesses that can show it to be wrong."""

import time

from landwatch.git.target import Target
from landwatch.harnesses.processes import boot_id
from landwatch.history.clock import TOLERANCE, Reading
from landwatch.model.times import format_duration
from landwatch.system.files import modified_at

_SINCE_BOOT = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
"""Nobody sets it, and it runs on during sleep."""


def read_clock() -> Reading:
    boot = boot_id()
    return Reading(time.time(), (boot, time.clock_gettime(_SINCE_BOOT)) if boot else None)


def files_from_the_future(target: Target, now: float) -> str | None:
    """Shows a clock that was set back before any scan could see it happen. Raises OSError.

    A commit's date will not do, since another machine may have given it.
    """
    if not target.location:
        return None
    paths = (target.location.common_dir / name for name in ("", "refs/heads", "logs/HEAD"))
    ahead = max(modified_at(path) or 0 for path in paths) - now
    if ahead < TOLERANCE:
        return None
    return (
        f"the clock seems to be behind: {target.name} was written {format_duration(ahead)} from "
        "now, so work may be older than it looks; check it"
    )
