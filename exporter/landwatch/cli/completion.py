"""`landwatch completion`: a script that teaches a shell the commands and options."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

_SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "zsh": ZshComplete,
    "fish": FishComplete,
}


@click.command(
    "completion",
    epilog="""\b
Examples:
  eval "$(landwatch completion bash)"    in ~/.bashrc
  eval "$(landwatch completion zsh)"     in ~/.zshrc, after compinit
  landwatch completion fish > ~/.config/fish/completions/landwatch.fish""",
)
@click.argument("shell", type=click.Choice(list(_SHELLS), case_sensitive=False))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the tab-completion script for a shell."""
    root = context.find_root().command
    click.echo(_SHELLS[shell](root, {}, "landwatch", "_LANDWATCH_COMPLETE").source())
