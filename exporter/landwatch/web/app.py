"""The exporter's routes. Every one is read-only, and a scrape runs no git."""

import time
from collections.abc import Callable, Collection
from functools import partial

from prometheus_client import CollectorRegistry, ProcessCollector
from werkzeug import Request, Response

from landwatch.metrics.findings import ReportCollector
from landwatch.metrics.tasks import TaskCollector
from landwatch.model.report import Report
from landwatch.model.report_json import encode_report
from landwatch.scanner.removal import candidates
from landwatch.system.http.access import has_bearer, has_known_host, has_password
from landwatch.system.http.application import Application, Routes, metrics_response
from landwatch.web.page.render import runbook_page, status_page
from landwatch.web.source import Source


class ExporterApp(Application):
    """Serves the metrics, the report and the pages, to those who may see them."""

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
        # These tell nothing about a repository.
        self._public = Routes(
            ("GET", "/-/healthy", lambda _request: Response("landwatch is healthy.\n")),
            ("GET", "/-/ready", self._ready),
            ("GET", "/runbooks/", self._runbook),
            ("GET", "/runbooks/<path:alert>", self._runbook),
        )
        self._private = Routes(
            ("GET", "/", self._status),
            ("GET", "/metrics", partial(metrics_response, self._registry)),
            ("GET", "/api/v1/report", self._report),
        )

    def respond(self, request: Request) -> Response:
        if self._hosts is not None and not has_known_host(request, self._hosts):
            advice = "Use localhost, or name it with --web.allowed-host."
            return Response(f"This host name is refused. {advice}\n", 403)
        if request.method not in ("GET", "HEAD"):
            return Response("Only GET and HEAD are allowed.\n", 405, {"Allow": "GET, HEAD"})
        return (
            self._public.respond(request)
            or self._refusal(request)
            or self._private.respond(request)
            or _not_found()
        )

    def _refusal(self, request: Request) -> Response | None:
        """The answer to a request that lacks the token, if one is set."""
        token = self._token
        if not token or has_bearer(request, token) or has_password(request, token):
            return None
        challenges = ['Bearer realm="landwatch"', 'Basic realm="landwatch", charset="UTF-8"']
        advice = "Send the token as a bearer token, or as the password of any user name.\n"
        return Response(advice, 401, {"WWW-Authenticate": challenges})

    def _ready(self, _request: Request) -> Response:
        if self._source.ready:
            return Response("landwatch is ready.\n")
        return Response("The first scan has not finished.\n", 503)

    def _runbook(self, _request: Request, alert: str = "") -> Response:
        return runbook_page(alert) or _not_found()

    def _report(self, _request: Request) -> Response:
        return Response(encode_report(self._checked(), self._clock()), mimetype="application/json")

    def _checked(self) -> Report:
        report = self._source.command_options().add_to_findings(self._source.report())
        return self._source.check_removals(report, candidates(report))

    def _status(self, request: Request) -> Response:
        return status_page(
            self._checked(),
            self._source.scans,
            self._clock(),
            search=request.args.get("q", ""),
            show_all="all" in request.args,
        )


def _not_found() -> Response:
    return Response("Not found. The status page is at /, and the metrics at /metrics.\n", 404)
