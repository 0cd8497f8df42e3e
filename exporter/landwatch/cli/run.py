"""`landwatch run`."""

import sys
from pathlib import Path

import click

from landwatch.cli.columns import say
from landwatch.cli.declaring import ledger_dir, name_argument
from landwatch.cli.options import Duration, directory_options
from landwatch.config.folders import default_state_dir
from landwatch.config.load import Flags
from landwatch.jobs.runs import PERIODS, RunRequest, run_job
from landwatch.ledger.index import index_file
from landwatch.ledger.reader import Ledger


@click.command(
    "run",
    epilog="""\b
Examples:
  landwatch run digest -- ./write-digest.sh
  landwatch run digest --timeout 30m --once-per day --gate 'test -s digest.md' -- make digest""",
)
@directory_options
@name_argument("JOB")
@click.argument("words", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("--timeout", "limit", type=Duration(), help="Stop it after this long, and exit 124.")
@click.option(
    "--once-per",
    type=click.Choice(list(PERIODS), case_sensitive=False),
    help="Do nothing if it has already succeeded in this one, by the local calendar.",
)
@click.option("--gate", metavar="COMMAND", help="A shell command that must succeed afterwards.")
@click.option(
    "--degraded-exit",
    "degraded",
    type=click.IntRange(1, 255),
    multiple=True,
    metavar="CODE",
    help="An exit code that means it worked in part. Repeatable.",
)
def command(
    flags: Flags,
    name: str,
    words: tuple[str, ...],
    limit: float | None,
    once_per: str | None,
    gate: str | None,
    degraded: tuple[int, ...],
) -> None:
    """Run a recurring job and record the outcome.

    Output, signals and the exit code pass through. While one copy runs, another exits 75.
    """
    if limit == 0:
        raise click.BadParameter("it must be more than 0", param_hint="--timeout")
    if gate is not None and not gate.strip():
        raise click.BadParameter("an empty command would pass every run", param_hint="--gate")
    request = RunRequest(
        job=name, command=words, timeout=limit, once_per=once_per, gate=gate, degraded=degraded
    )
    folder = ledger_dir(flags)
    ledger = Ledger(folder, index_file(Path(flags.state_dir or default_state_dir()), folder))
    sys.exit(run_job(ledger, request, lambda line: say(f"landwatch: {line}", err=True)))
