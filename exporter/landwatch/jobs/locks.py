"""One copy of a job at a time, and a way to tell from outside whether its run is alive."""

import contextlib
import errno
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from landwatch.harnesses.processes import boot_id
from landwatch.ledger.append import host_name
from landwatch.model.declared import Run
from landwatch.model.errors import LandwatchError
from landwatch.system.files import locked


class AlreadyRunningError(LandwatchError):
    """Another copy of the job holds its lock."""

    exit_code = os.EX_TEMPFAIL


@contextlib.contextmanager
def job_lock(ledger_dir: Path, job: str) -> Iterator[int]:
    """Yield a descriptor for the job to inherit, so that it keeps the lock if we are killed."""
    with contextlib.ExitStack() as held:
        try:
            _file(ledger_dir, job, "turn").parent.mkdir(parents=True, exist_ok=True)
            lock = held.enter_context(locked(_file(ledger_dir, job, "turn"), wait=False))
            alive = _open(_file(ledger_dir, job, "alive"), held)
            # Unlike flock, this kind dies with us, and a scan can test it without taking it.
            os.lockf(alive, os.F_LOCK, 0)
        except BlockingIOError:
            raise AlreadyRunningError(f"{job} is already running, so it was not started") from None
        except OSError as error:
            raise LandwatchError(f"cannot lock {job} in {ledger_dir.parent}: {error}") from error
        yield lock


def is_dead(ledger_dir: Path, job: str, run: Run) -> bool:
    """Whether its `landwatch run` is certainly gone. Another machine's locks cannot be seen."""
    if run.host != host_name() and (run.boot is None or run.boot != boot_id()):
        return False
    try:
        descriptor = os.open(_file(ledger_dir, job, "alive"), os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        return error.errno == errno.ENOENT
    try:
        os.lockf(descriptor, os.F_TEST, 0)
    except OSError:
        return False
    finally:
        os.close(descriptor)
    return True


def _file(ledger_dir: Path, job: str, kind: str) -> Path:
    name = hashlib.sha256(job.encode()).hexdigest()[:24]
    return ledger_dir.parent / "locks" / f"{name}.{kind}"


def _open(file: Path, held: contextlib.ExitStack) -> int:
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    held.callback(os.close, descriptor)
    return descriptor
