"""Plain aligned columns. Unlike a drawn table they never wrap a name, so it can be copied."""

from collections.abc import Sequence
from unicodedata import combining, east_asian_width

import click

from landwatch.model.text import printable

_WIDEST = 48


def say(
    text: str = "", *, err: bool = False, colour: str | None = None, bold: bool = False
) -> None:
    """Print one line that may hold untrusted names."""
    line = printable(text)
    click.echo(click.style(line, fg=colour, bold=bold or None) if colour or bold else line, err=err)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """One very long cell pushes its own row along, and no other."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [
        max((width for cell in column if (width := _width(cell)) <= _WIDEST), default=0)
        for column in zip(*cells, strict=True)
    ]
    return [
        "  ".join(
            cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)
        ).rstrip()
        for row in cells
    ]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)
