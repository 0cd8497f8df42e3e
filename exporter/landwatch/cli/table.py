"""A report as `scan` prints it."""

from landwatch.cli.columns import aligned, say
from landwatch.model.catalog import CHECKS
from landwatch.model.report import Finding, RepoReport, Report, by_urgency
from landwatch.model.text import counted, format_size
from landwatch.model.times import format_duration

_COMMANDS_PER_CHECK = 3
_COLOURS = {"critical": "red", "warning": "yellow", "info": "cyan"}


def print_findings(report: Report, now: float, *, only_late: bool) -> None:
    late = [finding for repo in report.repos for finding in repo.late(now)]
    shown = [repo for repo in report.repos if not only_late or repo.late(now)]
    for repo in shown:
        if repo is not shown[0]:
            say()
        say(_heading(repo, now, is_sure=not report.state_error), bold=True)
        _print_rows(by_urgency(repo.late(now) if only_late else repo.findings, now), now)
    if late:
        say()
        say("What to do next", bold=True)
        _print_advice(by_urgency(late, now))
    waiting = (repo for repo in shown if any(f.check == "awaiting_merge" for f in repo.findings))
    if not only_late and (host := next(filter(None, (r.suggested_forge for r in waiting)), None)):
        say()
        say(f"Add --forge to read the pull requests on {host}, and see why each branch waits.")


def print_problems(report: Report) -> None:
    """On stderr, so that they show beside JSON too."""
    for repo in report.repos:
        if error := repo.error:
            say(
                f"landwatch: {error if repo.name in error else f'{repo.name}: {error}'}",
                err=True,
                colour="red",
            )
        warnings = [*repo.caps.values()]
        if repo.ok and repo.fetch and repo.fetch.error:
            warnings.append(repo.fetch.error)
        if repo.ok and repo.forge and repo.forge.error:
            warnings.append(repo.forge.error)
        if repo.skipped_ledger_lines:
            warnings.append(
                f"skipped {counted(repo.skipped_ledger_lines, 'unreadable ledger line')}"
            )
        for warning in warnings:
            say(f"landwatch: warning: {repo.name}: {warning}", err=True, colour="yellow")
    if report.state_error:
        say(f"landwatch: warning: {report.state_error}", err=True, colour="yellow")


def print_reclaimable(report: Report) -> None:
    for repo in (repo for repo in report.repos if repo.ok):
        free = sorted(repo.removable, key=lambda each: -(each.size or 0))
        total = f", {format_size(sum(each.size or 0 for each in free))}" * bool(free)
        say(
            f"{repo.name}: {counted(len(free), 'worktree')} clean and proved landed{total}",
            bold=True,
        )
        rows = [
            (format_size(each.size or 0), each.branch or "(detached)", each.path) for each in free
        ]
        for each, line in zip(free, aligned(rows), strict=True):
            say(f"  {line}")
            for path in each.ignored:
                say(f"      ignored, and would be deleted too: {path}", colour="yellow")
        if free:
            say()
            say("landwatch removes nothing. To remove them yourself:")
        for each in free:
            say(f"  {each.command}")


def _heading(repo: RepoReport, now: float, *, is_sure: bool) -> str:
    if not repo.ok:
        if repo.scanned_at is None:
            return f"{repo.name}: FAILED, and never scanned"
        ago = format_duration(now - repo.scanned_at)
        found = counted(len(repo.findings), "finding")
        return f"{repo.name}: FAILED; the last completed scan, {ago} ago, had {found}"
    late = len(repo.late(now))
    none = "nothing is late" if is_sure else "no late work is known, but see the warning"
    parts = [f"{late:,} late" if late else none]
    counts = {
        "in flight": len(repo.findings) - late,
        "closed": len(repo.closed),
    }
    parts += (f"{count:,} {what}" for what, count in counts.items() if count)
    if lines := len(repo.release_branches):
        parts.append(f"{counted(lines, 'release line')} set aside")
    if repo.forge and repo.forge.error:
        parts.append("its forge could not be read")
    if off := repo.switched_off:
        parts.append(f"switched off: {' '.join(off)}")
    return f"{repo.name} (trunk {repo.trunk}): {', '.join(parts)}"


def _print_rows(findings: list[Finding], now: float) -> None:
    if not findings:
        return
    rows = [("", "AGE", "LIMIT", "CHECK", "SUBJECT", "DETAIL")]
    rows += (
        (
            "LATE" if each.is_late(now) else "",
            format_duration(each.age(now)),
            format_duration(each.limit),
            each.check,
            each.subject,
            each.detail,
        )
        for each in findings
    )
    header, *lines = aligned(rows)
    say(f"  {header}")
    for finding, line in zip(findings, lines, strict=True):
        say(f"  {line}", colour=_COLOURS[finding.severity] if finding.is_late(now) else None)


def _print_advice(late: list[Finding]) -> None:
    for check in CHECKS.values():
        commands = [finding.command for finding in late if finding.check == check.name]
        if commands:
            say(f"  {check.name}: {check.advice}")
        for command in commands[:_COMMANDS_PER_CHECK]:
            say(f"      {command}")
        if more := commands[_COMMANDS_PER_CHECK:]:
            say(f"      … and {len(more):,} more")
