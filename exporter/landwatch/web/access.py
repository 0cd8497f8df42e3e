"""Who may be answered: tokens, and the names under which a server may be reached."""

import base64
import hmac
import re
from collections.abc import Collection
from wsgiref.types import WSGIEnvironment

from landwatch.web.address import is_loopback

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
    match = _HOST_HEADER.fullmatch(environ.get("HTTP_HOST", "localhost").lower())
    host = (match[1] or match[2]) if match else ""
    return is_loopback(host) or host in allowed
