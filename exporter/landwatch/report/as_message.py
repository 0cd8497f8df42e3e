"""The report as a chat message, short enough for every receiver."""

from landwatch.model.text import printable
from landwatch.report.outline import Outline, Section

MAX_BYTES = 1500
_MOST_ROWS = 10
_MAX_LINE_BYTES = 200


def as_message(outline: Outline) -> str:
    """Every list keeps its heading and count. Trouble keeps its rows for longest."""
    lists = [section for section in outline.sections if not section.columns]
    most = {False: _MOST_ROWS, True: _MOST_ROWS}
    while True:
        lines = [_cut(f"{outline.period}, in {outline.repos}")]
        for section in lists:
            lines += _lines(section, most[section.is_trouble])
        message = "\n".join(lines)
        if len(message.encode()) <= MAX_BYTES or not most[True]:
            return message
        most[not most[False]] -= 1


def _lines(section: Section, most: int) -> list[str]:
    lines = [section.heading]
    for row in section.rows[:most]:
        line = f"- {' · '.join(filter(None, row.cells))}"
        linked = f"{line} {row.pull_request.url}" if row.pull_request else line
        # Half a link would lead somewhere else.
        lines.append(linked if _cut(linked) == linked else _cut(line))
    if 0 < most < len(section.rows):
        lines.append(f"- and {len(section.rows) - most:,} more")
    return lines


def _cut(line: str) -> str:
    encoded = printable(line).encode()
    if len(encoded) <= _MAX_LINE_BYTES:
        return encoded.decode()
    return encoded[: _MAX_LINE_BYTES - 3].decode(errors="ignore") + "…"
