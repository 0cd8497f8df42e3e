"""Running landwatch as a user does."""

import itertools
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
LANDWATCH = [sys.executable, "-m", "landwatch"]


def landwatch(*args, env=None, stdin=None, cwd=None, timeout=120):
    return subprocess.run(
        [*LANDWATCH, *map(str, args)],
        env={**os.environ, **(env or {})},
        input=stdin,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
    )


def scan_json(*args, **options):
    """The only repository in the output of `scan --json`."""
    done = landwatch("scan", "--json", *args, **options)
    assert done.returncode in (0, 1, 3), done.stderr
    (repo,) = json.loads(done.stdout)["repos"]
    return repo


@contextmanager
def running(*args, env=None, **options):
    """A landwatch command in the background, stopped on leaving the block."""
    command = [*LANDWATCH, *map(str, args)]
    process = subprocess.Popen(command, env={**os.environ, **(env or {})}, text=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _ports():
    """Each pytest worker has its own, below those that the system gives to other sockets."""
    worker = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
    first = 12_000 + 2000 * (worker % 10)
    return (first + number % 2000 for number in itertools.count(os.getpid() * 97))


_PORTS = _ports()


def free_port():
    """A port that nothing listens on, and that no other test is about to use."""
    while True:
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", next(_PORTS)))
            return probe.getsockname()[1]


def eventually(condition, timeout=90, what=None):
    """Return the condition's first true value. The timeout is generous: it measures nothing."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"never happened: {what or condition}"
        time.sleep(0.1)
    return value
