"""Alertmanager's notification, and the short plain text that is made of it."""

import re
from datetime import UTC, datetime
from typing import Annotated, Literal
from urllib.parse import urlencode

from msgspec import Meta, Struct, field

from landwatch.model.text import printable

MAX_LISTED = 10
# The shortest message is one item and four other lines, which must fit WeCom's 2,048 bytes.
_MAX_ITEM_BYTES = 800
_MAX_HEADING_BYTES = 200
_MAX_LINE_BYTES = 400
_LINK_AT_END = re.compile(r" https?://[!-~]{1,300}$")
# `<` opens a mention in Feishu, WeCom and Slack; a bare @name is one in Mattermost and others.
_BARE_MENTION = re.compile(r"(?<![A-Za-z0-9])@(?=\w)")


class Alert(Struct, frozen=True, rename="camel"):
    """One alert, as Alertmanager's webhook gives it."""

    status: Literal["firing", "resolved"]
    labels: dict[str, str]
    annotations: dict[str, str] = {}
    starts_at: datetime = datetime.fromtimestamp(0, UTC)
    generator_url: str = field(default="", name="generatorURL")


class Notification(Struct, frozen=True, rename="camel"):
    """The body of Alertmanager's webhook: one group of alerts."""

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
    if notification.shared("alertname") == "LandwatchDigest":
        return _digest(alerts[0], max_bytes)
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
    lines = [_line(_title(notification), _MAX_HEADING_BYTES)]
    if notification.shared("alertname") and (summary := newest.annotations.get("summary")):
        lines.append(_line(summary, _MAX_HEADING_BYTES))
    lines += [_item(alert) for alert in listed]
    if left_out := notification.total - len(listed):
        lines.append(f"... and {left_out:,} more")
    if newest.status == "firing":
        notes = newest.annotations
        pointers = {"Next": notes.get("command"), "Runbook": notes.get("runbook_url")}
    else:
        pointers = {"History": _history_url(listed)}
    footer = (f"{caption}: {value}" for caption, value in pointers.items() if value)
    # Altered or cut, a command could do something else when it is pasted.
    return lines + [line for line in footer if line == _line(line, _MAX_LINE_BYTES)]


def _history_url(resolved: list[Alert]) -> str | None:
    """The exporter's page that says how work ended."""
    labels = resolved[0].labels
    server, found, _ = resolved[0].annotations.get("runbook_url", "").partition("/runbooks/")
    is_work = "subject" in labels or labels.get("alertname", "").startswith("LandwatchWork")
    query = {"since": "7d"}
    if len(resolved) == 1:
        query |= {"repo": labels.get("repo", ""), "q": labels.get("subject", "")}
    return f"{server}/work?{urlencode(query)}" if found and is_work else None


def _digest(alert: Alert, max_bytes: int) -> str:
    notes = alert.annotations
    title = f"landwatch digest, {alert.labels.get('day', '')}: {notes.get('summary', '')}"
    title, link = _line(title, _MAX_HEADING_BYTES), _line(alert.generator_url, _MAX_LINE_BYTES)
    body = "\n".join(_line(line, max_bytes) for line in notes.get("description", "").split("\n"))
    room = max_bytes - len(f"{title}\n\n{link}".encode())
    return "\n".join(filter(None, (title, _cut(body, room), link)))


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
    item = f"- {'resolved: ' if alert.status == 'resolved' else ''}{said.strip()}"
    # A description ends with the link to its pull request, which a cut must spare.
    found = _LINK_AT_END.search(item[-_MAX_LINE_BYTES:])
    link = found[0] if found else ""
    safe_link = _line(link, _MAX_LINE_BYTES)
    return _line(item.removesuffix(link), _MAX_ITEM_BYTES - len(safe_link.encode())) + safe_link


def _line(text: str, max_bytes: int) -> str:
    """The text as one line that mentions nobody."""
    line = printable(text[: max_bytes + 1]).replace("<", "\N{FULLWIDTH LESS-THAN SIGN}")
    return _cut(_BARE_MENTION.sub("\N{FULLWIDTH COMMERCIAL AT}", line), max_bytes)


def _cut(text: str, max_bytes: int) -> str:
    encoded = text.encode()
    if len(encoded) <= max_bytes:
        return text
    return encoded[: max_bytes - 3].decode(errors="ignore") + "..."
