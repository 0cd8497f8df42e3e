"""The one command that clears an old repository's backlog."""

from landwatch.model.report import Finding, Report
from landwatch.model.text import counted, printable, shell_command
from landwatch.model.times import DAY

_DAYS = 14


def is_backlog(finding: Finding, older_than: float, now: float) -> bool:
    """Work that is still changing is no backlog, however long ago it began."""
    return finding.age(now) > older_than and finding.check != "long_running_work"


def backlog_hints(report: Report, now: float) -> list[str]:
    """Lines to print, for each repository with old findings in which nothing is closed yet."""
    lines = []
    for repo in report.repos:
        old = sum(is_backlog(finding, _DAYS * DAY, now) for finding in repo.late(now))
        if old and repo.ok and not repo.closed:
            words = ("--older-than", f"{_DAYS}d", "--reason", "old backlog", "-C", repo.path)
            lines += [
                f"{printable(repo.name)} has {counted(old, 'finding')} older than {_DAYS} days. "
                "To stop reporting that backlog:",
                f"  {shell_command('landwatch', 'close', *words)}",
            ]
    return lines
