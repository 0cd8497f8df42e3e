"""Alertmanager's silences, which keep an alert from being sent while its finding stays late."""

import json
import re
from collections.abc import Mapping

from msgspec import Struct


class Matcher(Struct, frozen=True):
    """A condition on one label. The operator is `=`, `!=`, `=~` or `!~`."""

    name: str
    operator: str
    value: str

    def matches(self, labels: Mapping[str, str]) -> bool:
        actual = labels.get(self.name, "")
        try:
            same = (
                re.fullmatch(self.value, actual) if "~" in self.operator else actual == self.value
            )
        except re.error:  # syntax that only Go's regular expressions have
            same = False
        return bool(same) != self.operator.startswith("!")

    def __str__(self) -> str:
        return f"{self.name}{self.operator}{json.dumps(self.value, ensure_ascii=False)}"


class Silence(Struct, frozen=True, kw_only=True):
    """One silence that is in force. Its matchers, author and comment are untrusted text."""

    id: str
    matchers: tuple[Matcher, ...]
    created_by: str
    comment: str
    starts_at: float
    ends_at: float

    def matches(self, labels: Mapping[str, str]) -> bool:
        """Whether it keeps an alert with these labels quiet."""
        return all(matcher.matches(labels) for matcher in self.matchers)

    @property
    def selector(self) -> str:
        """Its matchers as amtool writes them, such as `repo="app" severity=~"crit.*"`."""
        return " ".join(map(str, self.matchers))


class Silences(Struct, frozen=True, kw_only=True):
    """The silences that concern landwatch, or a sentence that says why they are not known."""

    active: tuple[Silence, ...] = ()
    error: str | None = None
