"""The report as Markdown. Untrusted text goes in code spans, where nothing links or mentions."""

import re
from collections.abc import Iterator

from landwatch.model.text import printable
from landwatch.report.outline import Outline, Row, Section, Untrusted

_PLAIN_URL = re.compile(r"https?://[\w.~:/%+-]+", re.ASCII)


def as_markdown(outline: Outline) -> str:
    lines = [f"# {outline.headline}", "", f"{outline.period}, in {_inert(outline.repos)}."]
    for section in outline.sections:
        lines += ("", f"## {section.heading}", "")
        lines += _table(section) if section.columns else map(_item, section.rows)
    return "\n".join(lines) + "\n"


def _item(row: Row) -> str:
    parts = [_inert(cell) for cell in row.cells + row.more if cell]
    if (pull := row.pull_request) and _PLAIN_URL.fullmatch(pull.url):
        parts.append(f"[pull request {pull.number}]({pull.url})")
    return f"- {' · '.join(parts)}" + (f"\n  - {_code(row.command)}" if row.command else "")


def _table(section: Section) -> Iterator[str]:
    yield f"| {' | '.join(section.columns)} |"
    yield "|---" + "|--:" * (len(section.columns) - 1) + "|"
    for row in section.rows:
        cells = (_inert(cell).replace("|", r"\|") for cell in row.cells)
        yield f"| {' | '.join(cells)} |"


def _inert(text: str) -> str:
    return _code(text) if isinstance(text, Untrusted) else text


def _code(text: str) -> str:
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"
