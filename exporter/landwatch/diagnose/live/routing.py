"""Where a running Alertmanager would send an alert. Its API has no call for that."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import yaml
from msgspec import Struct

from landwatch.model.silences import Matcher
from landwatch.model.times import MINUTE, parse_duration

_MATCHER = re.compile(r'\s*"?([^\s"=!~]+)"?\s*(=~|!~|!=|=)\s*(.*?)\s*', re.DOTALL)

# An example of each kind of alert, for asking where that kind would go.
CRITICAL = {"service": "landwatch", "alertname": "LandwatchExporterDown", "severity": "critical"}
WARNING = {"service": "landwatch", "alertname": "LandwatchUnmergedBranch", "severity": "warning"}
WATCHDOG = {"service": "landwatch", "alertname": "Watchdog", "severity": "none"}


class Route(Struct, frozen=True):
    """A route that an alert matches, with the settings that it inherits. Times are seconds."""

    receiver: str
    group_wait: float
    group_interval: float
    repeat_interval: float


class Routing:
    """Alertmanager's routing tree and receivers."""

    def __init__(self, config: str) -> None:
        """`config` is the text in `/api/v2/status`, where each matcher is its own list item."""
        document = yaml.load(config, yaml.BaseLoader)
        self._root = document["route"]
        self._receivers = {receiver["name"]: receiver for receiver in document["receivers"]}

    def routes(self, labels: Mapping[str, str]) -> list[Route]:
        return list(_walk(self._root, labels, Route("", 30, 5 * MINUTE, 240 * MINUTE)))

    def integrations(self, labels: Mapping[str, str], *, resolved: bool = False) -> Counter[str]:
        """How many messages of each kind, such as `slack`, one notification makes."""
        return Counter(
            key.removesuffix("_configs")
            for route in self.routes(labels)
            for key, entries in self._receivers[route.receiver].items()
            if key.endswith("_configs")
            for entry in entries
            if not resolved or entry.get("send_resolved") == "true"
        )


def _walk(node: dict[str, Any], labels: Mapping[str, str], parent: Route) -> Iterator[Route]:
    timings = (
        parse_duration(node[name]) if name in node else getattr(parent, name)
        for name in ("group_wait", "group_interval", "repeat_interval")
    )
    route = Route(node.get("receiver", parent.receiver), *timings)
    taken = False
    for child in node.get("routes", ()):
        if all(matcher.matches(labels) for matcher in _matchers(child)):
            taken = True
            yield from _walk(child, labels, route)
            if child.get("continue") != "true":
                break
    if not taken:
        yield route


def _matchers(node: dict[str, Any]) -> Iterator[Matcher]:
    for key, operator in (("match", "="), ("match_re", "=~")):
        for name, value in node.get(key, {}).items():
            yield Matcher(name, operator, value)
    for written in node.get("matchers", ()):
        if found := _MATCHER.fullmatch(written):
            name, operator, value = found.groups()
            unquoted = json.loads(value, strict=False) if value[:1] == '"' else value
            yield Matcher(name, operator, unquoted)
