"""Evidence that a receiver took a message, from Alertmanager's and the relay's counters.

Alertmanager's `notifications_failed_total` stays still while it retries a 503, so this reads its
counters of single requests. They name the kind of receiver, not the message.
"""

from collections import Counter, deque

from msgspec import Struct

from landwatch.diagnose.live.services import Alertmanager, Relay


class Channel(Struct, frozen=True):
    """An Alertmanager integration such as `slack`, or a destination of the relay."""

    name: str
    relayed: bool


class Deliveries(Struct, frozen=True):
    """How many requests a channel accepted and refused."""

    accepted: float = 0
    refused: float = 0


class DeliveryCounters:
    """Counts each channel's deliveries since a marked moment."""

    def __init__(self, alertmanager: Alertmanager, relay: Relay | None) -> None:
        self._alertmanager = alertmanager
        self._relay = relay
        # Prometheus sends an alert just before it appears in ALERTS, so the newest marks may
        # already count its message. Counting starts from the oldest of three.
        self._marks: deque[dict[Channel, Deliveries]] = deque(maxlen=3)

    def restart(self) -> None:
        self._marks.clear()
        self.mark()

    def mark(self) -> None:
        """Note the counters while the message has not been sent yet."""
        self._marks.append(self._read())

    def since_mark(self, channel: Channel) -> Deliveries:
        before = self._marks[0].get(channel, Deliveries())
        now = self._read().get(channel, Deliveries())
        return Deliveries(now.accepted - before.accepted, now.refused - before.refused)

    def expected(self, integrations: Counter[str]) -> dict[Channel, int]:
        """How many messages each channel should take."""
        relayed = [channel for channel in self._marks[0] if channel.relayed]
        channels = {
            Channel(name, relayed=False): messages
            for name, messages in sorted(integrations.items())
            if name != "webhook" or messages > len(relayed)
        }
        return channels | dict.fromkeys(relayed if "webhook" in integrations else (), 1)

    def _read(self) -> dict[Channel, Deliveries]:
        samples = self._alertmanager.samples()
        requests = samples.by("alertmanager_notification_requests_total", "integration")
        failures = samples.by("alertmanager_notification_requests_failed_total", "integration")
        counts = {
            Channel(name, relayed=False): Deliveries(
                count - failures.get(name, 0), failures.get(name, 0)
            )
            for name, count in requests.items()
        }
        if self._relay:
            samples = self._relay.samples()
            delivered = samples.by("landwatch_relay_notifications_delivered_total", "destination")
            failures = samples.by("landwatch_relay_notifications_failed_total", "destination")
            rejected = samples.value("landwatch_relay_requests_rejected_total") or 0
            for name, count in delivered.items():
                counts[Channel(name, relayed=True)] = Deliveries(count, failures[name] + rejected)
        return counts
