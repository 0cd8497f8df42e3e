"""The CPU that one interval of a real `landwatch serve` costs on the usual fleet. Linux only.

It counts every thread and child process, over whole rounds of periodic full reads. The floor is
measured after each round, and the round with the median ratio is reported.

Usage: python bench/idle.py
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fleet import build, file_name
from measuring import LANDWATCH, cpu_seconds, missed, report, side_by_side
from speed import baseline

from landwatch.model.file_events import FULL_READ_EVERY
from landwatch.store.reading import stored_history

INTERVAL = 1
ROUNDS = 5


def cpu_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def cpu_per_scan(pid: int, state: Path, edited: Sequence[Path] = ()) -> float:
    scans, cpu = len(stored_history(state)), cpu_of(pid)
    for _ in range(FULL_READ_EVERY * 2):
        for worktree in edited:
            with (worktree / file_name(0)).open("a") as file:
                file.write("edited = True\n")
        time.sleep(INTERVAL / 2)
    return (cpu_of(pid) - cpu) / (len(stored_history(state)) - scans)


def cpu_of_floor(repo: Path) -> float:
    return side_by_side(3, partial(baseline, "floor", repo), clock=cpu_seconds)[0]


def main(folder: Path) -> None:
    fleet, state = build(folder), folder / "state"
    options = [f"--interval={INTERVAL}s", f"--state-dir={state}"]
    command = [*LANDWATCH, "serve", *options, "--web.listen-address=127.0.0.1:0", fleet.repo]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as server:
        try:
            # Long enough for the first scan, the self-test and the measuring of disk use.
            time.sleep(25)
            for measure, edited, target in (
                ("nothing changed", (), 0.2),
                ("five worktrees being edited", fleet.worktrees[:5], 0.35),
            ):
                rounds = [
                    (cpu_per_scan(server.pid, state, edited), cpu_of_floor(fleet.repo))
                    for _ in range(ROUNDS)
                ]
                cpu, floor = sorted(rounds, key=lambda each: each[0] / each[1])[ROUNDS // 2]
                figure = (
                    f"{cpu:.3f} s of CPU, {cpu / floor:.2f} floors (the floor is {floor:.2f} s)"
                )
                report(measure, figure, met=cpu <= target * floor)
        finally:
            server.terminate()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
    sys.exit(bool(missed))
