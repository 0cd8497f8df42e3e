"""The relay's routes."""

import logging
from collections.abc import Mapping
from functools import partial

import msgspec
from werkzeug import Request, Response

from landwatch.config.secrets import read_secret
from landwatch.model.errors import UsageError
from landwatch.relay.destinations import Destination, load_destinations
from landwatch.relay.message import Notification
from landwatch.relay.sender import RelayMetrics, Sender
from landwatch.relay.settings import (
    DESTINATIONS,
    TOKEN_VARIABLE,
    checked_token,
    delivery_path,
)
from landwatch.system.http.access import has_bearer
from landwatch.system.http.address import Address
from landwatch.system.http.application import Application, Routes, metrics_response
from landwatch.system.http.server import Server

MAX_BODY_BYTES = 32 << 20

_REFUSALS = {
    "unauthorized": (
        f"Send {TOKEN_VARIABLE} as a bearer token.\n",
        401,
        {"WWW-Authenticate": 'Bearer realm="landwatch"'},
    ),
    "unknown_destination": ("The relay has no such destination configured.\n", 404, {}),
    "bad_request": ("The body is not Alertmanager's webhook JSON.\n", 400, {}),
}

log = logging.getLogger(__name__)


class RelayApp(Application):
    """Takes Alertmanager's webhooks, and delivers each to the destination in its path."""

    def __init__(self, destinations: Mapping[str, Destination], token: str) -> None:
        self._token = token
        self._metrics = RelayMetrics()
        self._senders = {
            delivery_path(name): Sender(name, destination, self._metrics)
            for name, destination in destinations.items()
        }
        for reason in _REFUSALS:
            self._metrics.rejected.labels(reason)
        self._routes = Routes(
            ("GET", "/metrics", partial(metrics_response, self._metrics.registry)),
            ("GET", "/-/healthy", self._ready),
            ("GET", "/-/ready", self._ready),
            ("POST", "/alerts", self._relay),
            ("POST", "/alerts/", self._relay),
            ("POST", "/alerts/<path:_destination>", self._relay),
        )

    def respond(self, request: Request) -> Response:
        return self._routes.respond(request) or Response(
            "Not found. POST to /alerts/DESTINATION, or GET /metrics.\n", 404
        )

    def _ready(self, _request: Request) -> Response:
        return Response("The relay is ready.\n")

    def _relay(self, request: Request, _destination: str = "") -> Response:
        if not has_bearer(request, self._token):
            return self._refuse("unauthorized")
        if not (sender := self._senders.get(request.path)):
            return self._refuse("unknown_destination")
        try:
            notification = msgspec.json.decode(request.get_data(), type=Notification)
        except (ValueError, RecursionError):
            return self._refuse("bad_request")
        status, outcome = sender.send(notification)
        return Response(f"{outcome}\n", status.value)

    def _refuse(self, reason: str) -> Response:
        self._metrics.rejected.labels(reason).inc()
        log.warning("refused a call: %s", reason.replace("_", " "))
        return Response(*_REFUSALS[reason])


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
