"""Who may be answered: tokens, and the names under which a server may be reached."""

import hmac
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from landwatch.model.errors import UsageError
from landwatch.system.http.address import is_loopback

if TYPE_CHECKING:  # Commands that serve nothing import this module too.
    from werkzeug import Request

TOKEN_VARIABLE = "LANDWATCH_WEB_BEARER_TOKEN"

_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::[0-9]*)?", re.ASCII)


def has_bearer(request: "Request", token: str) -> bool:
    # Not `request.authorization`, which takes a token with "=" in it for a list of parameters.
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    sent = given.strip(" ").encode("latin-1")
    return scheme.lower() == "bearer" and hmac.compare_digest(sent, token.encode())


def has_password(request: "Request", token: str) -> bool:
    """Whether the token came as the password of any user name, which is how a browser sends it."""
    try:
        given = request.authorization
    except ValueError:
        return False
    if given is None or given.type != "basic":
        return False
    return hmac.compare_digest((given.password or "").encode(), token.encode())


def has_known_host(request: "Request", allowed: Collection[str] = ()) -> bool:
    """A web page can point its own domain at loopback, but its requests then carry that domain."""
    host = _host_name(request.headers.get("Host", "localhost"))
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
