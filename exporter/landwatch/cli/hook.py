"""`landwatch hook install` and `uninstall`. A harness's own calls go to `hook_entry`."""

from pathlib import Path

import click

from landwatch.cli.hook_entry import run_hook
from landwatch.harnesses import installation
from landwatch.harnesses.installation import HARNESSES, Harness
from landwatch.model.text import printable, to_text

_harness_option = click.option(
    "--harness",
    type=click.Choice(list(HARNESSES), case_sensitive=False),
    help="Only this one. Default: Claude Code, and Codex too if its folder exists.",
)
_settings_option = click.option(
    "--settings",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Edit this file, such as a project's, in place of the user's.",
)


@click.group(
    "hook",
    invoke_without_command=True,
    epilog="""\b
Examples:
  landwatch hook install           record sessions and subagents from now on
  landwatch hook < event.json      what a harness runs""",
)
@click.option(
    "--guard",
    is_flag=True,
    help="On Stop, tell the agent once if work is in flight and nothing scans it.",
)
@click.pass_context
def command(context: click.Context, guard: bool) -> None:
    """Record Claude Code's and Codex's sessions and subagents as tasks.

    Reads one hook event as JSON on stdin. It prints nothing and exits 0 whatever it is given;
    `landwatch doctor` shows its errors.
    """
    if context.invoked_subcommand is None:
        run_hook(["--guard"] if guard else [])


@command.command(
    epilog="""\b
Examples:
  landwatch hook install
  landwatch hook install --guard --settings .claude/settings.local.json"""
)
@click.option("--guard", is_flag=True, help="Also add the stop guard.")
@_harness_option
@_settings_option
@click.pass_context
def install(
    context: click.Context, guard: bool, harness: str | None, settings: Path | None
) -> None:
    """Add the hooks to a harness's settings, keeping all that is there."""
    guard = guard or bool(context.parent and context.parent.params["guard"])
    for chosen, file in _files(harness, settings):
        changed = installation.install(chosen, file, guard=guard)
        _say(chosen, "added the hooks to" if changed else "the hooks are already in", file)
        if changed and chosen.trusts_by_position:
            click.echo("Codex skips new hooks until you trust them: type /hooks in Codex.")


@command.command(epilog="\b\nExample:\n  landwatch hook uninstall --harness codex")
@_harness_option
@_settings_option
def uninstall(harness: str | None, settings: Path | None) -> None:
    """Take the hooks out again, the guard included."""
    for chosen, file in _files(harness, settings):
        changed = installation.uninstall(chosen, file)
        _say(chosen, "removed the hooks from" if changed else "no landwatch hook is in", file)


def _files(name: str | None, settings: Path | None) -> list[tuple[Harness, Path]]:
    claude, codex = HARNESSES["claude"], HARNESSES["codex"]
    if name:
        chosen = [HARNESSES[name]]
    elif settings:
        chosen = [codex if settings.name == codex.file_name else claude]
    else:
        chosen = [claude, codex] if codex.settings_file.parent.is_dir() else [claude]
    return [(harness, settings or harness.settings_file) for harness in chosen]


def _say(harness: Harness, outcome: str, file: Path) -> None:
    click.echo(f"{harness.title}: {outcome} {printable(to_text(file))}")
