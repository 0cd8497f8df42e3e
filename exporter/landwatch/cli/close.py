"""`landwatch close`."""

import getpass
import os
import socket
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import click
from click.core import ParameterSource
from msgspec import Struct
from msgspec.structs import replace

from landwatch.cli.backlog import is_backlog
from landwatch.cli.close_list import show_closures
from landwatch.cli.columns import aligned, say
from landwatch.cli.options import Duration, one_repo_options
from landwatch.cli.subjects import matching, near_miss, spellings
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.git.location import looks_like_repository
from landwatch.git.target import Target
from landwatch.harnesses.checkouts import checkout_around
from landwatch.ledger.closures import record_closure, record_undo
from landwatch.ledger.reader import Ledger
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.report import Closure, Finding, RepoReport
from landwatch.model.text import counted, to_os, to_text
from landwatch.model.times import format_duration, format_time
from landwatch.report.scans import with_known_repos
from landwatch.scanner.discovery import Discovery, find_target
from landwatch.scanner.look import look_at
from landwatch.store.reading import stored_reports
from landwatch.store.store import Store
from landwatch.store.workspace import Workspace

Item = TypeVar("Item", Finding, Closure)

_LONGEST_REASON = 2000


class _Request(Struct, frozen=True, kw_only=True):
    """What to record about each chosen finding."""

    reason: str
    by: str
    snooze: float | None
    false_alarm: bool
    dry_run: bool


@click.command(
    "close",
    epilog="""\b
Examples:
  landwatch close agent/login --reason "superseded by agent/sso"
  landwatch close 'spike/*' --for 4h --reason "reviewing after lunch"
  landwatch close --older-than 14d --reason "old backlog" --all --dry-run
  landwatch close agent/docs --false-alarm --reason "it landed as part of agent/site"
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
@click.option(
    "--all", "everywhere", is_flag=True, help="With --older-than: in every watched repository."
)
@click.option("--false-alarm", is_flag=True, help="Record that landwatch was wrong to report it.")
@click.option("--dry-run", is_flag=True, help="Show what would be closed, and close nothing.")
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
    everywhere: bool,
    false_alarm: bool,
    dry_run: bool,
    by: str | None,
    list_them: bool,
    undo: bool,
) -> None:
    """Stop reporting work as it now stands. New work on it reopens it.

    SUBJECTS are names or globs, as `scan` shows them; or the path of a repository that is gone.
    """
    config = load_config(flags)
    by = to_text((by or "").strip() or _user())
    closes = everywhere or false_alarm or dry_run or snooze is not None or older_than is not None
    if (list_them or undo) and (list_them == undo or closes):
        raise UsageError("--list and --undo go only with subjects and --check")
    if list_them:
        target = find_target(config)
        closures = _select(_closures(target), subjects, checks, "closure")
        return show_closures(target, config, closures)
    if not subjects and older_than is None:
        raise UsageError("name a subject" if undo else "name a subject, or pass --older-than")
    if undo:
        return _undo(find_target(config), subjects, checks, by)
    reason = to_text((reason or "").strip())
    if len(reason) > _LONGEST_REASON or not (reason or dry_run):
        raise UsageError(f"say why with --reason, in at most {_LONGEST_REASON:,} characters")
    if snooze == 0:
        raise UsageError("--for must be more than 0")
    if snooze and false_alarm:
        raise UsageError("a false alarm is closed for good; leave out --for")
    if everywhere and (subjects or _repository_was_named()):
        raise UsageError("--all goes with --older-than, and not with subjects or -C")

    request = _Request(
        reason=reason, by=by, snooze=snooze, false_alarm=false_alarm, dry_run=dry_run
    )
    if older_than is not None and not subjects:
        return _close_backlog(config, everywhere, checks, older_than, request)
    if rest := [each for each in subjects if snooze or not _retire(each, config, request)]:
        target = find_target(config)
        with look_at(target, config) as (report, _):
            chosen = _to_close(report, rest, checks, older_than)
        _close(target, report, chosen, request)
    return None


def _repository_was_named() -> bool:
    return click.get_current_context().get_parameter_source("repos") != ParameterSource.DEFAULT


def _close_backlog(
    config: Config, everywhere: bool, checks: Sequence[str], older_than: float, request: _Request
) -> None:
    """In the named or the current repository, or else in all. One that fails stops no other."""
    if everywhere or not (_repository_was_named() or checkout_around(Path())):
        stored = stored_reports(config.state_dir)
        config = with_known_repos(replace(config, only=()), stored, time.time())
    targets = Discovery(None, record=False).targets(config)
    failures = []
    for target in targets:
        if len(targets) > 1:
            say(f"{target.name}:")
        try:
            with look_at(target, config) as (report, _):
                chosen = _to_close(report, (), checks, older_than)
            _close(target, report, chosen, request)
        except LandwatchError as error:
            failures.append(str(error))
            if len(targets) > 1:
                say("It failed; see below.")
    if failures:
        raise LandwatchError("; ".join(failures))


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
    pushed = {each.branch: each.subject for each in everything if CHECKS[each.check].is_pushed}
    instead = {
        task.id: pushed[task.branch]
        for task in report.declared.tasks
        if task.state in ("done", "stopped")
        and task.branch
        and task.branch in pushed
        and task.id not in known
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


def _close(target: Target, report: RepoReport, findings: list[Finding], request: _Request) -> None:
    earlier = {id(each.finding): each.closure for each in report.closed}
    new = [each for each in findings if _adds_to(earlier.get(id(each)), request)]
    for finding in () if request.dry_run else new:
        record_closure(
            target.ledger_dir,
            check=finding.check,
            subject=finding.subject,
            fingerprint=finding.fingerprint,
            reason=request.reason,
            by=request.by,
            until=time.time() + request.snooze if request.snooze else None,
            false_alarm=request.false_alarm,
        )
    say(_summary(request, len(new), len(findings) - len(new)))
    rows = [(each.check, each.subject, _replaces(earlier.get(id(each)))) for each in new]
    for line in aligned(rows):
        say(f"  {line}")
    work, closed = {finding.work for finding in findings}, set(map(id, findings))
    for finding in report.findings:
        if finding.work in work and id(finding) not in closed:
            say(f"Still open for the same work: {finding.check} {finding.subject}")


def _adds_to(earlier: Closure | None, request: _Request) -> bool:
    """Work that is closed for good is closed again only to call it a false alarm."""
    return not earlier or earlier.until is not None or request.false_alarm > earlier.false_alarm


def _summary(request: _Request, new: int, already: int) -> str:
    verb = "snooze" if request.snooze else "close"
    text = f"Would {verb}" if request.dry_run else f"{verb.capitalize()}d"
    text += f" {counted(new, 'finding')}"
    if request.snooze:
        text += f" for {format_duration(request.snooze)}"
    if request.false_alarm:
        text += " as a false alarm"
    return f"{text}; {already:,} already closed." if already else f"{text}."


def _replaces(earlier: Closure | None) -> str:
    if earlier is None:
        return ""
    kind = f"snooze until {format_time(earlier.until)}" if earlier.until else "closure"
    return f"replaces the {kind} by {earlier.by}: {earlier.reason}"


def _retire(typed: str, config: Config, request: _Request) -> bool:
    """Stop watching a repository that has disappeared. Returns whether that is what was named."""
    store = Store(config.state_dir)
    path = spellings(typed)[-1]
    sightings = {each for each in store.sightings() or () if each[1] == path}
    if not sightings or "/" not in typed or looks_like_repository(Path(to_os(path))):
        return False
    if any(entry.path == to_os(path) for entry in config.repos) and not os.path.isdir(to_os(path)):
        raise UsageError(f"{path} is named in {config.file}; remove it there")
    if request.dry_run:
        say(f"Would close the repository {path}.")
        return True
    ledger, reason, by = Workspace(config.state_dir, path).ledger, request.reason, request.by
    record_closure(ledger, check="repository", subject=path, fingerprint="", reason=reason, by=by)
    if not store.change_sightings(set(), sightings):
        raise LandwatchError(store.error)
    say(f"Closed the repository {path}. It is watched again if it comes back.")
    return True


def _closures(target: Target) -> list[Closure]:
    ledger = Ledger(target.ledger_dir, target.ledger_index)
    ledger.refresh()
    return ledger.closures


def _undo(target: Target, subjects: Sequence[str], checks: Sequence[str], by: str) -> None:
    closures = _select(_closures(target), subjects, checks, "closure")
    for closure in closures:
        record_undo(target.ledger_dir, closure.id, by=by)
    say(f"Took back {counted(len(closures), 'closure')}.")
