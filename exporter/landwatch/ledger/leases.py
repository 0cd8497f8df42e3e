"""Takes and releases leases, so that of several takers at once exactly one gets the work."""

import contextlib
import math
import time
from collections.abc import Iterator

from landwatch.ledger.append import append_event
from landwatch.ledger.reader import Ledger
from landwatch.model.decisions import Lease
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.text import to_text
from landwatch.model.times import DAY, HOUR, format_duration, format_time
from landwatch.system.files import locked

DEFAULT_LEASE = 2 * HOUR
LONGEST_LEASE = 30 * DAY


class TakenError(LandwatchError):
    """Someone else holds the work."""

    exit_code = 1

    def __init__(self, subject: str, lease: Lease) -> None:
        super().__init__(f"{subject} is taken by {lease.by} until {format_time(lease.until)}")


def lease_length(seconds: float | None) -> float:
    """What `--for` asked for, or the default."""
    if seconds is not None and not 0 < seconds <= LONGEST_LEASE:
        raise UsageError(f"--for must be more than 0, and at most {format_duration(LONGEST_LEASE)}")
    return seconds or DEFAULT_LEASE


def take(ledger: Ledger, subject: str, work: str, by: str, seconds: float) -> Lease:
    """Start a lease, or renew one's own. Raises TakenError."""
    with _one_at_a_time(ledger):
        _own_lease(ledger, subject, work, by)
        until = format_time(math.ceil(time.time() + seconds))
        append_event(
            ledger.directory, "lease.taken", subject=subject, work=work, by=by, until=until
        )
        # The lock does not reach a writer on another host, whose event may have come first.
        ledger.refresh()
        lease = ledger.decisions.lease_on((subject, work))
    assert lease
    if lease.by != by:
        raise TakenError(subject, lease)
    return lease


def release(ledger: Ledger, subject: str, work: str, by: str) -> bool:
    """Return whether there was a lease to release. Raises TakenError if it is someone else's."""
    with _one_at_a_time(ledger):
        if not _own_lease(ledger, subject, work, by):
            return False
        append_event(ledger.directory, "lease.released", subject=subject, work=work, by=by)
        return True


def _own_lease(ledger: Ledger, subject: str, work: str, by: str) -> Lease | None:
    ledger.refresh()
    lease = ledger.decisions.lease_on((subject, work))
    if lease is None or lease.until <= time.time():
        return None
    if lease.by != by:
        raise TakenError(subject, lease)
    return lease


@contextlib.contextmanager
def _one_at_a_time(ledger: Ledger) -> Iterator[None]:
    ledger.refresh()  # The long first read must not hold up the other takers.
    file = ledger.directory.parent / "locks" / "leases"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with locked(file):
            yield
    except OSError as error:
        raise LandwatchError(f"cannot lock {to_text(file)}: {error.strerror}") from error
