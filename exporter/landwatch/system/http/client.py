"""One HTTP request. A URL may be a credential, so no error quotes any part of it."""

import base64
import re
import ssl
import urllib.request
from collections.abc import Mapping
from functools import cache
from http.client import HTTPException
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct

from landwatch import __version__
from landwatch.model.errors import LandwatchError, UsageError

TIMEOUT = 10.0
MAX_ANSWER_BYTES = 128 << 20
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")


class UnreachableError(LandwatchError):
    """No HTTP answer came."""


class Answer(Struct, frozen=True):
    """An HTTP response of any status."""

    status: int
    body: bytes


def checked_url(url: str, origin: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", url):
        raise UsageError(
            f"{origin} is not a URL; it must start with https:// or http://, "
            "and have no spaces or quotes around it"
        )
    return url


def request(
    url: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = MAX_ANSWER_BYTES,
    timeout: float | None = None,
) -> Answer:
    """GET, or POST a body. A redirect is returned, since following one would drop the body."""
    timeout = timeout or TIMEOUT
    parts = urlsplit(url)
    credentials, _, host = parts.netloc.rpartition("@")
    sent = {"User-Agent": f"landwatch/{__version__}", **(headers or {})}
    if credentials:
        sent["Authorization"] = f"Basic {base64.b64encode(unquote(credentials).encode()).decode()}"
    try:
        call = urllib.request.Request(parts._replace(netloc=host).geturl(), body, sent)
        with _opener(parts).open(call, timeout=timeout) as response:
            return Answer(response.status, response.read(max_bytes))
    except (OSError, HTTPException, ValueError) as error:
        raise UnreachableError(_cause(getattr(error, "reason", error), timeout)) from None


def _opener(url: SplitResult) -> urllib.request.OpenerDirector:
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    opener.add_handler(urllib.request.UnknownHandler())
    if url.scheme == "https":
        opener.add_handler(urllib.request.HTTPSHandler(context=_trusted_roots()))
    if not _LOOPBACK.fullmatch(url.hostname or ""):
        opener.add_handler(urllib.request.ProxyHandler())
    return opener


@cache
def _trusted_roots() -> ssl.SSLContext:
    return ssl.create_default_context()


def _cause(error: object, timeout: float) -> str:
    if isinstance(error, TimeoutError):
        return f"no answer within {timeout:.0f}s"
    if isinstance(error, ssl.SSLCertVerificationError):
        return "its TLS certificate is not trusted"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return "the connection ended without an HTTP answer"
