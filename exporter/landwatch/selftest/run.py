"""Runs the self-test."""

import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from landwatch.git.location import locate
from landwatch.git.observer import Folders
from landwatch.git.target import Target
from landwatch.model.catalog import CHECKS
from landwatch.model.memory import Memory
from landwatch.model.report import SelfTest
from landwatch.model.text import to_text
from landwatch.model.times import MINUTE
from landwatch.scanner.scan import RepoScanner
from landwatch.selftest import declared_faults, forge_faults, git_faults, supervisor_faults
from landwatch.selftest.scratch import AGE, Scratch
from landwatch.store.database import make_state_dir
from landwatch.system.deadline import Deadline
from landwatch.system.files import locked, require_room, temporary_folder

_TIMEOUT = 5 * MINUTE
# The faults in git come last, since they leave the main checkout dirty.
_PLANTERS = {
    "plain": (declared_faults.plant, supervisor_faults.plant, git_faults.plant),
    "on-a-forge": (forge_faults.plant,),
}


def run_self_test(state_dir: Path, lifetime: Deadline | None = None) -> SelfTest:
    """Never raises: a self-test that cannot run has failed."""
    deadline = Deadline(_TIMEOUT, lifetime)
    passed = dict.fromkeys(CHECKS, False)
    try:
        with _empty_folder(state_dir) as folder:
            for name, planters in _PLANTERS.items():
                scratch = Scratch(folder.resolve() / name, deadline)
                planted = {
                    c: subject for plant in planters for c, subject in plant(scratch).items()
                }
                late = _late_in_any_scan(scratch, deadline)
                passed |= {
                    check: (check, subject) in late
                    and (check, scratch.healthy.get(check)) not in late
                    for check, subject in planted.items()
                }
    except Exception as error:
        return SelfTest(
            time.time(), dict.fromkeys(CHECKS, False), to_text(str(error) or repr(error))
        )
    return SelfTest(time.time(), passed)


def _late_in_any_scan(scratch: Scratch, deadline: Deadline) -> set[tuple[str, str]]:
    target = Target(
        path=to_text(scratch.repo.path),
        settings=scratch.settings,
        ledger_dir=scratch.ledger_dir,
        location=locate(scratch.repo.path, deadline),
        homes=tuple(scratch.homes),
        supervised=tuple(scratch.homes),
    )
    folders = Folders(scratch.folder / "cache", scratch.folder / "fetched.git")
    now, memory = time.time(), Memory()
    scanner = RepoScanner(clock=lambda: now, connect=scratch.connect)
    late = set()
    for changes, delay in (((), 0.0), (scratch.between_scans, 0.0), ((), AGE)):
        for change in changes:
            change()
        now += delay
        report, memory, _ = scanner.scan(target, memory, folders, deadline)
        late |= {(finding.check, finding.subject) for finding in report.late(now)}
    return late


@contextmanager
def _empty_folder(state_dir: Path) -> Iterator[Path]:
    """In the state folder, unless that has a fault of its own or another exporter is using it."""
    folder = state_dir / "self-test"
    with ExitStack() as stack:
        try:
            make_state_dir(state_dir)
            stack.enter_context(locked(folder.with_suffix(".lock"), wait=False))
            shutil.rmtree(folder, ignore_errors=True)
            require_room(folder)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
        except OSError:
            folder = stack.enter_context(temporary_folder())
        yield folder
