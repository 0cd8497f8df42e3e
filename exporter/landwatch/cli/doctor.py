"""`landwatch doctor`."""

import sys

import click
import msgspec

from landwatch.cli.columns import say
from landwatch.cli.live_options import stack_options
from landwatch.cli.options import scan_options
from landwatch.config.load import Flags
from landwatch.diagnose.doctor.results import Result
from landwatch.model.text import counted, printable

_COLOURS = {"warning": "yellow", "failed": "red"}


@click.command(
    "doctor",
    epilog="""\b
Exit codes: 0 nothing failed, though there may be warnings; 1 something failed.

\b
Examples:
  landwatch doctor
  landwatch doctor --prometheus.url localhost:9090 --alertmanager.url localhost:9093""",
)
@scan_options
@stack_options
@click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")
def command(flags: Flags, as_json: bool, **urls: str | None) -> None:
    """Check every link from git to the person on call.

    It changes nothing and sends no message. With no REPOS, it checks those in the config, else
    those that the exporter watches, else the current one.
    """
    from landwatch.diagnose.doctor.examine import examine

    results = []
    for result in examine(flags, urls):
        results.append(msgspec.structs.replace(result, detail=printable(result.detail)))
        if not as_json:
            _show(result)
    statuses = [result.status for result in results]
    if as_json:
        document = {"version": 1, "ok": "failed" not in statuses, "results": results}
        click.echo(msgspec.json.encode(document))
    else:
        say()
        say(f"{statuses.count('failed')} failed, {counted(statuses.count('warning'), 'warning')}.")
        if "failed" not in statuses:
            say("To prove that a message arrives, run: landwatch drill")
    sys.exit(int("failed" in statuses))


def _show(result: Result) -> None:
    colour = _COLOURS.get(result.status)
    status = result.status.upper() if colour else result.status
    say(f"{status:<7}  {result.check:<13}  {result.detail}", colour=colour)
    if result.fix:
        say(f"{'':<22}  fix: {result.fix}")
