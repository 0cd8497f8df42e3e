"""Delivers to one destination, and decides what Alertmanager is told.

Nothing is queued here: 200 means delivered, so a crash loses no message. Alertmanager retries a
5xx within seconds, and a 4xx at the group's next interval.
"""

import logging
import threading
import time
from http import HTTPStatus

from prometheus_client import CollectorRegistry, Counter, Gauge

from landwatch.relay.destinations import DeliveryError, Destination
from landwatch.relay.message import Notification
from landwatch.relay.rate_limit import RateLimiter

# Both are short: a message sent after Alertmanager has given up waiting would be sent again.
_BUSY_PATIENCE = 1.0
_RATE_PATIENCE = 0.3

log = logging.getLogger(__name__)


class RelayMetrics:
    """What the relay serves at /metrics."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.delivered = self._counter("notifications_delivered", "Messages that were accepted.")
        self.failed = self._counter("notifications_failed", "Attempts to deliver that failed.")
        self.deferred = self._counter(
            "notifications_deferred", "Messages handed back to Alertmanager, to keep to a rate."
        )
        self.rejected = self._counter("requests_rejected", "Calls that were refused.", "reason")
        self.last_success = Gauge(
            "landwatch_relay_last_delivery_success",
            "Whether the latest attempt to deliver worked; 1 before the first.",
            ["destination"],
            registry=self.registry,
        )

    def _counter(self, name: str, meaning: str, label: str = "destination") -> Counter:
        return Counter(f"landwatch_relay_{name}_total", meaning, [label], registry=self.registry)


class Sender:
    """Sends to one destination, one message at a time and within its rate limit."""

    def __init__(self, name: str, destination: Destination, metrics: RelayMetrics) -> None:
        self._name = name
        self._destination = destination
        self._limiter = RateLimiter(destination.rates)
        # One at a time: messages cannot bunch up on their way, and a hang holds one thread.
        self._busy = threading.Lock()
        self._delivered = metrics.delivered.labels(name)
        self._failed = metrics.failed.labels(name)
        self._deferred = metrics.deferred.labels(name)
        self._last_success = metrics.last_success.labels(name)
        self._last_success.set(1)

    def send(self, notification: Notification) -> tuple[HTTPStatus, str]:
        if self._busy.acquire(timeout=_BUSY_PATIENCE):
            try:
                if (wait := self._limiter.reserve(_RATE_PATIENCE)) is not None:
                    time.sleep(wait)
                    return self._attempt(notification)
            finally:
                self._busy.release()
        self._deferred.inc()
        return HTTPStatus.SERVICE_UNAVAILABLE, f"{self._name}: at its limit; try again shortly"

    def _attempt(self, notification: Notification) -> tuple[HTTPStatus, str]:
        try:
            self._destination.deliver(notification)
        except DeliveryError as error:
            self._failed.inc()
            self._last_success.set(0)
            log.error("cannot deliver to %s: %s", self._name, error)
            if error.retry_in is None:
                return HTTPStatus.FAILED_DEPENDENCY, f"{self._name}: {error}"
            self._limiter.pause(error.retry_in)
            return HTTPStatus.BAD_GATEWAY, f"{self._name}: {error}"
        self._delivered.inc()
        self._last_success.set(1)
        return HTTPStatus.OK, f"{self._name}: delivered"
