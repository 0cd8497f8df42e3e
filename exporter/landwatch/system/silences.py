"""Reads from Alertmanager the silences that concern landwatch's alerts."""

import re
from collections.abc import Collection
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from landwatch.model.errors import LandwatchError
from landwatch.model.silences import Matcher, Silence, Silences
from landwatch.model.text import without_credentials
from landwatch.system.http.client import UnreachableError, request
from landwatch.system.shipped import shipped
from landwatch.system.stack_addresses import given_url, read_addresses

T = TypeVar("T")

TIMEOUT = 2.0
_SILENCED_ALERTS = "/api/v2/alerts?active=false&filter=service%3D%22landwatch%22"
_FINDING_LABELS = ("agent", "check", "repo", "severity", "subject", "waiting_on")


class _Matcher(Struct, rename="camel"):
    name: str
    value: str
    is_regex: bool
    is_equal: bool = True

    def converted(self) -> Matcher:
        operators = ("=~", "!~") if self.is_regex else ("=", "!=")
        return Matcher(self.name, operators[not self.is_equal], self.value)


class _Status(Struct, rename="camel"):
    state: str
    silenced_by: list[str] | None = None


class _Alert(Struct):
    status: _Status


class _Silence(Struct, rename="camel"):
    id: str
    matchers: list[_Matcher]
    status: _Status
    created_by: str
    comment: str
    starts_at: datetime
    ends_at: datetime

    def converted(self) -> Silence:
        return Silence(
            id=self.id,
            matchers=tuple(matcher.converted() for matcher in self.matchers),
            created_by=self.created_by,
            comment=self.comment,
            starts_at=self.starts_at.timestamp(),
            ends_at=self.ends_at.timestamp(),
        )


def read_silences(state_dir: Path, flag: str | None = None) -> Silences | None:
    """Ask the Alertmanager in `--alertmanager.url`, else in its variable, else that of `up`.

    Return None when none is known. A failure is returned in `error`, and never raised.
    """
    try:
        if url := given_url("alertmanager", flag):
            return Silences(active=active_silences(url))
        if (addresses := read_addresses(state_dir)) and addresses.alertmanager:
            return _silences_of_up(addresses.alertmanager)
    except LandwatchError as error:
        return Silences(error=f"Cannot read Alertmanager's silences: {error}.")
    return None


def _silences_of_up(url: str) -> Silences | None:
    try:
        return Silences(active=active_silences(url))
    except UnreachableError as error:
        if "connection refused" in str(error):  # `up` has stopped, and left its addresses behind.
            return None
        raise


def active_silences(url: str, labels: Collection[str] = ()) -> tuple[Silence, ...]:
    """Return those that silence one of landwatch's alerts or plainly would, the latest end first.

    `labels` names those that the config adds to every alert.
    """
    listed = _get(url, "/api/v2/silences", list[_Silence])
    active = [each.converted() for each in listed if each.status.state == "active"]
    alerts = _get(url, _SILENCED_ALERTS, list[_Alert]) if active else []
    in_use = {silence for alert in alerts for silence in alert.status.silenced_by or ()}
    ours = (each for each in active if each.id in in_use or _is_meant_for_landwatch(each, labels))
    return tuple(sorted(ours, key=lambda each: (-each.ends_at, each.id)))


def _is_meant_for_landwatch(silence: Silence, labels: Collection[str]) -> bool:
    """A shared Alertmanager also holds other services' silences, such as `instance="db-1"`."""
    naming = [each for each in silence.matchers if each.name in ("service", "alertname")]
    alerts = ({"service": "landwatch", "alertname": name} for name in _alert_names())
    if not any(all(each.matches(alert) for each in naming) for alert in alerts):
        return False
    return any(not each.matches({}) for each in naming) or all(
        each in naming or each.name in (*_FINDING_LABELS, *labels) or each.matches({})
        for each in silence.matchers
    )


@cache
def _alert_names() -> list[str]:
    return re.findall(r"- alert: (\w+)", shipped("rules/landwatch.rules.yml").read_text("utf-8"))


def _get(url: str, path: str, shape: type[T]) -> T:
    shown = without_credentials(url)
    try:
        answer = request(url + path, timeout=TIMEOUT)
    except UnreachableError as error:
        raise UnreachableError(f"{shown} does not answer: {error}") from None
    if answer.status != 200:
        raise LandwatchError(f"{shown} answered HTTP {answer.status}")
    try:
        return msgspec.json.decode(answer.body, type=shape)
    except ValueError:
        raise LandwatchError(f"{shown} does not answer like Alertmanager") from None
