"""Words that the report and the pages share."""

import re

from landwatch.model.report import Finding
from landwatch.model.text import counted
from landwatch.model.times import format_duration
from landwatch.report.statistics import AgentStatistics, CheckStatistics

_COMMIT = re.compile(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")

AGENT_COLUMNS = ("Agent", "Open", "Landed", "Closed", "Lost", "Median", "90%", "In time", "Cost")
CHECK_COLUMNS = ("Check", "Alarms", "False", "Share")


def title_of(finding: Finding) -> str:
    """A stash is known by its message, though its subject is a commit id."""
    is_stash = finding.about == "repository" and _COMMIT.fullmatch(finding.subject)
    return finding.detail if is_stash and finding.detail else short_subject(finding.subject)


def detail_of(finding: Finding) -> str:
    """Its detail, without what its title or its command already shows."""
    if title_of(finding) == finding.detail:
        return ""
    if finding.command and finding.detail.endswith(f": {finding.command}"):
        return finding.detail.removesuffix(finding.command).rpartition("; ")[0]
    return finding.detail


def short_subject(subject: str) -> str:
    return f"commit {subject[:12]}" if _COMMIT.fullmatch(subject) else subject


def in_words(name: str) -> str:
    return name.replace("_", " ")


def agent_cells(each: AgentStatistics) -> tuple[str, ...]:
    """For `AGENT_COLUMNS`. Declined and discarded work counts as closed: someone chose that."""
    counts = (each.open, each.landed, each.closed + each.declined + each.discarded, each.lost)
    times = (each.median_seconds_to_land, each.p90_seconds_to_land)
    share, cost = each.share_landed_in_time, "-"
    if each.cost_per_landed is not None:
        cost = f"{each.cost_per_landed:,.2f}"
        if each.landed_with_cost < each.landed:
            cost += f" ({counted(each.landed_with_cost, 'piece')})"
    return (
        each.agent,
        *(f"{count:,}" for count in counts),
        *("-" if time is None else format_duration(time) for time in times),
        "-" if share is None else _percent(share),
        cost,
    )


def check_cells(each: CheckStatistics) -> tuple[str, ...]:
    """For `CHECK_COLUMNS`."""
    return each.check, f"{each.alarms:,}", f"{each.false_alarms:,}", _percent(each.share_false)


def _percent(share: float) -> str:
    """Only none rounds to 0%, and only all to 100%."""
    return f"{share if share in (0, 1) else min(max(share, 0.01), 0.99):.0%}"
