"""Who may be answered: tokens, and the names under which a server may be reached."""

import base64
import hmac
import re
from collections.abc import Collection
from wsgiref.types import WSGIEnvironment

from landwatch.model.errors import UsageError
from landwatch.system.http.address import is_loopback

TOKEN_VARIABLE = "LANDWATCH_WEB_BEARER_TOKEN"

_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]*)?", re.ASCII)


def has_bearer(environ: WSGIEnvironment, token: str) -> bool:
    return hmac.compare_digest(_credentials(environ, "bearer"), token.encode())


def has_password(environ: WSGIEnvironment, token: str) -> bool:
    """Whether the token came as the password of any user name, which is how a browser sends it."""
    try:
        password = base64.b64decode(_credentials(environ, "basic")).partition(b":")[2]
    except ValueError:
        return False
    return hmac.compare_digest(password, token.encode())


def _credentials(environ: WSGIEnvironment, scheme: str) -> bytes:
    given, _, credentials = str(environ.get("HTTP_AUTHORIZATION", "")).partition(" ")
    return credentials.strip(" ").encode("latin-1") if given.lower() == scheme else b""


def has_known_host(environ: WSGIEnvironment, allowed: Collection[str] = ()) -> bool:
    """A web page can point its own domain at loopback, but its requests then carry that domain."""
    host = _host_name(environ.get("HTTP_HOST", "localhost"))
    return is_loopback(host) or host in allowed


def parse_hosts(written: Collection[str]) -> frozenset[str]:
    names = {text: _host_name(text) for entry in written for text in entry.split(",") if text}
    for text, name in names.items():
        if not name:
            raise UsageError(
                f"--web.allowed-host: {text[:80]!r} is not a host name; write the name alone, "
                "such as landwatch.example.org"
            )
    return frozenset(names.values())


def _host_name(authority: str) -> str:
    match = _HOST_HEADER.fullmatch(authority.strip().lower())
    return (match[1] or match[2]) if match else ""
