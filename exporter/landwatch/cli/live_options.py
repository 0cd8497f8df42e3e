"""The options that point `doctor` and `drill` at a stack of the user's own."""

import click

from landwatch.cli.options import Command

_PARTS = {
    "exporter": "The exporter",
    "prometheus": "Prometheus",
    "alertmanager": "Alertmanager",
    "relay": "The relay",
}


def stack_options(command: Command) -> Command:
    """Each reaches the command as a keyword argument named after the part."""
    for part, title in reversed(_PARTS.items()):
        described = f"{title}, if `up` did not start it. Or set LANDWATCH_{part.upper()}_URL."
        command = click.option(f"--{part}.url", part, metavar="URL", help=described)(command)
    return command
