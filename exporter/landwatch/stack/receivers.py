"""Who gets alerts, from the `LANDWATCH_*` secrets."""

import re

from msgspec import Struct

from landwatch.config.secrets import read_secret
from landwatch.model.errors import UsageError
from landwatch.relay.destinations import load_destinations
from landwatch.system.http.client import checked_url

SLACK_VARIABLE = "LANDWATCH_SLACK_WEBHOOK_URL"
PAGERDUTY_VARIABLE = "LANDWATCH_PAGERDUTY_ROUTING_KEY"
PAGERDUTY_URL_VARIABLE = "LANDWATCH_PAGERDUTY_URL"
HEARTBEAT_VARIABLE = "LANDWATCH_HEARTBEAT_URL"


class Receivers(Struct, frozen=True, kw_only=True):
    """The secret or address of each place that alerts go to."""

    slack_url: str | None = None
    pagerduty_key: str | None = None
    pagerduty_url: str | None = None
    heartbeat_url: str | None = None
    relayed: tuple[str, ...] = ()
    """The destinations that `landwatch relay` delivers to."""

    @property
    def channels(self) -> list[str]:
        """Everything that reaches a person."""
        direct = {"PagerDuty": self.pagerduty_key, "Slack": self.slack_url}
        return [name for name, secret in direct.items() if secret] + list(self.relayed)

    def describe(self) -> list[str]:
        """Say where alerts go, and what is missing."""
        if self.channels:
            lines = [f"Alerts go to {', '.join(self.channels)}."]
            if not self.pagerduty_key:
                lines.append(f"Nobody will be paged by PagerDuty: set {PAGERDUTY_VARIABLE}.")
        else:
            lines = [
                "No receiver is configured, so nobody will be paged: "
                f"set {PAGERDUTY_VARIABLE} or {SLACK_VARIABLE}."
            ]
        if not self.heartbeat_url:
            lines.append(f"Nothing outside notices if this host dies: set {HEARTBEAT_VARIABLE}.")
        return lines


def load_receivers() -> Receivers:
    """Raises UsageError for a secret that cannot work. Alertmanager would accept it silently."""
    key = read_secret(PAGERDUTY_VARIABLE)
    if key and not re.fullmatch(r"[\w-]+", key, re.ASCII):
        raise UsageError(
            f"{PAGERDUTY_VARIABLE} is not a routing key; copy the Integration Key of an "
            "Events API v2 integration, with no spaces or quotes around it"
        )
    return Receivers(
        slack_url=_url(SLACK_VARIABLE),
        pagerduty_key=key,
        pagerduty_url=_url(PAGERDUTY_URL_VARIABLE),
        heartbeat_url=_url(HEARTBEAT_VARIABLE),
        relayed=tuple(load_destinations()),
    )


def _url(variable: str) -> str | None:
    url = read_secret(variable)
    return url and checked_url(url, variable)
