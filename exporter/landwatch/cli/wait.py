"""`landwatch wait`."""

import math
import sys
import time

import click
import msgspec

from landwatch.agents.wakes import Wake, wait_for_wakes
from landwatch.cli.options import Duration, repos_options
from landwatch.config.load import Flags, load_config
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
@click.option("--json", "as_json", is_flag=True, help="Print the wakes as JSON.")
def command(
    flags: Flags, name: str, ack: str | None, patience: float | None, as_json: bool
) -> None:
    """Sleep until something is late or the scanner has stopped, print it, and exit 0.

    It reads what `serve`, `up` or a scheduled `scan` has stored. A wake is printed again by every
    later wait until it is acknowledged, so a crash loses none.
    """
    config = load_config(flags)
    consumer = Consumer(config.state_dir, name)
    if ack is not None:
        click.echo(f"Acknowledged {counted(consumer.acknowledge(ack), 'wake')}.", err=as_json)
        return

    due = wait_for_wakes(config, consumer, math.inf if patience is None else patience)
    wakes, more = due[:MOST_WAKES], len(due[MOST_WAKES:])
    delivery = consumer.deliver([wake.key for wake in wakes]) if wakes else None
    if as_json:
        click.echo(_as_json(wakes, more, delivery))
    elif delivery:
        click.echo("\n".join(map(_as_text, wakes)))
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
    return f"{line}\n  {printable(wake.command)}" if wake.command else line


def _as_json(wakes: list[Wake], more: int, delivery: str | None) -> bytes:
    listed = [
        msgspec.structs.asdict(wake) | {"since": format_time(wake.since) if wake.since else None}
        for wake in wakes
    ]
    return msgspec.json.encode({"version": 1, "ack": delivery, "wakes": listed, "more": more})
