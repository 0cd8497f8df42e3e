"""The exporter's HTTP side, for tests: over made-up reports, or as the real command."""

import re
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlsplit

from landwatch.model.catalog import CHECKS
from landwatch.model.report import Finding, RepoReport, Report, ScanRecord
from landwatch.web.address import Address
from landwatch.web.app import ExporterApp
from landwatch.web.server import Server
from support.commands import eventually, running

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


class Scanner:
    """Stands in for the scanner, and reports what it is told to."""

    ready = True

    def __init__(self, *repos, records=(), **fields):
        self.records = list(records)
        self.show(*repos, **fields)

    def show(self, *repos, **fields):
        self._report = Report(repos=repos, interval=60, git_version="2.39.5", **fields)

    def report(self):
        return self._report

    def history(self, repo_name, limit):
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
def serving(log, *args, address="127.0.0.1:0", env=None):
    """`landwatch serve`, once it is ready. It logs to the file `log`."""
    with (
        log.open("w") as stream,
        running("serve", "--web.listen-address", address, *args, env=env, stderr=stream) as process,
    ):
        yield SimpleNamespace(url=served_url(process, log), process=process, log=log)


def served_url(process, log):
    def announced():
        assert process.poll() is None, log.read_text()
        return re.search(r"serving on (\S+)\n", log.read_text())

    url = eventually(announced)[1]
    eventually(lambda: get(f"{url}/-/ready").status == 200)
    return url


def get(url, method="GET", **headers):
    parts = urlsplit(url)
    with closing(HTTPConnection(parts.netloc, timeout=60)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, url.split(parts.netloc, 1)[1] or "/", headers=named)
        response = connection.getresponse()
        response.body = response.read()
    response.text = response.body.decode(errors="replace")
    return response
