"""Gets `landwatch report` its scans: a running server's, or else a fresh look."""

import os
import time
from pathlib import Path

from msgspec.structs import replace

from landwatch.config.settings import Config, RepoSettings
from landwatch.git.location import looks_like_repository
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport, Report
from landwatch.model.text import to_os
from landwatch.report.health import scan_state
from landwatch.scanner.discovery import Discovery, find_target
from landwatch.scanner.once import Progress, scan_once
from landwatch.store.database import StoreError
from landwatch.store.reading import stored_history, stored_reports
from landwatch.store.store import Store
from landwatch.store.workspace import Workspace


def latest_scans(config: Config, since: float, progress: Progress) -> Report:
    try:
        stored = {report.path: report for report in stored_reports(config.state_dir)}
        config = with_known_repos(config, list(stored.values()), since)
        if report := _of_server(config, stored):
            return report
    except StoreError:
        pass  # The scan meets the same fault, and reports it.
    return scan_once(config, progress=progress)


def with_known_repos(config: Config, stored: list[RepoReport], since: float) -> Config:
    """If no repository is named or configured, take the current one and all on record."""
    if config.only or config.repos or config.firstmate:
        return config
    return replace(
        config, repos=tuple((_current(config) | _on_record(stored, config, since)).values())
    )


def _current(config: Config) -> dict[str, RepoSettings]:
    try:
        path = find_target(config).path
    except LandwatchError:
        return {}
    return {path: replace(config.defaults, path=to_os(path))}


def _on_record(stored: list[RepoReport], config: Config, since: float) -> dict[str, RepoSettings]:
    """Each keeps its name, trunk and fetching. One that went before the period is left out."""
    entries = {}
    for report in stored:
        trunk = config.defaults.trunk or report.trunk
        fetch = config.defaults.fetch or report.fetch is not None
        entry = replace(config.defaults, name=report.name, trunk=trunk, fetch=fetch)
        is_recent = (report.scanned_at or 0) >= since
        if not os.path.isabs(report.path):
            if is_recent:
                entries[report.path] = replace(entry, url=report.path)
        elif is_recent or looks_like_repository(Path(to_os(report.path))):
            entries[report.path] = replace(entry, path=to_os(report.path))
    return entries


def _of_server(config: Config, stored: dict[str, RepoReport]) -> Report | None:
    """What a server recorded, if it is scanning every repository on time. It had its own flags."""
    store, now = Store(config.state_dir), time.time()
    reports, intervals = [], []
    for target in Discovery(store, record=False).targets(config):
        report = stored.get(target.path)
        last = stored_history(config.state_dir, target.path, limit=1)
        if not (report and last and (interval := last[0].interval)):
            return None
        if scan_state(report, interval, now) != "fresh" or not _is_held(config, target.path):
            return None
        reports.append(report)
        intervals.append(interval)
    return Report(
        repos=tuple(reports), interval=max(intervals), git_version="", state_error=store.error
    )


def _is_held(config: Config, path: str) -> bool:
    workspace = Workspace(config.state_dir, path)
    try:
        return not workspace.take()
    except OSError:
        return False
    finally:
        workspace.release()
