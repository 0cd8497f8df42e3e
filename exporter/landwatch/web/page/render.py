"""Turns a report or a runbook into a page that needs nothing from elsewhere."""

import base64
import hashlib
import socket
from collections.abc import Callable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from werkzeug import Response

from landwatch import __version__
from landwatch.model.catalog import CHECKS
from landwatch.model.report import RepoReport, Report, ScanRecord
from landwatch.model.text import counted, format_size, printable
from landwatch.model.times import format_duration, format_time
from landwatch.system.shipped import shipped
from landwatch.web.page.health import find_problems, judge, scan_state
from landwatch.web.page.strip import SCANS_SHOWN, draw_strip
from landwatch.web.page.view import Lister, late_by_check, listings

_FOLDER = Path(__file__).parent
_STYLE = "".join((_FOLDER / name).read_text("utf-8") for name in ("base.css", "status.css"))
_SCRIPT = (_FOLDER / "status.js").read_text("utf-8")
_LONGEST_SEARCH = 200


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


_HEADERS = (
    (
        "Content-Security-Policy",
        f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "no-referrer"),
)

_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDER),
    autoescape=True,
    # Escaping stops markup. This stops the characters that hide or reorder text.
    finalize=lambda value: printable(value) if type(value) is str else value,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters.update(
    duration=format_duration, size=format_size, time=format_time, counted=counted
)
_TEMPLATES.globals.update(
    checks=CHECKS, version=__version__, style=Markup(_STYLE), script=Markup(_SCRIPT)
)


def status_page(
    report: Report,
    history: Callable[[RepoReport, int], list[ScanRecord]],
    now: float,
    *,
    search: str = "",
    show_all: bool = False,
) -> Response:
    lister = Lister(report, search.strip()[:_LONGEST_SEARCH], show_all)
    problems = find_problems(report, now)
    return _page(
        "status.html",
        now=now,
        host=socket.gethostname(),
        report=report,
        search=lister.search,
        problems=problems,
        verdict=judge(report, problems, now),
        late_by_check=late_by_check(report, now),
        states={repo.name: scan_state(repo, report.interval, now) for repo in report.repos},
        strips={r.name: draw_strip(history(r, SCANS_SHOWN), now) for r in report.repos},
        **listings(lister, now),
    )


def runbook_page(alert: str) -> Response | None:
    from markdown_it import MarkdownIt

    file = _runbooks().get(alert.removesuffix(".md").lower())
    if file is None:
        return None
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return _page(
        "runbook.html", alert=file.stem, text=Markup(markdown.render(file.read_text("utf-8")))
    )


@cache
def _runbooks() -> dict[str, Path]:
    return {file.stem.lower(): file for file in shipped("docs/runbooks").glob("*.md")}


def _page(template: str, **values: object) -> Response:
    html = _TEMPLATES.get_template(template).render(values)
    return Response(html, headers=_HEADERS, mimetype="text/html")
