"""`landwatch drill`."""

import signal
import sys
import time

import click

from landwatch.cli.columns import say
from landwatch.cli.live_options import stack_options
from landwatch.cli.options import Duration, config_options
from landwatch.config.load import Flags, load_config
from landwatch.model.times import format_duration


@click.command(
    "drill",
    epilog="""\b
Exit codes: 0 every link held, 1 one is broken, 2 usage or config error, 3 could not drill.

\b
Examples:
  landwatch drill
  landwatch drill --stall
  landwatch drill --prometheus.url localhost:9090 --alertmanager.url localhost:9093""",
)
@config_options
@stack_options
@click.option("--stall", is_flag=True, help="Stop a scan, in place of leaving a branch unmerged.")
@click.option(
    "--step-timeout",
    type=Duration(),
    help="Call a link broken after this. Default: 90s more than it should take.",
)
def command(flags: Flags, stall: bool, step_timeout: float | None, **urls: str | None) -> None:
    """Cause a real alert, and follow it to each receiver.

    This pages whoever is on call, and then resolves the page. It takes up to about five minutes,
    in a scratch repository. Run it as the exporter's user, with the exporter's state folder.
    """
    from landwatch.diagnose.drill import DrillRun
    from landwatch.diagnose.live.locate import find_stack

    config, started = load_config(flags), time.monotonic()

    def show(link: str, claim: str) -> None:
        say(f"{format_duration(time.monotonic() - started):>7}  {link:<12}  {claim}")

    stack = find_stack(config.state_dir, urls)
    run = DrillRun(config, stack, show, stall=stall, timeout=step_timeout)
    # As exceptions, these let the drill clear itself away.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _frame: sys.exit(128 + received))
    say(f"Drill {run.drill.name}. This sends a real alert to every receiver.", bold=True)
    run.run()
    say(f"Every link held, in {format_duration(time.monotonic() - started)}.", colour="green")
    say(f"Now see for yourself that {run.drill.name} is named in: {', '.join(run.reached)}.")
