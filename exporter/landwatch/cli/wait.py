"""`landwatch wait`."""

import math
import sys
import time

import click
import msgspec

from landwatch.agents.wakes import UNTRUSTED_TEXT, Waiter, Wake
from landwatch.cli.options import Duration, repos_options
from landwatch.config.load import Flags, load_config
from landwatch.ledger.leases import lease_length
from landwatch.model.errors import UsageError
from landwatch.model.text import counted, printable, shell_command, to_text
from landwatch.model.times import format_duration, format_time
from landwatch.store.consumers import Consumer

TIMED_OUT = 124
MOST_WAKES = 100
"""Per delivery, since an agent pays for every line. The rest come with the next one."""


@click.command(
    "wait",
    epilog="""\b
Examples:
  landwatch wait --consumer dispatcher
  landwatch wait --consumer fixer-1 --take --for 30m
  landwatch wait --consumer dispatcher --ack 5d41402abc4b""",
)
@repos_options
@click.option(
    "--consumer",
    "name",
    default="default",
    metavar="NAME",
    help="Who is waiting. Each has its own acknowledgements.",
)
@click.option("--ack", metavar="ID", help="Acknowledge the wakes printed with this id, and exit.")
@click.option(
    "--timeout", "patience", type=Duration(), help="Exit 124 if nothing is due within this time."
)
@click.option(
    "--take", is_flag=True, help="Take each wake in the consumer's name, so no other gets it."
)
@click.option("--for", "length", type=Duration(), help="How long --take holds it. Default: 2h.")
@click.option("--json", "as_json", is_flag=True, help="Print the wakes as JSON.")
def command(
    flags: Flags,
    name: str,
    ack: str | None,
    patience: float | None,
    take: bool,
    length: float | None,
    as_json: bool,
) -> None:
    """Sleep until something is late or the scanner has stopped, print it, and exit 0.

    It reads what `serve`, `up` or a scheduled `scan` has stored. A wake is printed again by every
    later wait until it is acknowledged, so a crash loses none.
    """
    if length is not None and not take:
        raise UsageError("--for goes with --take")
    config = load_config(flags)
    consumer = Consumer(config.state_dir, name)
    if ack is not None:
        click.echo(f"Acknowledged {counted(consumer.acknowledge(ack), 'wake')}.", err=as_json)
        return

    waiter = Waiter(config, consumer, lease_length(length) if take else None)
    wakes, more = waiter.wait(math.inf if patience is None else patience, MOST_WAKES)
    delivery = consumer.deliver([wake.key for wake in wakes]) if wakes else None
    if as_json:
        click.echo(_as_json(wakes, more, delivery))
    elif delivery:
        click.echo("\n".join(map(_as_text, wakes)))
        if any(wake.reason for wake in wakes):
            click.echo(UNTRUSTED_TEXT)
        if more:
            click.echo(f"{counted(more, 'more wake')} will follow once these are acknowledged.")
        folder = ["--state-dir", to_text(config.state_dir)] if flags.state_dir else []
        words = ("landwatch", "wait", *folder, "--consumer", name, "--ack", delivery)
        click.echo(f"Once handled, acknowledge with: {shell_command(*words)}")
    if not wakes:
        sys.exit(TIMED_OUT)


def _as_text(wake: Wake) -> str:
    age = f" for {format_duration(time.time() - wake.since)}" if wake.since else ""
    where = "" if wake.subject == wake.repo else f" in {wake.repo}"
    line = printable(f"{wake.check} {wake.subject}{where}{age}: {wake.detail}")
    if wake.pull_request:
        line += printable(f" {wake.pull_request.url}")
    if wake.lease and wake.is_held:
        line += f" (yours until {format_time(wake.lease.until)})"
    elif wake.lease and wake.lease.until > (wake.since or 0):
        line += printable(f" (the lease of {wake.lease.by} has ended)")
    return f"{line}\n  {printable(wake.command)}" if wake.command else line


def _as_json(wakes: list[Wake], more: int, delivery: str | None) -> bytes:
    listed = list(map(_wake_json, wakes))
    return msgspec.json.encode({"version": 1, "ack": delivery, "wakes": listed, "more": more})


def _wake_json(wake: Wake) -> dict[str, object]:
    lease, link = wake.lease if wake.is_held else None, wake.pull_request
    return {
        "repo": wake.repo,
        "path": wake.path,
        "check": wake.check,
        "subject": wake.subject,
        "severity": wake.severity,
        "since": format_time(wake.since) if wake.since else None,
        "detail": wake.detail,
        "command": wake.command,
        "reason": wake.reason,
        "waiting_on": wake.waiting_on,
        "pull_request": link and {"number": link.number, "url": link.url},
        "taken_by": lease and lease.by,
        "taken_until": lease and format_time(lease.until),
    }
