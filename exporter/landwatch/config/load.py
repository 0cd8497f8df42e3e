"""Puts flags, variables and the file together."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config import values
from landwatch.config.folders import default_config_file, default_state_dir
from landwatch.config.forges import HOSTED_FORGES
from landwatch.config.settings import Config, layered
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import UsageError


class Flags(Struct, frozen=True, kw_only=True):
    """The command line as it was typed, kept so that a reload can apply it again."""

    repos: tuple[str, ...] = ()
    config_file: str | None = None
    state_dir: str | None = None
    interval: str | None = None
    timeout: str | None = None
    trunk: str | None = None
    fetch: bool | None = None
    forge: bool | None = None
    limits: tuple[str, ...] = ()


_OVERRIDES: dict[str, Callable[[str], Any]] = {
    "interval": values.parse_period,
    "timeout": values.parse_period,
    "trunk": str,
    "fetch": values.parse_switch,
    "forge": values.parse_switch,
}


def load_config(flags: Flags) -> Config:
    state_dir = Path(flags.state_dir).absolute() if flags.state_dir else default_state_dir()
    config = Config(state_dir=state_dir, only=flags.repos)
    chosen = flags.config_file or os.environ.get("LANDWATCH_CONFIG_FILE")
    file = Path(os.path.expanduser(chosen)).absolute() if chosen else default_config_file()
    if chosen or os.path.lexists(file):
        from landwatch.config.file import read_config_file  # PyYAML is slow to import

        config = read_config_file(file, config)

    overrides = _overrides(flags)
    return replace(
        config,
        interval=overrides.pop("interval", config.interval),
        defaults=layered(config.defaults, overrides),
        repos=tuple(layered(repo, overrides) for repo in config.repos),
    )


def _overrides(flags: Flags) -> dict[str, Any]:
    overrides: dict[str, Any] = {"limits": dict(map(_limit, flags.limits))}
    for name, origin, written in written_overrides(flags):
        try:
            overrides[name] = _OVERRIDES[name](written)
        except ValueError as error:
            raise UsageError(f"{origin}: {error}") from error
    if overrides.get("forge"):
        # It adds forges, and leaves alone an entry that says `forge: false`.
        del overrides["forge"]
        overrides["forges"] = HOSTED_FORGES
    return overrides


def written_overrides(flags: Flags) -> Iterator[tuple[str, str, str]]:
    """Each setting that a flag or a variable gives: its name, where it was given, and its text."""
    for name in _OVERRIDES:
        origin, written = f"--{name}", getattr(flags, name)
        if written is None:
            origin = f"LANDWATCH_{name.upper()}"
            written = os.environ.get(origin) or None
        if written is not None:
            yield name, origin, str(written)


def _limit(written: str) -> tuple[str, float | None]:
    name, equals, limit = written.partition("=")
    try:
        if not equals:
            raise ValueError("write CHECK=DURATION, such as unmerged_branch=30m")
        check = values.known_name(name, CHECKS, "check")
        return check, values.parse_limit(check, limit)
    except ValueError as error:
        raise UsageError(f"--limit {written}: {error}") from error
