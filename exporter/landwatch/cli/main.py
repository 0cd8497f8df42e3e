"""The command group, and the one place where errors become exit codes."""

import atexit
import gc
import io
import logging
import os
import sys
from importlib import import_module

import click

from landwatch import __version__
from landwatch.model.errors import LandwatchError
from landwatch.model.text import printable

# Each is the attribute `command` of the module `landwatch.cli.<name>`.
COMMANDS = (
    "scan",
    "serve",
    "up",
    "explain",
    "close",
    "take",
    "task",
    "run",
    "report",
    "history",
    "doctor",
    "drill",
    "render",
    "relay",
    "hook",
    "wait",
    "completion",
)
INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"landwatch.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        # Left to click, each of these would exit 1, which means "something is late".
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(LandwatchError.exit_code)


@click.group(
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  landwatch scan                   what is stuck in this repository?
  landwatch explain agent/login    why does this branch count as unmerged?
  landwatch up ~/code/app          watch it, and alert whoever is on call""",
)
@click.version_option(__version__, prog_name="landwatch", message="%(prog)s %(version)s")
def landwatch() -> None:
    """Tells whoever is on call when the work of background coding agents does not land."""


def run() -> None:
    # A scan or a scrape makes thousands of small objects and hardly any cycles.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # The last collection would take a tenth of a second.
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(
            errors="backslashreplace"
        )  # for a locale that lacks a name's letters
    try:
        landwatch(prog_name="landwatch")
    except LandwatchError as error:
        click.echo(f"landwatch: {printable(str(error))}", err=True)
        sys.exit(error.exit_code)
    except Exception:
        logging.exception("landwatch itself failed; please report this")
        sys.exit(LandwatchError.exit_code)
