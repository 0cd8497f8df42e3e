"""Says of unlanded commits that they no longer merge cleanly into trunk."""

from collections.abc import Sequence

from msgspec.structs import replace

from landwatch.model.report import Finding
from landwatch.model.sources import Facts

_LISTED_FILES = 5


def with_conflicts(finding: Finding, facts: Facts) -> Finding:
    files = facts.conflicts.get(finding.subject)
    # Lost work may share its name with a new branch, whose conflicts are not its own.
    if not files or finding.about != "commits" or finding.is_gone:
        return finding
    detail = f"{describe_conflicts(files, facts.git.trunk)}; {finding.detail}"
    return replace(finding, reason="conflict", waiting_on="author", detail=detail)


def describe_conflicts(files: Sequence[str], trunk: str) -> str:
    more = len(files) - _LISTED_FILES
    rest = f" and {more:,} more" if more > 0 else ""
    return f"conflicts with {trunk} in {', '.join(files[:_LISTED_FILES])}{rest}"
