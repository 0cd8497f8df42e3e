"""Runs the benchmarks, one after another. It fails if any misses its target.

Usage: python bench/run.py [NAME...]

Set MIRRORS to the paths of mirrors, separated by colons, to include pull_requests.
"""

import os
import subprocess
import sys
from pathlib import Path

mirrors = [path for path in os.environ.get("MIRRORS", "").split(":") if path]
names = sys.argv[1:] or ["speed", "metrics", "hook", "ledger", "scale", "soak"]
names += ["pull_requests"] * bool(mirrors and not sys.argv[1:])
# An installed package has its bytecode compiled, and a checkout may not.
subprocess.run([sys.executable, "-m", "compileall", "-q", Path(__file__).parents[1] / "exporter"])

failed = []
for name in names:
    print(f"\n== {name}", flush=True)
    arguments = mirrors if name == "pull_requests" else []
    if subprocess.run(
        [sys.executable, Path(__file__).with_name(f"{name}.py"), *arguments]
    ).returncode:
        failed.append(name)
sys.exit(f"\nMissed or failed: {', '.join(failed)}" if failed else 0)
