"""`landwatch close`."""

import getpass
import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import click

from landwatch.cli.backlog import is_backlog
from landwatch.cli.columns import aligned, say
from landwatch.cli.options import Duration, one_repo_options
from landwatch.cli.subjects import matching, near_miss, spellings
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.git.location import looks_like_repository
from landwatch.git.target import Target
from landwatch.ledger.closures import record_closure, record_undo
from landwatch.ledger.reader import Ledger
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.report import Closure, Finding, RepoReport
from landwatch.model.text import counted, to_os, to_text
from landwatch.model.times import format_duration, format_time
from landwatch.scanner.discovery import find_target
from landwatch.scanner.look import look_at
from landwatch.store.store import Store
from landwatch.store.workspace import Workspace

Item = TypeVar("Item", Finding, Closure)

_LONGEST_REASON = 2000


@click.command(
    "close",
    epilog="""\b
Examples:
  landwatch close agent/login --reason "superseded by agent/sso"
  landwatch close 'spike/*' --for 4h --reason "reviewing after lunch"
  landwatch close --older-than 14d --reason "old backlog"
  landwatch close --undo agent/login""",
)
@one_repo_options
@click.argument("subjects", nargs=-1)
@click.option("--reason", help="Why it need not land. Recorded with your name.")
@click.option(
    "--check",
    "checks",
    multiple=True,
    type=click.Choice(list(CHECKS), case_sensitive=False),
    metavar="CHECK",
    help="Only this check's findings. Repeatable.",
)
@click.option("--for", "snooze", type=Duration(), help="Only snooze it, for this long.")
@click.option("--older-than", type=Duration(), help="Only findings older than this.")
@click.option("--by", metavar="NAME", help="Who decided. Default: your user and host.")
@click.option("--list", "list_them", is_flag=True, help="List the closures.")
@click.option("--undo", is_flag=True, help="Take closures back.")
def command(
    flags: Flags,
    subjects: tuple[str, ...],
    reason: str | None,
    checks: tuple[str, ...],
    snooze: float | None,
    older_than: float | None,
    by: str | None,
    list_them: bool,
    undo: bool,
) -> None:
    """Stop reporting work as it now stands. New work on it reopens it.

    SUBJECTS are names or globs, as `scan` shows them; or the path of a repository that is gone.
    """
    config = load_config(flags)
    by = to_text(by or _user())
    if (list_them or undo) and (list_them == undo or snooze is not None or older_than is not None):
        raise UsageError("--list and --undo go only with subjects and --check")
    if list_them:
        return _list(find_target(config), config, subjects, checks)
    if not subjects and older_than is None:
        raise UsageError("name a subject" if undo else "name a subject, or pass --older-than")
    if undo:
        return _undo(find_target(config), subjects, checks, by)
    reason = to_text((reason or "").strip())
    if not 0 < len(reason) <= _LONGEST_REASON:
        raise UsageError(f"say why with --reason, in at most {_LONGEST_REASON:,} characters")
    if snooze == 0:
        raise UsageError("--for must be more than 0")

    rest = [each for each in subjects if snooze or not _retire(each, config, reason, by)]
    if rest or not subjects:
        target = find_target(config)
        with look_at(target, config) as (report, _):
            chosen = _to_close(report, rest, checks, older_than)
        _close(target, report, chosen, reason, by, snooze)
    return None


def _user() -> str:
    try:
        name = getpass.getuser()
    except (KeyError, OSError):
        name = f"uid {os.getuid()}"
    return f"{name}@{socket.gethostname()}"


def _select(
    items: list[Item], subjects: Sequence[str], checks: Sequence[str], noun: str
) -> list[Item]:
    items = [item for item in items if not checks or item.check in checks]
    known = {item.subject for item in items}
    chosen = set() if subjects else known
    for typed in subjects:
        if not (found := matching(typed, known)):
            raise UsageError(f"no {noun} matches {to_text(typed)}; {near_miss(typed, known)}")
        chosen.update(found)
    return [item for item in items if item.subject in chosen]


def _to_close(
    report: RepoReport, subjects: Sequence[str], checks: Sequence[str], older_than: float | None
) -> list[Finding]:
    everything = [*report.findings, *report.covered, *(each.finding for each in report.closed)]
    # A task whose work is pushed has no finding of its own: that of its branch has taken over.
    known = {finding.subject for finding in everything}
    pushed = {each.branch: each.subject for each in everything if each.check == "awaiting_merge"}
    instead = {
        task.id: pushed[task.branch]
        for task in report.declared.tasks
        if task.state == "done" and task.branch and task.branch in pushed and task.id not in known
    }
    chosen = _select(everything, [instead.get(s, s) for s in subjects], checks, "finding")
    if older_than is not None:
        chosen = [each for each in chosen if is_backlog(each, older_than, time.time())]
    # A task stands in for its branch and worktree, which would alert in its place.
    tasks = [] if checks else [each for each in chosen if each.about == "task"]
    places = {place for task in tasks for place in (task.branch, task.worktree) if place}
    chosen += (
        each
        for each in everything
        if each not in chosen and each.about != "task" and places & {each.branch, each.worktree}
    )
    return chosen


def _close(
    target: Target,
    report: RepoReport,
    findings: list[Finding],
    reason: str,
    by: str,
    snooze: float | None,
) -> None:
    for_good = {id(each.finding) for each in report.closed if each.closure.until is None}
    new = [finding for finding in findings if id(finding) not in for_good]
    for finding in new:
        record_closure(
            target.ledger_dir,
            check=finding.check,
            subject=finding.subject,
            fingerprint=finding.fingerprint,
            reason=reason,
            by=by,
            until=time.time() + snooze if snooze else None,
        )
    done = counted(len(new), "finding")
    already = f"; {len(findings) - len(new):,} already closed" * (len(new) < len(findings))
    say(
        f"Snoozed {done} for {format_duration(snooze)}{already}."
        if snooze
        else f"Closed {done}{already}."
    )
    for line in aligned([(finding.check, finding.subject) for finding in new]):
        say(f"  {line}")
    work, closed = {finding.work for finding in findings}, set(map(id, findings))
    for finding in report.findings:
        if finding.work in work and id(finding) not in closed:
            say(f"Still open for the same work: {finding.check} {finding.subject}")


def _retire(typed: str, config: Config, reason: str, by: str) -> bool:
    """Stop watching a repository that has disappeared. Returns whether that is what was named."""
    store = Store(config.state_dir)
    path = spellings(typed)[-1]
    sightings = {each for each in store.sightings() or () if each[1] == path}
    if not sightings or "/" not in typed or looks_like_repository(Path(to_os(path))):
        return False
    if any(entry.path == to_os(path) for entry in config.repos) and not os.path.isdir(to_os(path)):
        raise UsageError(f"{path} is named in {config.file}; remove it there")
    ledger = Workspace(config.state_dir, path).ledger
    record_closure(ledger, check="repository", subject=path, fingerprint="", reason=reason, by=by)
    if not store.change_sightings(set(), sightings):
        raise LandwatchError(store.error)
    say(f"Closed the repository {path}. It is watched again if it comes back.")
    return True


def _closures(target: Target) -> list[Closure]:
    ledger = Ledger(target.ledger_dir)
    ledger.refresh()
    return ledger.closures


def _undo(target: Target, subjects: Sequence[str], checks: Sequence[str], by: str) -> None:
    closures = _select(_closures(target), subjects, checks, "closure")
    for closure in closures:
        record_undo(target.ledger_dir, closure.id, by=by)
    say(f"Took back {counted(len(closures), 'closure')}.")


def _list(target: Target, config: Config, subjects: Sequence[str], checks: Sequence[str]) -> None:
    closures = _select(_closures(target), subjects, checks, "closure")
    if not closures:
        say("Nothing is closed.")
        return
    with look_at(target, config) as (report, _):
        in_force = {each.closure.id for each in report.closed}
        still_open = {finding.subject for finding in report.findings}

    def state(closure: Closure) -> str:
        if closure.id in in_force:
            return f"until {format_time(closure.until)}" if closure.until else "closed"
        if closure.until and closure.until <= time.time():
            return "expired"
        return "reopened" if closure.subject in still_open else "not needed"

    rows = [("WHEN", "STATE", "CHECK", "SUBJECT", "BY", "REASON")]
    rows += ((format_time(c.time), state(c), c.check, c.subject, c.by, c.reason) for c in closures)
    for line in aligned(rows):
        say(line)
