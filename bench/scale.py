"""Time and memory at ten times the size.

Usage: python bench/scale.py
"""

import sys
import tempfile
import time
from pathlib import Path

from fleet import build
from measuring import first_scan, missed, report

MOST_GROWTH = 12
# A child's peak starts from its parent's size, so a small process has to stand between.
PEAK = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


def cost(repos: list[Path]) -> tuple[float, float]:
    """The better of two first scans, in seconds and peak MB."""
    costs = []
    for _ in range(2):
        started = time.perf_counter()
        peak = int(first_scan(*repos, launcher=[sys.executable, "-c", PEAK]).stderr.split()[-1])
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        costs.append((time.perf_counter() - started, megabytes))
    return min(costs)


def compare(measure: str, tenth: list[Path], whole: list[Path]) -> None:
    (small_time, small_size), (time_taken, size) = cost(tenth), cost(whole)
    growth = time_taken / small_time, size / small_size
    figure = f"{time_taken:.1f} s ({growth[0]:.1f} times a tenth's), "
    figure += f"{size:.0f} MB ({growth[1]:.1f} times)"
    report(measure, figure, met=max(growth) <= MOST_GROWTH)


def main(folder: Path) -> None:
    repos = [
        build(folder / f"small{n}", branches=100, worktrees=5, files=200).repo for n in range(100)
    ]
    compare("100 repositories", repos[:10], repos)
    usual, large = build(folder / "usual"), build(folder / "large", branches=10_000, worktrees=500)
    compare("10,000 branches and 500 worktrees", [usual.repo], [large.repo])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve())
    sys.exit(bool(missed))
