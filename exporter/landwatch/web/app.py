"""The exporter's routes. Every one is read-only, and none runs git."""

import time
from collections.abc import Callable, Collection
from typing import Protocol
from urllib.parse import parse_qs
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry, ProcessCollector

from landwatch.metrics.findings import ReportCollector
from landwatch.metrics.tasks import TaskCollector
from landwatch.model.report import Report, ScanRecord
from landwatch.model.report_json import encode_report
from landwatch.system.http.access import has_bearer, has_known_host, has_password
from landwatch.system.http.responses import Response, metrics_response
from landwatch.web.page.render import runbook_page, status_page

RUNBOOKS = "/runbooks/"

_FOREIGN_HOST = Response(
    403, "This host name is refused. Use localhost, or name it with --web.allowed-host.\n"
)
_READ_ONLY = Response(405, "Only GET and HEAD are allowed.\n", headers=(("Allow", "GET, HEAD"),))
_NO_TOKEN = Response(
    401,
    "Send the token as a bearer token, or as the password of any user name.\n",
    headers=(
        ("WWW-Authenticate", 'Bearer realm="landwatch"'),
        ("WWW-Authenticate", 'Basic realm="landwatch", charset="UTF-8"'),
    ),
)
_NOT_FOUND = Response(404, "Not found. The status page is at /, and the metrics at /metrics.\n")


class Source(Protocol):
    """What the routes need of the scanner."""

    @property
    def ready(self) -> bool: ...

    def report(self) -> Report: ...

    def history(self, repo_name: str, limit: int, /) -> list[ScanRecord]: ...


class ExporterApp:
    def __init__(
        self,
        source: Source,
        *,
        token: str | None = None,
        hosts: Collection[str] | None = (),
        clock: Callable[[], float] = time.time,
    ):
        """`hosts` are the names to answer to besides loopback's; None answers to any."""
        self._source = source
        self._token = token
        self._hosts = hosts
        self._clock = clock
        self._registry = CollectorRegistry()
        self._registry.register(ReportCollector(source.report, clock, expects_self_test=True))
        self._registry.register(TaskCollector(source.report))
        ProcessCollector(registry=self._registry)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        return self._answer(environ)(environ, start_response)

    def _answer(self, environ: WSGIEnvironment) -> Response:
        if self._hosts is not None and not has_known_host(environ, self._hosts):
            return _FOREIGN_HOST
        if environ["REQUEST_METHOD"] not in ("GET", "HEAD"):
            return _READ_ONLY
        if response := self._public(environ["PATH_INFO"]):
            return response
        token = self._token
        if token and not (has_bearer(environ, token) or has_password(environ, token)):
            return _NO_TOKEN
        return self._private(environ)

    def _public(self, path: str) -> Response | None:
        """The routes that tell nothing about a repository."""
        if path == "/-/healthy":
            return Response(200, "landwatch is healthy.\n")
        if path == "/-/ready":
            if self._source.ready:
                return Response(200, "landwatch is ready.\n")
            return Response(503, "The first scan has not finished.\n")
        if path.startswith(RUNBOOKS):
            return runbook_page(path.removeprefix(RUNBOOKS)) or _NOT_FOUND
        return None

    def _private(self, environ: WSGIEnvironment) -> Response:
        match environ["PATH_INFO"]:
            case "/metrics":
                return metrics_response(self._registry, environ)
            case "/api/v1/report":
                document = encode_report(self._source.report(), self._clock())
                return Response(200, document, "application/json")
            case "/":
                query = parse_qs(environ.get("QUERY_STRING", ""), keep_blank_values=True)
                return status_page(
                    self._source.report(),
                    self._source.history,
                    self._clock(),
                    search=query.get("q", [""])[0],
                    show_all="all" in query,
                )
        return _NOT_FOUND
