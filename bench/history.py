"""A scan and a day's report, with 100,000 ended pieces of work on record and with 1,000.

Both stores have the same last day: 100 landings and their alarms. The rest is spread over the
399 days before. It also gives the CPU time of recording a scan in which nothing changed.
"""

import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from fleet import build
from measuring import LANDWATCH, cpu_seconds, later_scans, missed, report, side_by_side

from landwatch.history.state import Records
from landwatch.model.times import DAY
from landwatch.model.work import Alarm, Piece
from landwatch.scanner.recording import Recording
from landwatch.store.database import writing
from landwatch.store.reading import work_history
from landwatch.store.records import save_records

SIZES = (1_000, 100_000)
LAST_DAY = 100
TARGET = 1.2


def fill(state: Path, size: int) -> None:
    now = time.time()
    records: Records = {}
    for number in range(size):
        age = number / LAST_DAY * 0.9 if number < LAST_DAY else 1.1 + 398 * number / size
        at, name = now - age * DAY, f"agent/task-{number}"
        key = f"{hash(name):016x}"
        records["piece", key] = Piece(
            id=key,
            subject=name,
            branch=name,
            opened_at=at - 5000,
            ended_at=at,
            outcome="landed",
            commit=f"{number:040x}",
            agent="codex",
        )
        records["alarm", key] = Alarm(
            check="unmerged_branch", subject=name, raised_at=at - 600, ended_at=at
        )
    with writing(state) as connection:
        save_records(connection, 1, records)


def compare(measure: str, rounds: int, jobs: list) -> None:
    small, large = side_by_side(rounds, *jobs, clock=cpu_seconds)
    figure = f"{large / small:.2f} times ({large * 1000:.0f} ms of CPU, {small * 1000:.0f} ms)"
    report(f"{measure}, 100,000 ended against 1,000", figure, met=large / small <= TARGET)


def command(*words: object) -> None:
    done = subprocess.run([*LANDWATCH, *map(str, words)], capture_output=True)
    assert done.returncode in (0, 1), done.stderr


def recording_time(scan, rounds: int = 10) -> float:
    """The CPU time that a scan spends in reading the store, in the history and in writing."""
    spent = 0.0

    def timed(method):
        def run(*arguments, **options):
            nonlocal spent
            started = time.thread_time()
            result = method(*arguments, **options)
            spent += time.thread_time() - started
            return result

        return run

    for name in ("catch_up", "fit_to_clock", "add"):
        setattr(Recording, name, timed(getattr(Recording, name)))
    for _ in range(rounds):
        scan()
    return spent / rounds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        repo = build(Path(folder), branches=200).repo
        states = [Path(folder, str(size)) for size in SIZES]
        for state, size in zip(states, SIZES, strict=True):
            command("scan", repo, "--state-dir", state)
            fill(state, size)
        for name, words in (("`scan`", ["scan"]), ("`report`", ["report", "--since", "1d"])):
            compare(name, 3, [partial(command, *words, repo, "--state-dir", s) for s in states])
        period = (time.time() - DAY, time.time())
        compare("reading a day", 15, [partial(work_history, state, *period) for state in states])
        scans = [later_scans(repo, state) for state in states]
        compare("a scan by `serve`", 5, scans)
        idle = recording_time(scans[1])
        report(
            "recording a scan in which nothing changed", f"{idle * 1000:.1f} ms", met=idle < 0.02
        )
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()
