"""Follows paths and globs to repositories, and remembers where they led.

So a repository that disappears, from a glob too, stays as a failed scan and is not forgotten.
"""

import glob
import os
from collections.abc import Iterator
from pathlib import Path

from landwatch.config.settings import Config, RepoSettings, is_glob
from landwatch.git.location import Location, locate, looks_like_repository
from landwatch.git.target import Target
from landwatch.ledger.index import index_file
from landwatch.model.errors import LandwatchError
from landwatch.model.text import shell_command, to_os, to_text, without_credentials
from landwatch.store.store import Sighting, Store
from landwatch.store.workspace import Workspace
from landwatch.system.deadline import Deadline
from landwatch.system.lookups import Lookups

_LONGEST_LOOKUP = 10.0

Matches = dict[str, list[str]]


def lookup_timeout(config: Config) -> float:
    """How long to wait for a path, which may be on a disk that does not answer."""
    return min(config.defaults.timeout, _LONGEST_LOOKUP)


class RepoFinder:
    """Turns entries of the config into the repositories to scan."""

    def __init__(self, store: Store | None, *, record: bool) -> None:
        self._store = store
        self._record = record
        self._sightings: set[Sighting] = set()
        self._stored: set[Sighting] = set()
        self._globs = Lookups(_expand)
        self._locations = Lookups(locate)

    def follow(
        self, entries: list[RepoSettings], config: Config, matches: Matches | None = None
    ) -> list[Target]:
        """`look`, and remember what was found. An entry in `matches` leads to those folders."""
        stored = self._store.sightings() if self._store else None
        if stored is not None:
            # What left a healthy store was closed by someone. After a fault, it is written again.
            healthy = self._store and not self._store.error
            self._sightings = (
                self._sightings - self._stored if healthy else self._sightings
            ) | stored
            self._stored = stored
        found = list(self._matches(entries, config, matches or {}))
        for entry, target, is_one in found:
            if target.location and (source := to_text(entry.path or "")):
                if is_one:
                    self._sightings -= {(source, path) for path in self._seen(entry.path)}
                self._sightings.add((source, target.path))
        if self._store and self._record:
            added, removed = self._sightings - self._stored, self._stored - self._sightings
            if self._store.change_sightings(added, removed):
                self._stored = set(self._sightings)
        return _once_each([target for _, target, _ in found])

    def look(self, entries: list[RepoSettings], config: Config) -> list[Target]:
        return _once_each([target for _, target, _ in self._matches(entries, config, {})])

    def cancel(self) -> None:
        self._locations.cancel()

    def _seen(self, pattern: str | None) -> list[str]:
        source = to_text(pattern or "")
        return sorted(path for each, path in self._sightings if each == source)

    def _matches(
        self, entries: list[RepoSettings], config: Config, matches: Matches
    ) -> Iterator[tuple[RepoSettings, Target, bool]]:
        """Each entry with a repository that it leads to, and whether it can lead to only one."""
        patterns = [entry.path for entry in entries if entry.path]
        globs = self._globs.ask((p for p in patterns if p not in matches), lookup_timeout(config))
        folders = {}
        for pattern in patterns:
            found = matches[pattern] if pattern in matches else globs[pattern]
            if isinstance(found, list):
                folders[pattern] = sorted({*found, *map(to_os, self._seen(pattern))})
            elif found is None or glob.escape(pattern) == pattern:
                folders[pattern] = [pattern]
            else:
                folders[pattern] = list(map(to_os, self._seen(pattern)))
        everywhere = (folder for each in folders.values() for folder in each)
        locations = self._locations.ask(everywhere, lookup_timeout(config))

        for entry in entries:
            if not entry.path:
                yield (
                    entry,
                    _target(to_text(without_credentials(entry.url or "")), entry, config),
                    True,
                )
                continue
            is_one = folders[entry.path] == [entry.path]
            for folder in folders[entry.path]:
                yield (
                    entry,
                    self._target_at(entry, folder, locations[folder], config, is_one),
                    is_one,
                )
            if not folders[entry.path] and entry.path not in matches:
                pattern, found = to_text(entry.path), globs[entry.path]
                error = str(found or f"no repository matches {pattern}; check the pattern")
                yield entry, _target(pattern, entry, config, error=error), False

    def _target_at(
        self,
        entry: RepoSettings,
        folder: str,
        found: Location | LandwatchError,
        config: Config,
        is_one: bool,
    ) -> Target:
        seen = self._seen(entry.path)
        path = seen[0] if is_one and seen else to_text(folder)
        if isinstance(found, Location):
            # When a repository is deleted, git settles for any that it finds further up.
            if path not in seen or found.root not in Path(to_os(path)).parents:
                return _target(to_text(found.root), entry, config, location=found)
            error = f"{path} is no longer a git repository"
        else:
            error = str(found)
        if path in seen and (not is_one or isinstance(found, Location)):
            error += (
                f"; if it is gone for good: {shell_command('landwatch', 'close', path)} --reason …"
            )
        return _target(path, entry, config, error=error)


def _expand(pattern: str, _: Deadline) -> list[str] | None:
    """The repositories that a glob matches; None if it is a plain path."""
    if not is_glob(pattern):
        return None
    matches = map(Path, glob.glob(pattern, recursive=True))
    return [
        os.fspath(folder)
        for folder in matches
        # One that cannot be entered may well be a repository, and must not pass unseen.
        if looks_like_repository(folder)
        or (os.path.isdir(folder) and not os.access(folder, os.X_OK))
    ]


def _target(
    path: str,
    settings: RepoSettings,
    config: Config,
    *,
    location: Location | None = None,
    error: str | None = None,
) -> Target:
    ledger_dir = location.ledger_dir if location else Workspace(config.state_dir, path).ledger
    return Target(
        path=path,
        settings=settings,
        ledger_dir=ledger_dir,
        ledger_index=index_file(config.state_dir, ledger_dir),
        location=location,
        error=error,
    )


def _once_each(targets: list[Target]) -> list[Target]:
    """Two paths to one repository are one repository. The first that works is taken."""
    chosen: dict[str, Target] = {}
    for target in targets:
        if target.path not in chosen or (chosen[target.path].error and not target.error):
            chosen[target.path] = target
    return list(chosen.values())
