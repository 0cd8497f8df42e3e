"""Where the routes get what they show."""

import time
from collections.abc import Mapping, Sequence
from typing import Protocol

from landwatch.config.commands import CommandOptions, command_options
from landwatch.config.load import Flags
from landwatch.config.settings import Config
from landwatch.git.target import Target
from landwatch.model.report import RepoReport, Report, ScanRecord
from landwatch.model.silences import Silences
from landwatch.report.work import Histories, read_histories
from landwatch.scanner.removal import Candidate, check_removals
from landwatch.store.database import StoreError
from landwatch.store.reading import stored_history
from landwatch.system.silences import read_silences

REMOVAL_CHECK_SECONDS = 5
_SILENCES_RETRY_SECONDS = 30


class Scanning(Protocol):
    """What is needed of the service that scans."""

    config: Config
    flags: Flags

    @property
    def ready(self) -> bool: ...

    def report(self) -> Report: ...

    def targets(self) -> Mapping[str, Target]: ...


class Source:
    """Reads the running service and its store, for one request at a time from any thread."""

    def __init__(self, service: Scanning) -> None:
        self._service = service
        self._silences: Silences | None = None
        self._ask_alertmanager_at = 0.0

    @property
    def ready(self) -> bool:
        return self._service.ready

    def report(self) -> Report:
        return self._service.report()

    def command_options(self, *, same_shell: bool = False) -> CommandOptions:
        return command_options(self._service.flags, self._service.config, same_shell=same_shell)

    def check_removals(self, report: Report, chosen: Sequence[Candidate]) -> Report:
        """The one method that runs git."""
        return check_removals(report, chosen, self._service.targets(), REMOVAL_CHECK_SECONDS)

    def scans(self, repo: RepoReport, limit: int) -> list[ScanRecord]:
        try:
            return stored_history(self._service.config.state_dir, repo.path, limit=limit)
        except StoreError:
            return []

    def histories(self, report: Report, since: float, now: float) -> Histories:
        return read_histories(self._service.config.state_dir, report, since, now)

    def silences(self) -> Silences | None:
        """An Alertmanager that fails is left alone for a while, since each try holds up a page."""
        if time.monotonic() >= self._ask_alertmanager_at:
            self._silences = silences = read_silences(self._service.config.state_dir)
            if silences and silences.error:
                self._ask_alertmanager_at = time.monotonic() + _SILENCES_RETRY_SECONDS
        return self._silences
