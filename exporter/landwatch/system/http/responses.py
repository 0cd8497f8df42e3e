"""Whole replies, each of which is a WSGI application."""

import gzip
from http import HTTPStatus
from wsgiref.types import StartResponse, WSGIEnvironment

from msgspec import Struct
from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder, gzip_accepted

_WORTH_COMPRESSING = 1024


class Response(Struct, frozen=True):
    status: int
    body: bytes | str
    content_type: str = "text/plain; charset=utf-8"
    headers: tuple[tuple[str, str], ...] = ()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        body = self.body.encode() if isinstance(self.body, str) else self.body
        headers = [
            ("Content-Type", self.content_type),
            ("Cache-Control", "no-store"),
            ("X-Content-Type-Options", "nosniff"),
            *self.headers,
        ]
        if len(body) > _WORTH_COMPRESSING and gzip_accepted(
            environ.get("HTTP_ACCEPT_ENCODING", "")
        ):
            body = gzip.compress(body, compresslevel=1)
            headers.append(("Content-Encoding", "gzip"))
        headers.append(("Content-Length", str(len(body))))
        start_response(f"{self.status} {HTTPStatus(self.status).phrase}", headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [body]


def metrics_response(registry: CollectorRegistry, environ: WSGIEnvironment) -> Response:
    """The registry's metrics, in the format that the client asked for."""
    encode, content_type = choose_encoder(environ.get("HTTP_ACCEPT", ""))
    return Response(200, encode(registry), content_type)
