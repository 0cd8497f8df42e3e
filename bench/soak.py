"""Runs a real `landwatch serve` on the usual fleet for many scans, and watches what it holds.

Trunk gains a commit now and then, and /metrics is scraped throughout. Linux only.

Usage: python bench/soak.py [SCANS]
"""

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from fleet import build
from measuring import LANDWATCH, missed, report

from landwatch.store.reading import stored_history

SETTLED_AFTER = 0.1


def holdings(pid: int, state: Path) -> dict[str, float]:
    status = Path(f"/proc/{pid}/status").read_text()
    children = files = 0
    for task in Path(f"/proc/{pid}/task").iterdir():
        with contextlib.suppress(OSError):
            children += len((task / "children").read_text().split())
    for parent, _, names in os.walk(state):
        with contextlib.suppress(OSError):
            files += sum(os.path.getsize(f"{parent}/{name}") for name in names)
    return {
        "resident MB": int(status.partition("VmRSS:")[2].split()[0]) / 1e3,
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "child processes": children,
        "state folder MB": files / 1e6,
    }


def at_rest(pid: int, state: Path) -> dict[str, float]:
    """A scan is nearly always running, so take the least of many looks."""
    looks = []
    for _ in range(300):
        looks.append(holdings(pid, state))
        time.sleep(0.003)
    return {name: (max if "MB" in name else min)(look[name] for look in looks) for name in looks[0]}


def main(folder: Path, scans: int) -> None:
    fleet, state = build(folder), folder / "state"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = ["--interval=100ms", f"--state-dir={state}", f"--web.listen-address={address}"]
    server = subprocess.Popen(
        [*LANDWATCH, "serve", *options, fleet.repo], stderr=subprocess.DEVNULL
    )
    try:
        samples = []
        for goal in (scans * SETTLED_AFTER, scans):
            while len(stored_history(state)) < goal:
                time.sleep(5)
                urllib.request.urlopen(f"http://{address}/metrics").read()
                fleet.add_to_trunk()
            samples.append(at_rest(server.pid, state))
    finally:
        server.terminate()
        server.wait()

    early, late = samples
    for name in early:
        allowed = early[name] * 1.1 if "MB" in name else early[name] + 2
        met = late[name] <= allowed and (name != "resident MB" or late[name] < 100)
        figure = f"{early[name]:.1f} after {scans * SETTLED_AFTER:.0f} scans, "
        figure += f"{late[name]:.1f} after {scans}"
        report(name, figure, met=met)
    failed = sum(scan.error is not None for scan in stored_history(state))
    report("failed scans", str(failed), met=not failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), int(sys.argv[1]) if sys.argv[1:] else 2000)
    sys.exit(bool(missed))
