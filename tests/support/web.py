"""The exporter's HTTP side, for tests: over made-up reports, or as the real command."""

import os
import re
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

from landwatch.config.commands import CommandOptions
from landwatch.model.catalog import CHECKS
from landwatch.model.gaps import gaps
from landwatch.model.report import Closure, Finding, RepoReport, Report, ScanRecord
from landwatch.model.work import Piece, RepoHistory
from landwatch.report.work import Histories
from landwatch.system.http.address import Address
from landwatch.system.http.server import Server
from landwatch.web.app import ExporterApp
from support.commands import LANDWATCH, eventually

NOW = 1_800_000_000


def finding(subject, age=7200, check="unmerged_branch", **fields):
    fields = {"detail": "2 commits", "command": f"landwatch explain {subject}", **fields}
    return Finding(check=check, subject=subject, since=NOW - age, limit=3600, **fields)


def scanned(*findings, name="app", **fields):
    fresh = {"ok": True, "scanned_at": NOW - 5, "attempted_at": NOW - 5, "trunk": "main"}
    fields = {"checks": tuple(CHECKS), **fresh, **fields}
    return RepoReport(name=name, path=f"/srv/{name}", findings=findings, **fields)


def record(age, error=None, late=0):
    counts = {"unmerged_branch": late}
    fields = {"duration": 0.1, "interval": 60, "findings": counts, "late": counts}
    return ScanRecord(repo="app", time=NOW - age, error=error, **fields)


def piece(subject, outcome=None, ended=600, took=1800, **fields):
    """One that ended `ended` seconds ago after `took` more, or is open if it has no outcome."""
    ending = {"outcome": outcome, "ended_at": NOW - ended} if outcome else {}
    return Piece(id=subject, subject=subject, opened_at=NOW - ended - took, **ending, **fields)


def closure(subject, check="unmerged_branch", **fields):
    fields = {"time": NOW - 300, "reason": "superseded", "by": "ana", **fields}
    return Closure(id=subject, check=check, subject=subject, fingerprint="", **fields)


def history(name="app", **parts):
    return RepoHistory(name=name, path=f"/srv/{name}", **{"watched_from": 0, **parts})


class Scanner:
    """Stands in for the scanner, and reports what it is told to."""

    ready = True
    options = CommandOptions()
    known_silences = None

    def __init__(self, *repos, records=(), history=(), **fields):
        self.history = dict(history)
        self.records = list(records)
        self.show(*repos, **fields)

    def show(self, *repos, **fields):
        self._report = Report(repos=repos, interval=60, git_version="2.39.5", **fields)

    def report(self):
        return self._report

    def command_options(self, same_shell=False):
        return self.options

    def silences(self):
        return self.known_silences

    def histories(self, report, since, now):
        found = tuple(gap for gap in gaps(self.records, now) if gap.end > since)
        parts = {"gaps": found, **self.history}
        return Histories({repo.path: history(repo.name, **parts) for repo in report.repos})

    def check_removals(self, report, chosen):
        return report

    def scans(self, repo, limit):
        return self.records[-limit:]


@contextmanager
def hosting(scanner, port=0, **options):
    """The URL of the real routes and server, at the time NOW."""
    server = Server(ExporterApp(scanner, clock=lambda: NOW, **options), Address("127.0.0.1", port))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server.address.url
    finally:
        server.stop()
        thread.join()


@contextmanager
def background(command, log, env=None, cwd=None):
    """Any program, with its output in the file `log`, stopped on leaving the block."""
    with log.open("a") as output:
        process = subprocess.Popen(
            command, env=os.environ | (env or {}), cwd=cwd, stdout=output, stderr=output
        )
    try:
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
        process.wait()
        print(f"--- {log.name}\n{log.read_text()[-2000:]}")


@contextmanager
def serving(log, *args, command=(*LANDWATCH, "serve"), env=None):
    """`landwatch serve` on a free port, once it is ready. It logs to the file `log`."""
    env = {"LANDWATCH_WEB_LISTEN_ADDRESS": "127.0.0.1:0", **(env or {})}
    with background([*command, *map(str, args)], log, env) as process:

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"serving on (\S+)\n", log.read_text())

        url = eventually(announced)[1]
        eventually(lambda: get(f"{url}/-/ready").status == 200)
        yield SimpleNamespace(url=url, process=process, log=log)


def get(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, url.split(parts.netloc, 1)[1] or "/", headers=named)
        response = connection.getresponse()
        response.body = response.read()
    response.text = response.body.decode(errors="replace")
    return response
