"""A first scan of an old project with all its branches, against one `git log -p` of trunk.

Each CLONE is copied, with its remote branches made local and renamed, so that none is set aside
as a release line. With no CLONE, it builds a project whose branches diverged long ago.

Usage: python bench/old_projects.py [CLONE...]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from fleet import git
from measuring import cpu_seconds, first_scan, missed, report

from landwatch.git.landing.prover import NOT_YET

TARGET = 2
FILES, LINES, COMMITS = 200, 1500, 5000
BRANCHES, BACKPORTS = 12, 60

Result = TypeVar("Result")


def copy_with_local_branches(clone: Path, repo: Path) -> None:
    subprocess.run(
        ["git", "clone", "--quiet", "--shared", "--no-checkout", clone, repo], check=True
    )
    git(repo, "remote", "remove", "origin")
    git(repo, "branch", "--move", "main")
    # A file that the clone lacks must not stop the measurement.
    subprocess.run(["git", "-C", repo, "read-tree", "-u", "--reset", "HEAD"], capture_output=True)
    tips = git(clone, "for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
    updates = (
        f"create refs/heads/work-{n} {tip}\n" for n, tip in enumerate(sorted({*tips.split()}))
    )
    command = ["git", "-C", str(repo), "update-ref", "--stdin"]
    subprocess.run(command, input="".join(updates), text=True, check=True)


def build(repo: Path) -> None:
    """Each branch has a run of trunk's later commits, picked out of order, and one of its own."""
    chance = random.Random(1)
    git(repo.parent, "init", "--quiet", "--initial-branch=main", repo.name)
    importer = subprocess.Popen(
        ["git", "-C", repo, "fast-import", "--quiet"], stdin=subprocess.PIPE
    )

    def commit(branch: str, number: int, files: dict[int, list[str]], header: str = "") -> None:
        assert importer.stdin
        date = 1_400_000_000 + 40_000 * number
        text = f"commit refs/heads/{branch}\ncommitter Bench <b@example.org> {date} +0000\n"
        text += f"data 0\n{header}"
        for file, lines in files.items():
            content = "".join(lines)
            text += f"M 644 inline src/{file % 9}/{file}.py\ndata {len(content)}\n{content}\n"
        importer.stdin.write(text.encode())

    def apply(files: dict[int, list[str]], number: int) -> dict[int, list[str]]:
        for file, line in edits[number]:
            files[file][line] = f"value_{line} = compute({number}, {file})\n"
        return {file: files[file] for file, _ in edits[number]}

    # As in real projects, a few files get most of the edits.
    edits = [
        [(int(FILES * chance.random() ** 2), chance.randrange(LINES)) for _ in range(3)]
        for _ in range(COMMITS + 1)
    ]
    trunk = {
        file: [f"value_{n} = compute({file})\n" for n in range(LINES)] for file in range(FILES)
    }
    commit("main", 0, trunk)
    spacing = COMMITS // (BRANCHES + 1)
    for number in range(1, COMMITS):
        commit("main", number, apply(trunk, number))
        if number % spacing == 0 and number // spacing <= BRANCHES:
            files = {file: list(lines) for file, lines in trunk.items()}
            picked = chance.sample(range(number + 1, number + spacing), BACKPORTS)
            picked.sort(key=lambda each: each + chance.randrange(20))
            for place, each in enumerate([*picked, COMMITS]):
                start = "" if place else "from refs/heads/main\n"
                commit(f"work-{number}", number + place, apply(files, each), start)
    importer.communicate()
    git(repo, "repack", "-adfq")
    git(repo, "reset", "--quiet", "--hard")


def timed(job: Callable[[], Result]) -> tuple[Result, float, float]:
    """Its result, and the seconds that it took on the clock and on the CPU."""
    started, cpu = time.perf_counter(), cpu_seconds()
    return job(), time.perf_counter() - started, cpu_seconds() - cpu


def measure(name: str, repo: Path) -> None:
    command = ["git", "-C", str(repo), "log", "-p", "main", "--"]
    log, log_time, log_cpu = timed(lambda: subprocess.run(command, stdout=subprocess.DEVNULL))
    scan, scan_time, scan_cpu = timed(lambda: first_scan(repo))
    (scanned,) = json.loads(scan.stdout)["repos"]
    details = [finding["detail"] for finding in scanned["findings"]]
    unproved = sum("cannot tell" in detail for detail in details)
    branches = len(git(repo, "for-each-ref", "refs/heads").splitlines()) - 1
    report(
        name,
        f"{branches} branches, {unproved} unproved; {scan_time:.1f} s, "
        f"{scan_time / log_time:.2f} times `git log -p` ({log_time:.1f} s"
        f"{', until it failed' if log.returncode else ''}); {scan_cpu / log_cpu:.2f} times its CPU",
        met=scan_time <= TARGET * log_time and not any(NOT_YET in detail for detail in details),
    )


if __name__ == "__main__":
    for clone in sys.argv[1:] or [""]:
        with tempfile.TemporaryDirectory() as scratch:
            repo = Path(scratch, "repo")
            if clone:
                copy_with_local_branches(Path(clone).resolve(), repo)
            else:
                build(repo)
            measure(clone or "a built project", repo)
    sys.exit(bool(missed))
