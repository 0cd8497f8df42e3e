"""What the exporter's and the relay's WSGI applications have in common."""

import gzip
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import CollectorRegistry
from prometheus_client.exposition import choose_encoder
from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

_WORTH_COMPRESSING = 1024


class Application(ABC):
    """Answers each request with `respond`, compressed if the client likes, and never cached."""

    @abstractmethod
    def respond(self, request: Request) -> Response: ...

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        response = self.respond(request)
        response.cache_control.no_store = True
        response.headers["X-Content-Type-Options"] = "nosniff"
        if len(response.data) > _WORTH_COMPRESSING and request.accept_encodings["gzip"]:
            response.data = gzip.compress(response.data, compresslevel=1)
            response.content_encoding = "gzip"
        return response(environ, start_response)


class Routes:
    """A table from a method and a path to the function that answers there."""

    def __init__(self, *routes: tuple[str, str, Callable[..., Response]]) -> None:
        rules = (Rule(path, methods=[method], endpoint=view) for method, path, view in routes)
        self._adapter = Map(rules, merge_slashes=False).bind("")

    def respond(self, request: Request) -> Response | None:
        """Returns None if no route matches. A route for GET also answers HEAD."""
        try:
            view, arguments = self._adapter.match(request.path, request.method)
        except HTTPException:
            return None
        response: Response = view(request, **arguments)
        return response


def metrics_response(registry: CollectorRegistry, request: Request) -> Response:
    """The registry's metrics, in the format that the client asked for."""
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(registry), content_type=content_type)
