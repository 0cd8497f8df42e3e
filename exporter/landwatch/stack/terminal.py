"""Prints alerts in the terminal of `landwatch up`, when no receiver is set."""

import time
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from landwatch.model.text import printable
from landwatch.system.http.client import UnreachableError, request

_MOST_SHOWN = 10
_DIGEST = "LandwatchDigest"
_FILTER = urlencode({"filter": 'service="landwatch"'})
# These can change while the same work stays late.
_CHANGING_LABELS = frozenset({"agent", "waiting_on", "pushed_to"})


class _Status(Struct):
    state: str


class _Alert(Struct):
    labels: dict[str, str]
    annotations: dict[str, str]
    status: _Status

    @property
    def identity(self) -> frozenset[tuple[str, str]]:
        return frozenset(pair for pair in self.labels.items() if pair[0] not in _CHANGING_LABELS)

    @property
    def is_digest(self) -> bool:
        return self.labels.get("alertname") == _DIGEST

    @property
    def is_for_people(self) -> bool:
        """The Watchdog, for one, is not."""
        return self.is_digest or self.labels.get("severity") != "none"


class TerminalAlerts:
    """Polls Alertmanager, and remembers which alerts have been printed."""

    def __init__(self, alertmanager_url: str) -> None:
        self._url = f"{alertmanager_url}/api/v2/alerts?{_FILTER}"
        self._shown: dict[frozenset[tuple[str, str]], _Alert] = {}

    def news(self) -> list[str]:
        """Lines for what has fired or resolved since the last call. No answer is no news."""
        try:
            alerts = msgspec.json.decode(request(self._url).body, type=list[_Alert])
        except (UnreachableError, ValueError):
            return []
        before = self._shown
        # One that is silenced is not announced, and has not resolved either.
        self._shown = {
            alert.identity: alert
            for alert in alerts
            if alert.is_for_people and (alert.status.state == "active" or alert.identity in before)
        }
        fired = [alert for key, alert in self._shown.items() if key not in before]
        resolved = [alert for key, alert in before.items() if key not in self._shown]
        lines = [
            *_lines("FIRING", [alert for alert in fired if not alert.is_digest]),
            *_lines("RESOLVED", [alert for alert in resolved if not alert.is_digest]),
            *(line for alert in fired if alert.is_digest for line in _digest_lines(alert)),
        ]
        return [printable(line) for line in lines]


def _digest_lines(alert: _Alert) -> list[str]:
    body = alert.annotations.get("description", "").split("\n")
    title = f"{time.strftime('%H:%M:%S')} {alert.annotations.get('summary')}"
    return [title, *(f"    {line}" for line in body)]


def _lines(event: str, alerts: list[_Alert]) -> list[str]:
    alerts.sort(key=_urgency)
    lines = []
    for alert in alerts[:_MOST_SHOWN]:
        name, notes = alert.labels.get("alertname"), alert.annotations
        lines.append(f"{time.strftime('%H:%M:%S')} {event} {name}: {notes.get('summary')}")
        lines.append(f"    {notes.get('description')}")
        if event == "FIRING":
            lines.append(f"    Next: {notes.get('command')}")
    if len(alerts) > _MOST_SHOWN:
        lines.append(f"{event}: {len(alerts) - _MOST_SHOWN:,} more, {len(alerts):,} in all.")
    return lines


def _urgency(alert: _Alert) -> tuple[bool, str]:
    return alert.labels.get("severity") != "critical", alert.annotations.get("age_seconds", "")
