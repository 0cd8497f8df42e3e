"""Decides which repositories to scan, from the config, the command line and FirstMate homes."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from landwatch.config.settings import Config, RepoSettings
from landwatch.git.target import Target
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.text import to_os, to_text, without_credentials
from landwatch.scanner.paths import RepoFinder, lookup_timeout
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline
from landwatch.system.lookups import Lookups

_URL = re.compile(r"[a-z][a-z+]*://|[\w.-]+@[\w.-]+:")


class Discovery:
    """Lists the repositories to scan. Use it from one thread at a time."""

    def __init__(self, store: Store | None, *, record: bool) -> None:
        self._finder = RepoFinder(store, record=record)
        self._others = RepoFinder(None, record=False)
        self._projects = Lookups(_projects)

    def targets(self, config: Config, drills: Iterable[RepoSettings] = ()) -> list[Target]:
        answers = self._projects.ask(map(os.fspath, config.firstmate), lookup_timeout(config))
        projects = {
            Path(home): found if isinstance(found, list) else [home]
            for home, found in answers.items()
        }
        # An entry that names one repository beats a glob that matches it.
        entries = sorted(config.repos, key=lambda e: glob.escape(e.path or "") != (e.path or ""))
        if config.only:
            targets = self._named(entries, config)
        else:
            # A home is followed as a glob is, so a project stays watched after its last task.
            matches = {
                f"firstmate:{home}": [folder for folder in found if Path(folder) != home]
                for home, found in projects.items()
            }
            entries += (replace(config.defaults, path=source) for source in matches)
            targets = self._finder.follow(entries, config, matches)
            if not targets:
                last_resort = [_entry_for(os.fspath(each), config) for each in projects or ["."]]
                targets = self._finder.follow(last_resort, config)
        return _with_homes(targets, projects) + self._others.look(list(drills), config)

    def cancel(self) -> None:
        self._finder.cancel()
        self._others.cancel()

    def _named(self, entries: list[RepoSettings], config: Config) -> list[Target]:
        """Those on the command line, each with the settings of its entry if it has one."""
        targets = self._finder.follow([_entry_for(name, config) for name in config.only], config)
        if all(target.settings in entries for target in targets):
            return targets
        settings = {each.path: each.settings for each in self._others.look(entries, config)}
        return [replace(each, settings=settings.get(each.path, each.settings)) for each in targets]


def find_target(config: Config) -> Target:
    """The repository that a command on one repository is about."""
    targets = Discovery(None, record=False).targets(replace(config, only=config.only or (".",)))
    if len(targets) != 1:
        raise UsageError(f"{len(targets)} repositories match; name one with -C")
    if targets[0].error:
        raise LandwatchError(targets[0].error)
    return targets[0]


def _entry_for(written: str, config: Config) -> RepoSettings:
    for entry in config.repos:
        if written in (entry.name, entry.url, without_credentials(entry.url or "") or None):
            return entry
    if _URL.match(written) and not os.path.exists(written):
        return replace(config.defaults, url=written)
    try:
        # A name that is not UTF-8 may have been copied from an alert, in its escaped form.
        path = os.path.abspath(written if os.path.lexists(written) else to_os(written))
    except FileNotFoundError:
        raise LandwatchError(
            f"cannot find {to_text(written)}: the current folder is gone"
        ) from None
    own = (entry for entry in config.repos if entry.path == path)
    return next(own, replace(config.defaults, path=path))


def _projects(home: str, _: Deadline) -> list[str]:
    from landwatch.harnesses.firstmate import project_paths

    return project_paths(Path(home))


def _with_homes(targets: list[Target], projects: dict[Path, list[str]]) -> list[Target]:
    readable = [target for target in targets if not target.error] or targets
    reporters = {
        home: next((each for each in readable if to_os(each.path) in folders), readable[0])
        for home, folders in projects.items()
    }
    return [
        replace(
            target,
            homes=tuple(projects),
            supervised=tuple(home for home, reporter in reporters.items() if reporter is target),
        )
        for target in targets
    ]
