"""Runs each command on a ledger of 1,000,000 events, side by side with one of 10,000.

In both, 1,000 events are about open work. The rest are tasks that landed, subagents that changed
nothing, job runs, closures and leases, spread over a year in a file for each month. Every command
is a whole process, timed in CPU seconds after one first scan.

Usage: python bench/ledger.py [EVENTS]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import count, groupby, islice
from pathlib import Path

from measuring import LANDWATCH, later_scans, missed, report, side_by_side

from landwatch.git.scratch import ScratchRepo
from landwatch.ledger.append import host_name
from landwatch.model.times import DAY

FEW_EVENTS = 10_000
OPEN_EVENTS = 1000
ROUNDS = 5
MOST_GROWTH = 1.5
Event = dict[str, object]


def ended_work(commits: list[str]) -> Iterator[Event]:
    for number in count():
        task, branch, subagent = f"t{number}", f"agent/{number}", f"a{number}"
        yield {"type": "task.started", "task": task, "branch": branch, "base": "0" * 40}
        yield {"type": "task.progress", "task": task, "tokens": 1000}
        yield {"type": "task.progress", "task": task, "tokens": 2000, "cost": 0.5}
        yield {"type": "task.done", "task": task, "commit": commits[number % len(commits)]}
        yield {"type": "task.started", "task": subagent, "change_optional": True}
        yield {"type": "task.done", "task": subagent}
        yield {"type": "job.started", "job": "nightly"}
        yield {"type": "job.finished", "job": "nightly", "outcome": "success"}
        yield {"type": "lease.taken", "subject": branch, "by": "on-call", "until": 1}
        yield {"type": "closure.added", "check": "old_stash", "subject": task, "reason": "a spike"}


def open_work() -> Iterator[Event]:
    for number in range(OPEN_EVENTS // 2):
        yield {"type": "task.started", "task": f"open{number}", "branch": f"open/{number}"}
        yield {"type": "task.progress", "task": f"open{number}", "tokens": 1000}


def write_ledger(folder: Path, size: int, commits: list[str]) -> None:
    folder.mkdir(parents=True)
    now, ended = time.time(), size - OPEN_EVENTS

    def timed() -> Iterator[tuple[float, Event]]:
        for number, event in enumerate(islice(ended_work(commits), ended)):
            yield now - 375 * DAY + 365 * DAY * number / ended, event
        yield from ((now - 60, event) for event in open_work())

    ids = count()
    for month, events in groupby(timed(), lambda each: time.gmtime(each[0])[:2]):
        with open(folder / f"{host_name()}-{month[0]}-{month[1]:02}.jsonl", "w") as file:
            for at, event in events:
                file.write(json.dumps({"v": 1, "id": f"{next(ids):024x}", "time": at, **event}))
                file.write("\n")


class Subject:
    """A repository with a ledger of one size, and a state folder."""

    def __init__(self, folder: Path, size: int) -> None:
        repo = ScratchRepo.create(folder / "repo", age=9 * DAY)
        self.path, self.state = repo.path, folder / "state"
        commits = [repo.commit(f"file{number}") for number in range(20)]
        write_ledger(repo.path / ".git/landwatch/ledger", size, commits)

    def run(self, line: str) -> tuple[float, float]:
        """The CPU seconds and the peak megabytes of one command."""
        payload = {"hook_event_name": "SubagentStart", "agent_id": "new", "cwd": str(self.path)}
        with subprocess.Popen(
            [*LANDWATCH, *line.split()],
            cwd=self.path,
            env={**os.environ, "LANDWATCH_STATE_DIR": str(self.state)},
            stdin=subprocess.PIPE if line == "hook" else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        ) as process:
            if process.stdin:
                process.stdin.write(json.dumps(payload).encode())
                process.stdin.close()
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, f"landwatch {line} exited with {os.waitstatus_to_exitcode(status)}"
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return usage.ru_utime + usage.ru_stime, megabytes


def compare(name: str, line: str, subjects: list[Subject]) -> None:
    runs = [[each.run(line.format(number)) for each in subjects] for number in range(ROUNDS)]
    (few, few_memory), (many, many_memory) = (
        map(statistics.median, zip(*own, strict=True)) for own in zip(*runs, strict=True)
    )
    figure = f"{few:.2f} s, then {many:.2f} s: {many / few:.2f} times; "
    figure += (
        f"{few_memory:.0f} MB, then {many_memory:.0f} MB: {many_memory / few_memory:.2f} times"
    )
    report(name, figure, met=max(many / few, many_memory / few_memory) <= MOST_GROWTH)


def main() -> int:
    sizes = (FEW_EVENTS, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        subjects = [Subject(Path(folder, str(size)), size) for size in sizes]
        for size, subject in zip(sizes, subjects, strict=True):
            seconds, megabytes = subject.run("scan --timeout 20m")
            index = next(subject.state.glob("cache/*/index")).stat().st_size / 1e6
            print(f"first scan of {size:,} events: {seconds:.1f} s, {megabytes:.0f} MB", end="")
            print(f"; the index takes {index:.0f} MB", flush=True)
        for name, line in {
            "scan": "scan",
            "task start": "task start new{0} --branch new/{0}",
            "task done": "task done new{0} --commit HEAD --branch other",
            "take": "take open{0} --by on-call",
            "close": "close open{0} --reason superseded",
            "the hook": "hook",
        }.items():
            compare(name, line, subjects)
        scans = (later_scans(each.path, each.state) for each in subjects)
        few, many = side_by_side(9, *scans, clock=time.process_time)
        figure = f"{few * 1e3:.0f} ms, then {many * 1e3:.0f} ms: {many / few:.2f} times"
        report("a later scan in serve", figure, met=many / few <= MOST_GROWTH)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
