"""Alerts for the terminal, when there is nobody else to tell."""

import time
from urllib.parse import urlencode

import msgspec
from msgspec import Struct

from landwatch.model.text import printable
from landwatch.system.http.client import UnreachableError, request

_MOST_SHOWN = 10
_FILTER = urlencode({"filter": ['service="landwatch"', 'alertname!="Watchdog"']}, doseq=True)


class _Status(Struct):
    state: str


class _Alert(Struct):
    fingerprint: str
    labels: dict[str, str]
    annotations: dict[str, str]
    status: _Status


class TerminalAlerts:
    def __init__(self, alertmanager_url: str) -> None:
        self._url = f"{alertmanager_url}/api/v2/alerts?{_FILTER}"
        self._shown: dict[str, _Alert] = {}

    def news(self) -> list[str]:
        """Lines for what has fired or resolved since the last call. No answer is no news."""
        try:
            alerts = msgspec.json.decode(request(self._url).body, type=list[_Alert])
        except (UnreachableError, ValueError):
            return []
        before = self._shown
        # One that is silenced is not announced, and has not resolved either.
        self._shown = {
            alert.fingerprint: alert
            for alert in alerts
            if alert.status.state == "active" or alert.fingerprint in before
        }
        fired = [alert for key, alert in self._shown.items() if key not in before]
        resolved = [alert for key, alert in before.items() if key not in self._shown]
        return _lines("FIRING", fired) + _lines("RESOLVED", resolved)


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
    return [printable(line) for line in lines]


def _urgency(alert: _Alert) -> tuple[bool, str]:
    return alert.labels.get("severity") != "critical", alert.annotations.get("age_seconds", "")
