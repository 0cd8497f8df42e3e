"""What `task`, `take` and `run` share: the commands that agents and schedulers call."""

import os
from pathlib import Path

import click

from landwatch.cli.options import Decorator
from landwatch.config.load import Flags, load_config
from landwatch.git.location import locate
from landwatch.model.declared import MAX_NAME_LENGTH
from landwatch.model.text import printable, to_text


def check_name(_context: click.Context, _parameter: click.Parameter, name: str) -> str:
    name = to_text(name)
    if not name.strip() or len(name) > MAX_NAME_LENGTH or printable(name) != name:
        raise click.BadParameter(f"it must be 1 to {MAX_NAME_LENGTH} printable characters")
    return name


def name_argument(metavar: str) -> Decorator:
    return click.argument("name", metavar=metavar, callback=check_name)


def ledger_dir(flags: Flags) -> Path:
    """A path needs no config, so that a mistake there stops no job and loses no report."""
    if os.path.isdir(flags.repos[0]):
        return locate(flags.repos[0]).ledger_dir
    from landwatch.scanner.discovery import find_target

    return find_target(load_config(flags)).ledger_dir
