"""The relay's routes."""

import logging
from collections.abc import Mapping
from wsgiref.types import StartResponse, WSGIEnvironment

import msgspec

from landwatch.config.secrets import read_secret
from landwatch.model.errors import UsageError
from landwatch.relay.courier import Courier, RelayMetrics
from landwatch.relay.destinations import Destination, load_destinations
from landwatch.relay.message import Notification
from landwatch.relay.settings import (
    DESTINATIONS,
    TOKEN_VARIABLE,
    checked_token,
    delivery_path,
)
from landwatch.system.http.access import has_bearer
from landwatch.system.http.address import Address
from landwatch.system.http.responses import Response, metrics_response
from landwatch.system.http.server import Server

MAX_BODY_BYTES = 32 << 20

_REFUSALS = {
    "unauthorized": Response(
        401,
        f"Send {TOKEN_VARIABLE} as a bearer token.\n",
        headers=(("WWW-Authenticate", 'Bearer realm="landwatch"'),),
    ),
    "unknown_destination": Response(404, "The relay has no such destination configured.\n"),
    "bad_request": Response(400, "The body is not Alertmanager's webhook JSON.\n"),
}

log = logging.getLogger(__name__)


class RelayApp:
    def __init__(self, destinations: Mapping[str, Destination], token: str) -> None:
        self._token = token
        self._metrics = RelayMetrics()
        self._couriers = {
            delivery_path(name): Courier(name, destination, self._metrics)
            for name, destination in destinations.items()
        }
        for reason in _REFUSALS:
            self._metrics.rejected.labels(reason)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> list[bytes]:
        return self._answer(environ)(environ, start_response)

    def _answer(self, environ: WSGIEnvironment) -> Response:
        match environ["REQUEST_METHOD"], environ["PATH_INFO"]:
            case "GET" | "HEAD", "/metrics":
                return metrics_response(self._metrics.registry, environ)
            case "GET" | "HEAD", "/-/healthy" | "/-/ready":
                return Response(200, "The relay is ready.\n")
            case "POST", path if path.startswith("/alerts"):
                return self._relay(environ)
        return Response(404, "Not found. POST to /alerts/DESTINATION, or GET /metrics.\n")

    def _relay(self, environ: WSGIEnvironment) -> Response:
        if not has_bearer(environ, self._token):
            return self._refuse("unauthorized")
        if not (courier := self._couriers.get(environ["PATH_INFO"])):
            return self._refuse("unknown_destination")
        try:
            notification = msgspec.json.decode(environ["wsgi.input"].read(), type=Notification)
        except (ValueError, RecursionError):
            return self._refuse("bad_request")
        status, outcome = courier.carry(notification)
        return Response(status.value, f"{outcome}\n")

    def _refuse(self, reason: str) -> Response:
        self._metrics.rejected.labels(reason).inc()
        log.warning("refused a call: %s", reason.replace("_", " "))
        return _REFUSALS[reason]


def relay_server(address: Address) -> Server:
    """A relay with the environment's settings, bound and not yet running."""
    if not (destinations := load_destinations()):
        raise UsageError(
            f"the relay has nowhere to deliver; set one of {', '.join(DESTINATIONS.values())}"
        )
    app = RelayApp(destinations, checked_token(read_secret(TOKEN_VARIABLE)))
    server = Server(app, address, threads=32, max_body=MAX_BODY_BYTES)
    log.info("relaying from %s to %s", server.address.url, ", ".join(destinations))
    return server
