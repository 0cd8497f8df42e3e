"""Times things side by side, and prints each figure beside its target."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from landwatch.config.load import Flags, load_config
from landwatch.scanner.discovery import Discovery
from landwatch.scanner.file_events import RepoEvents
from landwatch.scanner.watch import Watch
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline

LANDWATCH = [sys.executable, "-m", "landwatch"]
missed: list[str] = []


def report(measure: str, figure: str, *, met: bool) -> None:
    print(f"{'ok    ' if met else 'MISSED'}  {measure}: {figure}", flush=True)
    if not met:
        missed.append(measure)


def cpu_seconds() -> float:
    """The CPU time of this process, and of the children that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def side_by_side(
    rounds: int, *jobs: Callable[[], object], clock: Callable[[], float] = time.perf_counter
) -> list[float]:
    """Median seconds of each. They take turns, so that a busy moment slows them all alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            started = clock()
            job()
            taken.append(clock() - started)
    return [statistics.median(taken) for taken in times]


def first_scan(*repos: Path, launcher: Sequence[str] = ()) -> subprocess.CompletedProcess[bytes]:
    """A whole `landwatch scan --json` on an empty state folder."""
    with tempfile.TemporaryDirectory() as state:
        options = ["--json", "--timeout", "20m", "--state-dir", state]
        done = subprocess.run(
            [*launcher, *LANDWATCH, "scan", *options, *repos], capture_output=True
        )
    assert done.returncode in (0, 1), done.stderr
    return done


def later_scans(repo: Path, state: Path, *, file_events: bool = False) -> Callable[[], None]:
    """One round of what `serve` does: find the repository, scan it, and record the scan."""
    config = load_config(Flags(repos=(str(repo),), state_dir=str(state)))
    store = Store(state)
    discovery = Discovery(store, record=True)
    watch = Watch(discovery.targets(config)[0], store, record=True)
    if file_events:
        RepoEvents().configure(watch, 60)

    def scan() -> None:
        discovery.targets(config)
        watch.scan(Deadline(1200))
        assert watch.report.ok, watch.report.error

    scan()
    return scan
