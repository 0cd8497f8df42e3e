"""The exporter's routes. Every one is read-only, and a scrape runs no git."""

import time
from collections.abc import Callable, Collection
from functools import partial

from msgspec.structs import replace
from prometheus_client import CollectorRegistry, ProcessCollector
from werkzeug import Request, Response
from werkzeug.exceptions import BadRequest, HTTPException, NotFound
from werkzeug.utils import redirect

from landwatch.metrics.file_events import FileEventCollector
from landwatch.metrics.findings import ReportCollector
from landwatch.metrics.forges import ForgeCollector
from landwatch.metrics.history import HistoryCollector
from landwatch.metrics.tasks import TaskCollector
from landwatch.model.report import Report
from landwatch.model.report_json import encode_report
from landwatch.report.as_json import as_json
from landwatch.report.work import USUAL_PERIOD, WorkReport, parse_period, work_report
from landwatch.scanner.removal import candidates
from landwatch.system.http.access import has_bearer, has_known_host, has_password
from landwatch.system.http.application import Application, Routes, metrics_response
from landwatch.web.page.query import Query
from landwatch.web.page.runbooks import (
    Values,
    find_runbook,
    runbook_index,
    runbook_page,
    values_for,
)
from landwatch.web.page.status import status_page
from landwatch.web.page.work import PAGE_PERIOD, work_page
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
        self._registry.register(FileEventCollector(source.report))
        self._registry.register(HistoryCollector(source.report))
        self._registry.register(ForgeCollector(source.report))
        self._registry.register(TaskCollector(source.report))
        ProcessCollector(registry=self._registry)
        # These tell nothing about a repository.
        self._public = Routes(
            ("GET", "/-/healthy", lambda _request: Response("landwatch is healthy.\n")),
            ("GET", "/-/ready", self._ready),
            ("GET", "/runbooks", lambda _request: redirect("runbooks/")),
            ("GET", "/runbooks/", lambda request: runbook_index(_query(request))),
            ("GET", "/runbooks/<path:alert>", self._runbook),
        )
        self._private = Routes(
            ("GET", "/", self._status),
            ("GET", "/work", self._work_page),
            ("GET", "/api/v1/work", self._work_json),
            ("GET", "/metrics", partial(metrics_response, self._registry)),
            ("GET", "/api/v1/report", self._report),
        )

    def respond(self, request: Request) -> Response:
        if self._hosts is not None and not has_known_host(request, self._hosts):
            advice = "Use localhost, or name it with --web.allowed-host."
            return Response(f"This host name is refused. {advice}\n", 403)
        if request.method not in ("GET", "HEAD"):
            return Response("Only GET and HEAD are allowed.\n", 405, {"Allow": "GET, HEAD"})
        try:
            return (
                self._public.respond(request)
                or self._refusal(request)
                or self._private.respond(request)
                or _not_found()
            )
        except HTTPException as error:
            return Response(f"{error.description}\n", error.code)

    def _refusal(self, request: Request) -> Response | None:
        """The answer to a request that lacks the token, if one is set."""
        token = self._token
        if not token or has_bearer(request, token) or has_password(request, token):
            return None
        challenges = ['Bearer realm="landwatch"']
        # An open page that refreshes itself asks its reader to sign in, with no dialog unbidden.
        if request.headers.get("X-Requested-With") != "fetch":
            challenges.append('Basic realm="landwatch", charset="UTF-8"')
        advice = "Send the token as a bearer token, or as the password of any user name.\n"
        return Response(advice, 401, {"WWW-Authenticate": challenges})

    def _ready(self, _request: Request) -> Response:
        if self._source.ready:
            return Response("landwatch is ready.\n")
        return Response("The first scan has not finished.\n", 503)

    def _runbook(self, request: Request, alert: str) -> Response:
        if not (file := find_runbook(alert)):
            return _not_found()
        values = Values()
        if "repo" in request.args:
            # Filled in, it names paths and branches.
            if refusal := self._refusal(request):
                return refusal
            report, options = self._source.report(), self._source.command_options()
            repo, subject = request.args["repo"], request.args.get("subject", "")
            values = values_for(file.stem, report, options, repo, subject)
        return runbook_page(file, _query(request), values)

    def _report(self, _request: Request) -> Response:
        # The same as `scan --json` would print, given the same flags.
        report = self._source.command_options(same_shell=True).add_to_findings(
            self._source.report()
        )
        report = self._source.check_removals(report, candidates(report))
        return Response(encode_report(report, self._clock()), mimetype="application/json")

    def _work_json(self, request: Request) -> Response:
        options = self._source.command_options(same_shell=True)
        work = self._work(request, options.add_to_findings(self._source.report()), USUAL_PERIOD)
        return Response(as_json(work), mimetype="application/json")

    def _work_page(self, request: Request) -> Response:
        work = self._work(request, self._source.report(), PAGE_PERIOD)
        options, repo = self._source.command_options(), request.args.get("repo", "")
        return work_page(work, _query(request), options, repo)

    def _work(self, request: Request, report: Report, usual_period: str) -> WorkReport:
        try:
            period = parse_period(request.args.get("since") or usual_period)
        except ValueError as error:
            raise BadRequest(f"since: {error}") from error
        if name := request.args.get("repo"):
            report = replace(report, repos=tuple(r for r in report.repos if r.name == name))
            if not report.repos:
                raise NotFound("No repository of that name is being watched.")
        now = self._clock()
        histories = self._source.histories(report, now - period, now)
        return work_report(report, histories, self._source.silences(), now - period, now)

    def _status(self, request: Request) -> Response:
        return status_page(self._source, _query(request), self._clock())


def _query(request: Request) -> Query:
    return Query.from_arguments(request.args)


def _not_found() -> Response:
    return Response("Not found. The status page is at /, and the metrics at /metrics.\n", 404)
