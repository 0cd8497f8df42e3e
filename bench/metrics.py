"""How long /metrics takes with 2,000 findings, against prometheus_client encoding those series.

python bench/metrics.py [FINDINGS]
"""

import gzip
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from types import SimpleNamespace

from prometheus_client.openmetrics.exposition import generate_latest
from prometheus_client.openmetrics.parser import text_string_to_metric_families

TARGET = 1.5
SECONDS = 12
AS_PROMETHEUS = {"Accept": "application/openmetrics-text;version=1.0.0", "Accept-Encoding": "gzip"}


def make_repository(path: Path, branches: int) -> None:
    def commit(branch: str, parent: str) -> str:
        return (
            f"commit refs/heads/{branch}\n"
            f"committer Agent <agent@example.org> {int(time.time()) - 7200} +0000\n"
            f"data 0\n{parent}M 644 inline {branch}.txt\ndata {len(branch)}\n{branch}\n"
        )

    forks = (commit(f"agent/task-{n}", "from refs/heads/main\n") for n in range(branches))
    stream = commit("main", "") + "".join(forks)
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", path], check=True)
    subprocess.run(["git", "-C", path, "fast-import", "--quiet"], input=stream.encode(), check=True)


@contextmanager
def exporter(folder: Path, interval: str, path: str):
    """The address of `landwatch serve`, once its first scan and its self-test are over."""
    command = [sys.executable, "-m", "landwatch", "serve", folder / "repo", "--interval", interval]
    command += ["--web.listen-address=127.0.0.1:0", "--state-dir", folder / "state"]
    env = {"PATH": path, "HOME": str(folder)}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://(\S+)", process.stderr.readline())[1]
            for _ in range(120):
                time.sleep(1)
                text = scrape(address)[1]
                if "self_test_success" in text and gauge(text, "last_scan_success"):
                    break
            yield address
        finally:
            process.terminate()


def scrape(address: str) -> tuple[float, str]:
    started = time.perf_counter()
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics", headers=AS_PROMETHEUS)
        body = connection.getresponse().read()
    return time.perf_counter() - started, gzip.decompress(body).decode()


def gauge(text: str, name: str) -> float:
    return float(re.search(rf"^landwatch_{name}\{{.*\}} (\S+)", text, re.MULTILINE)[1])


def measure(address: str, seconds: float) -> tuple[list[tuple[float, float]], list[float]]:
    """Pairs of a scrape's time and the encoder's, and the ratios of those made during a scan."""
    families = list(text_string_to_metric_families(scrape(address)[1]))
    registry = SimpleNamespace(collect=lambda: families)
    pairs, middles, scans = [], [], set()
    ends_at = time.monotonic() + seconds
    while time.monotonic() < ends_at:
        began = time.time()
        served, text = scrape(address)
        started = time.perf_counter()
        generate_latest(registry)
        pairs.append((served, time.perf_counter() - started))
        middles.append(began + served / 2)
        scans.add(
            (gauge(text, "last_scan_timestamp_seconds"), gauge(text, "scan_duration_seconds"))
        )
    during = [
        served / encoded
        for (served, encoded), middle in zip(pairs, middles, strict=True)
        if any(ended - took <= middle <= ended for ended, took in scans)
    ]
    return pairs, during


def main(findings: int = 2000) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        make_repository(folder / "repo", findings)
        calls, counter = folder / "calls", folder / "git"
        counter.write_text(f'#!/bin/sh\nprintf . >> "{calls}"\nexec "{shutil.which("git")}" "$@"\n')
        counter.chmod(0o755)

        with exporter(folder, "1h", f"{folder}{os.pathsep}{os.environ['PATH']}") as address:
            exported = scrape(address)[1].count("\nlandwatch_finding_age_seconds{")
            before = calls.stat().st_size
            pairs, _ = measure(address, SECONDS / 4)
            git_processes = calls.stat().st_size - before
        with exporter(folder, "100ms", os.environ["PATH"]) as address:
            _, during = measure(address, SECONDS)

    served, encoded = (median(times) for times in zip(*pairs, strict=True))
    print(f"{exported:,} findings, over HTTP with gzip; target: {TARGET} times the encoder")
    print(f"between scans  {served * 1000:.0f} ms against {encoded * 1000:.0f} ms", end=": ")
    print(f"{served / encoded:.2f} times, {git_processes} git processes in {len(pairs)} scrapes")
    print(f"during a scan  {median(during):.2f} times, in {len(during)} scrapes")
    return exported == findings and not git_processes and median(during) <= TARGET


if __name__ == "__main__":
    sys.exit(0 if main(*map(int, sys.argv[1:])) else 1)
