"""Scans a ledger of 1,000,000 events, side by side with one a tenth of that size.

Each task has four events and landed long ago. Each size runs in a process of its own, with a store.

Usage: python bench/ledger.py [EVENTS]
"""

import json
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from landwatch.config.settings import RepoSettings
from landwatch.git.location import locate
from landwatch.git.scratch import ScratchRepo
from landwatch.git.target import Target
from landwatch.ledger.append import append_event
from landwatch.ledger.reader import Ledger
from landwatch.model.times import DAY
from landwatch.scanner.watch import Watch
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline

MOST_GROWTH = 12


def write_ledger(folder: Path, events: int, commits: list[str]) -> None:
    folder.mkdir(parents=True)
    first = time.time() - 400 * DAY
    with open(folder / "bench.jsonl", "w") as file:
        for task in range(events // 4):
            steps = (
                {"type": "task.started", "branch": f"agent/{task}", "base": "0" * 40},
                {"type": "task.progress", "tokens": 1000},
                {"type": "task.progress", "tokens": 2000, "cost": 0.5},
                {"type": "task.done", "commit": commits[task % len(commits)]},
            )
            for number, step in enumerate(steps, 4 * task):
                event = {"v": 1, "id": f"{number:024x}", "time": first + number, "task": f"t{task}"}
                file.write(json.dumps(event | step) + "\n")


def seconds(work: Callable[[], object]) -> float:
    """Of this process's CPU, so that other load on the machine does not skew the ratios."""
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(events: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        repo = ScratchRepo.create(Path(folder, "repo"), age=30 * DAY)
        location = locate(repo.path)
        write_ledger(location.ledger_dir, events, [repo.commit(f"file{n}") for n in range(20)])
        target = Target(
            path=str(repo.path),
            settings=RepoSettings(),
            ledger_dir=location.ledger_dir,
            location=location,
        )
        watch = Watch(target, Store(Path(folder, "state")), record=True)

        def scan() -> None:
            watch.scan(Deadline(600))
            assert watch.report.ok, watch.report.error
            assert not watch.report.late(time.time())

        def declare_and_scan() -> None:
            append_event(location.ledger_dir, "task.started", task=f"new-{time.time_ns()}")
            scan()

        figures = {"first scan, s": seconds(scan)}
        scan()
        figures["rescan, nothing new, ms"] = 1000 * median_of_nine(scan)
        figures["rescan, one new task, ms"] = 1000 * median_of_nine(declare_and_scan)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        figures["peak memory, MB"] = peak / (1e6 if sys.platform == "darwin" else 1e3)

        ledger = Ledger(location.ledger_dir)
        figures["reading alone, s"] = seconds(ledger.refresh)
        before = ledger.bytes_read
        append_event(location.ledger_dir, "task.progress", task="t0")
        ledger.refresh()
        figures["bytes read for one new event"] = ledger.bytes_read - before
        return figures


def median_of_nine(work: Callable[[], object]) -> float:
    return statistics.median(seconds(work) for _ in range(9))


def main() -> int:
    events = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = pool.map(measure, (events // 10, events))
    print(f"{'events':30}{events // 10:>12,}{events:>12,}{'ratio':>8}")
    for name, figure in small.items():
        print(f"{name:30}{figure:12,.1f}{large[name]:12,.1f}{large[name] / figure:8.1f}")
    return any(large[name] > MOST_GROWTH * figure for name, figure in small.items())


if __name__ == "__main__":
    sys.exit(main())
