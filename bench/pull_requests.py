"""Accuracy and speed on real pull requests, whose fate their project's history records.

Each MIRROR is a `git clone --mirror` of a GitHub project that squash-merges. Trunk is cut back by
100 squashes. The 300 pull requests before the cut have landed; the 100 after it have not; nor have
100 landed ones that are each given one more commit. If git-delete-merged-branches is on PATH, it
is timed on the same branches.

Usage: python bench/pull_requests.py MIRROR...
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fleet import git
from measuring import first_scan, missed, report

LANDED, OPEN, CONTINUED = 300, 100, 100
TARGET = 10
RIVAL = "git-delete-merged-branches"


def squashes(mirror: Path) -> list[tuple[str, str]]:
    """Each squash commit and its pull request's head, newest first."""
    listing = git(mirror, "for-each-ref", "--no-merged", "HEAD", "refs/pull")
    heads = {
        number: head for head, number in re.findall(r"(\w+) commit\trefs/pull/(\d+)/head", listing)
    }
    log = git(mirror, "log", "--first-parent", "--max-parents=1", "--format=%H %s")
    titled = re.findall(r"^(\w+) .*\(#(\d+)\)$", log, re.MULTILINE)
    return [(commit, heads.pop(number)) for commit, number in titled if number in heads]


def one_more_commit(repo: Path, name: str, head: str) -> bytes:
    """Input for fast-import: a line at the end of a file that the pull request changed."""
    for path in git(repo, "diff", "--name-only", "--diff-filter=AM", f"main...{head}").splitlines():
        shown = subprocess.run(["git", "-C", repo, "show", f"{head}:{path}"], capture_output=True)
        if shown.returncode == 0:
            content = shown.stdout + f"one more line for {name}\n".encode()
            committer = "committer Bench <bench@example.org> 1 +0000"
            header = f"commit refs/heads/{name}\n{committer}\ndata 0\nfrom {head}"
            return (
                f"{header}\nM 644 inline {path}\ndata {len(content)}\n".encode() + content + b"\n"
            )
    return b""


def replay(mirror: Path, repo: Path) -> None:
    pulls = squashes(mirror)[: OPEN + LANDED]
    if len(pulls) <= OPEN:
        sys.exit(f"{mirror} has only {len(pulls)} squash-merged pull requests")
    git(repo, "init", "--quiet", "--initial-branch=main")
    objects = mirror / git(mirror, "rev-parse", "--git-path", "objects").strip()
    (repo / ".git/objects/info/alternates").write_text(f"{objects}\n")
    git(repo, "reset", "--quiet", "--hard", pulls[OPEN][0])
    stream = b""
    for place, (squash, head) in enumerate(pulls):
        family = "open" if place < OPEN else "landed"
        if place < OPEN and not git(repo, "diff-tree", "--no-commit-id", squash):
            continue  # Its squash changed nothing, so trunk had the change before.
        stream += f"reset refs/heads/{family}/{squash[:12]}\nfrom {head}\n\n".encode()
        if OPEN <= place < OPEN + CONTINUED:
            stream += one_more_commit(repo, f"continued/{squash[:12]}", head)
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet"], input=stream, check=True)


def measure(mirror: Path, repo: Path) -> tuple[int, int]:
    replay(mirror, repo)
    branches = set(git(repo, "branch", "--format=%(refname:short)").split()) - {"main"}
    landed = {name for name in branches if name.startswith("landed/")}
    started = time.perf_counter()
    (scanned,) = json.loads(first_scan(repo).stdout)["repos"]
    seconds = time.perf_counter() - started
    quiet = branches - {finding["subject"] for finding in scanned["findings"]}
    figure = f"{len(quiet & landed)} of {len(landed)} recognised, {len(quiet - landed)} of "
    report(str(mirror), f"{figure}{len(branches - landed)} falsely landed", met=quiet <= landed)

    if shutil.which(RIVAL):
        git(repo, "config", "delete-merged-branches.configured", "5.0.0+")
        command = [RIVAL, "--dry-run", "--effort", "3", "--branch", "main", "--yes"]
        started = time.perf_counter()
        subprocess.run(command, cwd=repo, check=True, capture_output=True)
        rival = time.perf_counter() - started
        figure = f"{seconds:.1f} s, {rival / seconds:.1f} times as fast as {RIVAL} ({rival:.1f} s)"
        report("  first scan", figure, met=rival >= TARGET * seconds or len(branches) < 500)
    else:
        print(f"        first scan: {seconds:.1f} s; install {RIVAL} to compare")
    return len(quiet & landed), len(landed)


if __name__ == "__main__":
    totals = []
    for argument in sys.argv[1:] or sys.exit(__doc__):
        with tempfile.TemporaryDirectory() as scratch:
            totals.append(measure(Path(argument).resolve(), Path(scratch)))
    recognised, squashed = map(sum, zip(*totals, strict=True))
    report(
        "all squashes", f"{recognised} of {squashed} recognised", met=recognised >= 0.997 * squashed
    )
    sys.exit(bool(missed))
