"""The one shape of every listed item. The filter reads the same words that the template shows."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import Literal, TypeVar

from msgspec import Struct

from landwatch.model.text import printable
from landwatch.web.page.query import Query

ROWS_SHOWN = 50
"""In each list, until someone asks for them all."""

Tone = Literal["", "good", "info", "warning", "critical"]
Item = TypeVar("Item")


class Tag(Struct, frozen=True):
    """A short fact about a row, such as its agent."""

    text: str
    tone: Tone = ""


class Link(Struct, frozen=True):
    """A link under a row."""

    text: str
    url: str


class Command(Struct, frozen=True):
    """A command to copy, with what it is for."""

    purpose: str
    text: str


class Row(Struct, frozen=True, kw_only=True):
    """One item of a list."""

    key: tuple[object, ...]
    """Stays the same from one refresh to the next, wherever the row moves."""
    title: str
    repo: str = ""
    tone: Tone = ""
    badge: str = ""
    check: str = ""
    """For the filter by check. It is not shown unless a tag has it too."""
    known_as: tuple[str, ...] = ()
    """The subjects of its alerts. The link in a message filters by a whole one."""
    text: str = ""
    note: str = ""
    tags: tuple[Tag, ...] = ()
    figure: str = ""
    caption: str = ""
    progress: float | None = None
    """How much of its time limit is used, from 0 to 1."""
    times: tuple[tuple[str, float], ...] = ()
    """Such as ("since", 1800000000), shown in the reader's time zone."""
    files: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()
    command: str = ""
    more_commands: tuple[Command, ...] = ()

    def matches(self, query: Query) -> bool:
        """Commands are left out: each names the repository's path, so all rows would match it."""
        shown = [self.badge, self.title, self.repo, self.text, self.note, self.figure, self.caption]
        shown += (*self.files, *(each.text for each in self.tags + self.links))
        text = printable(" ".join(shown)).casefold()
        words = printable(query.search).casefold().split()
        found = query.search in self.known_as or all(word in text for word in words)
        return found and query.check in ("", self.check)


class Section(Struct, frozen=True):
    """A titled list of rows."""

    id: str
    title: str
    hint: str
    rows: list[Row]
    total: int
    """Of the rows that match the filter, shown or not."""


def select(
    items: Sequence[Item], to_row: Callable[[Item], Row], query: Query, most: int = ROWS_SHOWN
) -> tuple[list[Row], int]:
    """The rows to show, and how many match. Without a filter, only those shown are built."""
    limit = None if query.show_all else most
    if not query.filters:
        return [to_row(item) for item in islice(items, limit)], len(items)
    matching = [row for row in map(to_row, items) if row.matches(query)]
    return matching[:limit], len(matching)
