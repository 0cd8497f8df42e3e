"""`landwatch take`."""

import time

import click

from landwatch.cli.columns import say
from landwatch.cli.declaring import check_name
from landwatch.cli.options import Duration, one_repo_options
from landwatch.cli.subjects import matching, near_miss, spellings
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.git.target import Target
from landwatch.ledger import leases
from landwatch.ledger.reader import Ledger
from landwatch.model.decisions import lease_names, lease_of
from landwatch.model.errors import UsageError
from landwatch.model.text import to_text
from landwatch.model.times import format_time
from landwatch.scanner.discovery import find_target
from landwatch.scanner.look import look_at


@click.command(
    "take",
    epilog="""\b
Examples:
  landwatch take agent/login --by on-call --for 30m
  landwatch take agent/login --by on-call --release""",
)
@one_repo_options
@click.argument("subject")
@click.option("--by", required=True, metavar="WHO", callback=check_name, help="Who is taking it.")
@click.option("--for", "length", type=Duration(), help="How long the lease lasts. Default: 2h.")
@click.option("--release", is_flag=True, help="Give it back before the lease ends.")
def command(flags: Flags, subject: str, by: str, length: float | None, release: bool) -> None:
    """Say that you are dealing with a finding. Exits 1 if someone else already is.

    Until the lease ends, the finding stays listed but neither repeats nor escalates. Take it again
    to renew the lease.
    """
    if release and length is not None:
        raise UsageError("--release does not go with --for")
    seconds = leases.lease_length(length)
    config = load_config(flags)
    target = find_target(config)
    ledger = Ledger(target.ledger_dir, target.ledger_index)
    # Work that has landed has no finding any more, and its lease can still be released.
    subject, work = (release and _leased(ledger, subject)) or _find(target, config, ledger, subject)
    if not release:
        lease = leases.take(ledger, subject, work, by, seconds)
        say(f"{subject} is taken by {by} until {format_time(lease.until)}.")
    elif leases.release(ledger, subject, work, by):
        say(f"Released {subject}.")
    else:
        say(f"Nobody holds {subject}.")


def _leased(ledger: Ledger, typed: str) -> tuple[str, str] | None:
    ledger.refresh()
    for name in spellings(typed):
        if (lease := ledger.decisions.lease_on([name])) and lease.until > time.time():
            return name, name
    return None


def _find(target: Target, config: Config, ledger: Ledger, typed: str) -> tuple[str, str]:
    """The subject that was meant, and the piece of work that it is about."""
    with look_at(target, config) as (report, view):
        former_names = view.facts.former_names()
        findings = (*report.covered, *report.findings)
    known = {each.work: each for each in findings} | {each.subject: each for each in findings}
    found = [known[name] for name in sorted(matching(typed, known))]
    if not found:
        raise UsageError(f"no open finding matches {to_text(typed)}; {near_miss(typed, known)}")
    if (count := len({each.work for each in found})) > 1:
        raise UsageError(f"{to_text(typed)} matches {count:,} pieces of work; take one at a time")
    subject, work = lease_names(found[0])
    ledger.refresh()
    lease = lease_of(found[0], ledger.decisions, former_names)
    is_under_old_name = lease and lease.until > time.time() and work not in lease.names
    return subject, lease.names[-1] if lease and is_under_old_name else work
