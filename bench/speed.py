"""Scans of the usual fleet, side by side with git's floor and a plain loop.

Usage: python bench/speed.py
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from fleet import Fleet, build
from measuring import first_scan, later_scans, missed, report, side_by_side

ROUNDS = 15


def baseline(name: str, repo: Path) -> None:
    script = Path(__file__).with_name("baselines.sh")
    subprocess.run(["bash", script, name, repo], check=True, stdout=subprocess.DEVNULL)


def first_scans(fleet: Fleet) -> None:
    (scanned,) = json.loads(first_scan(fleet.repo).stdout)["repos"]
    found = {finding["subject"] for finding in scanned["findings"] if finding["late"]}
    report(
        "right answer",
        f"{len(found)} late, {len(found ^ fleet.late)} wrong",
        met=found == fleet.late,
    )
    loop, scan = side_by_side(
        7, partial(baseline, "loop", fleet.repo), partial(first_scan, fleet.repo)
    )
    figure = f"{scan:.2f} s, {loop / scan:.1f} times as fast as the plain loop ({loop:.2f} s)"
    report("first scan", figure, met=loop / scan >= 4)


def against_floor(measure: str, scan: float, floor: float, most: float = 1.5) -> None:
    figure = f"{scan:.3f} s, {scan / floor:.2f} floors (the floor is {floor:.3f} s)"
    report(measure, figure, met=scan <= most * floor)


def main(folder: Path) -> None:
    fleet = build(folder)
    first_scans(fleet)
    floor = partial(baseline, "floor", fleet.repo)
    usual = later_scans(fleet.repo, folder / "usual", file_events=True)
    _, *times = side_by_side(ROUNDS, fleet.add_to_trunk, usual, floor)
    against_floor("later scan, after trunk gained a commit", *times, most=1.25)

    scan = later_scans(fleet.repo, folder / "state")
    _, *times = side_by_side(ROUNDS, fleet.add_to_trunk, scan, floor)
    against_floor("the same without file events", *times)

    # Git's own status reads such files again on every run, so it is held to the earlier floor.
    usual_floor = times[1]
    fleet.touch_everything(7000)
    once = side_by_side(1, scan)[0]
    again, stale_floor = side_by_side(5, scan, floor)
    against_floor("after every file was touched", again, usual_floor)
    print(f"        the first took {once:.2f} s; git status takes {stale_floor:.2f} s each time")

    fresh = build(folder / "fresh", worktrees=0)
    for number in range(len(fleet.worktrees)):
        fresh.add_worktree(f"new{number}")
    scan = later_scans(fresh.repo, folder / "state")
    again, racy_floor = side_by_side(5, scan, partial(baseline, "floor", fresh.repo))
    against_floor("freshly created worktrees", again, usual_floor)
    print(f"        git status takes {racy_floor:.2f} s each time")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
    sys.exit(bool(missed))
