"""Alertmanager's notification, and the short plain text that is made of it."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from landwatch.model.text import printable

MAX_LISTED = 10
_MAX_LINE_BYTES = 400
"""Five such lines, the shortest message there is, fit the smallest limit: WeCom's 2,048."""
# `<` opens a mention in Feishu, WeCom and Slack; a bare @name is one in Mattermost and others.
_BARE_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")


class Alert(Struct, frozen=True, rename="camel"):
    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] = {}
    starts_at: datetime = datetime.fromtimestamp(0, UTC)


class Notification(Struct, frozen=True, rename="camel"):
    alerts: Annotated[list[Alert], Meta(min_length=1)]
    truncated_alerts: Annotated[int, Meta(ge=0)] = 0

    @property
    def firing(self) -> int:
        return sum(alert.status == "firing" for alert in self.alerts)

    @property
    def total(self) -> int:
        return len(self.alerts) + self.truncated_alerts

    def newest(self) -> list[Alert]:
        """Those worth listing: firing before resolved, and the latest to fire first."""
        return sorted(self.alerts, key=_precedence)[:MAX_LISTED]

    def shared(self, label: str) -> str:
        """The label's value if every alert has the same one."""
        values = {alert.labels.get(label, "") for alert in self.alerts}
        return values.pop() if len(values) == 1 else ""


def compose(notification: Notification, max_bytes: int) -> str:
    """Return a message that fits, always with the total and the newest alert."""
    alerts = notification.newest()
    while True:
        text = "\n".join(_lines(notification, alerts))
        if len(text.encode()) <= max_bytes or len(alerts) == 1:
            return text
        alerts.pop()


def _precedence(alert: Alert) -> tuple[bool, float, str]:
    started = alert.starts_at if alert.starts_at.tzinfo else alert.starts_at.replace(tzinfo=UTC)
    # A storm starts in one evaluation, so the finding's age, padded to sort as text, breaks ties.
    return alert.status != "firing", -started.timestamp(), alert.annotations.get("age_seconds", "")


def _lines(notification: Notification, listed: list[Alert]) -> list[str]:
    newest = listed[0]
    lines = [_cut(_inert(_title(notification)))]
    if notification.shared("alertname") and (summary := newest.annotations.get("summary")):
        lines.append(_cut(_inert(summary)))
    lines += [_cut(_inert(_item(alert))) for alert in listed]
    if left_out := notification.total - len(listed):
        lines.append(f"... and {left_out:,} more")
    for caption, name in (("Next", "command"), ("Runbook", "runbook_url")):
        if newest.status == "firing" and (value := newest.annotations.get(name)):
            line = f"{caption}: {value}"
            # Altered or cut, a command could do something else when it is pasted.
            if line == _cut(_inert(line)):
                lines.append(line)
    return lines


def _title(notification: Notification) -> str:
    firing, resolved = notification.firing, len(notification.alerts) - notification.firing
    counts = [f"{firing:,} FIRING"] * bool(firing) + [f"{resolved:,} RESOLVED"] * bool(resolved)
    if notification.truncated_alerts:
        counts.append(f"{notification.total:,} in all")
    # A bot that is secured by a keyword can rely on the first word.
    title = f"landwatch [{', '.join(counts)}] {notification.shared('alertname')}".rstrip()
    if severity := notification.shared("severity"):
        title += f" ({severity})"
    if repo := notification.shared("repo"):
        title += f" in {repo}"
    return title


def _item(alert: Alert) -> str:
    names = (alert.labels.get(name) for name in ("alertname", "repo", "subject", "instance"))
    said = alert.annotations.get("description") or " ".join(filter(None, names))
    return f"- {'resolved: ' if alert.status == 'resolved' else ''}{said.strip()}"


def _inert(line: str) -> str:
    line = printable(line[: 2 * _MAX_LINE_BYTES]).replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
    return _BARE_MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", line)


def _cut(line: str) -> str:
    encoded = line.encode()
    if len(encoded) <= _MAX_LINE_BYTES:
        return line
    return encoded[: _MAX_LINE_BYTES - 3].decode(errors="ignore") + "..."
