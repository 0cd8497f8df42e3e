"""Fills a template to make a page that needs nothing from elsewhere."""

import base64
import hashlib
import re
from datetime import UTC, datetime
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from werkzeug import Response

from landwatch import __version__
from landwatch.model.catalog import CHECKS
from landwatch.model.text import counted, printable
from landwatch.model.times import format_duration, format_time
from landwatch.web.page.query import Query

_FOLDER = Path(__file__).parent
_STYLE = "".join(
    (_FOLDER / name).read_text("utf-8")
    for name in ("base.css", "rows.css", "status.css", "work.css")
)
_SCRIPT = (_FOLDER / "page.js").read_text("utf-8")
_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _key(value: object) -> str:
    """A short name by which the page's script knows an element again after a refresh."""
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _time_element(timestamp: float) -> Markup:
    """The page's script rewrites it in the reader's time zone."""
    timestamp = min(max(timestamp, 0), _LAST_DATE)
    text = f"{datetime.fromtimestamp(timestamp, UTC):%d %b %H:%M} UTC"
    return Markup('<time datetime="{}">{}</time>').format(format_time(timestamp), text)


def _breakable(alert: str) -> Markup:
    """Lets a long alert name break between its words, and nowhere else."""
    return Markup("<wbr>").join(re.findall(r"[A-Z][^A-Z]*", alert))


_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src {_digest(_STYLE)}; script-src {_digest(_SCRIPT)}; "
        "img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
}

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
    duration=format_duration, time=_time_element, counted=counted, key=_key, breakable=_breakable
)
_TEMPLATES.globals.update(
    checks=CHECKS, version=__version__, style=Markup(_STYLE), script=Markup(_SCRIPT)
)


def render_page(template: str, query: Query, root: str = "./", **values: object) -> Response:
    """`root` leads from this page to the status page. Relative links work behind a proxy."""
    html = _TEMPLATES.get_template(template).render(values, query=query, root=root)
    return Response(html, headers=_HEADERS, mimetype="text/html")


def command_html(command: str) -> str:
    """A command with its Copy button."""
    return _TEMPLATES.get_template("command.html").render(command=command)
