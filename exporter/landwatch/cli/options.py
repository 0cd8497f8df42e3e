"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from landwatch.config.load import Flags
from landwatch.model.times import parse_duration

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


class Duration(click.ParamType[float]):
    """A flag's value such as `90s` or `2h`, in seconds."""

    name = "duration"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        try:
            return value if isinstance(value, float) else parse_duration(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)


_FILES: list[Decorator] = [
    click.option(
        "--config.file",
        "config_file",
        type=click.Path(),
        help="The config file. Default: landwatch/config.yml in the XDG config folder.",
    ),
    click.option(
        "--state-dir",
        type=click.Path(),
        help="Where scans are remembered. Default: landwatch in the XDG state folder.",
    ),
]
_SCANNING: list[Decorator] = [
    click.option("--trunk", metavar="BRANCH", help="The branch that work should land on."),
    click.option(
        "--fetch/--no-fetch", default=None, help="Keep a private, fresh view of the remote."
    ),
    click.option(
        "--forge/--no-forge",
        default=None,
        help="Read pull requests on github.com and gitlab.com, with the token of gh or glab.",
    ),
    click.option(
        "--limit",
        "limits",
        multiple=True,
        metavar="CHECK=DURATION",
        help="Set a check's limit, or switch it off with CHECK=off. Repeatable.",
    ),
    click.option(
        "--timeout", metavar="DURATION", help="Give up on a repository after this. Default: 2m."
    ),
]
_REPOS: Decorator = click.argument("repos", nargs=-1, type=click.Path(readable=False))
_DIRECTORY: Decorator = click.option(
    "-C",
    "repos",
    type=click.Path(readable=False),
    default=".",
    callback=lambda _context, _parameter, path: (path,),
    help="The repository: a path, or a name from the config. Default: the current one.",
)
_INTERVAL: Decorator = click.option(
    "--interval", metavar="DURATION", help="Time between scans. Default: 60s."
)


def _gathered(*decorators: Decorator) -> Decorator:
    """Add options, and hand them to the command as one `flags` argument."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            names = arguments.keys() & Flags.__struct_fields__
            command(flags=Flags(**{name: arguments.pop(name) for name in names}), **arguments)

        decorated: Command = with_flags
        for decorator in reversed(decorators):
            decorated = decorator(decorated)
        return decorated

    return decorate


config_options = _gathered(*_FILES)
repos_options = _gathered(_REPOS, *_FILES)
scan_options = _gathered(_REPOS, *_FILES, *_SCANNING)
serve_options = _gathered(_REPOS, *_FILES, *_SCANNING, _INTERVAL)
directory_options = _gathered(_DIRECTORY, *_FILES)
one_repo_options = _gathered(_DIRECTORY, *_FILES, *_SCANNING)
