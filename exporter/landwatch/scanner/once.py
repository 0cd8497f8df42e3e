"""A single scan of every repository."""

import math
import time
from collections.abc import Callable

from msgspec.structs import replace

from landwatch.config.settings import Config
from landwatch.git.runner import git_version
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Report, WorktreeUsage
from landwatch.model.times import HOUR
from landwatch.scanner.discovery import Discovery
from landwatch.scanner.removal import candidates, check_removals
from landwatch.scanner.schedule import Schedule, ScheduledScan
from landwatch.scanner.watch import Watch
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline

Progress = Callable[[int, list[str]], None]
"""Told how many repositories there are, and the names of those not yet scanned."""


def scan_once(
    config: Config,
    record: bool = True,
    progress: Progress = lambda total, waiting: None,
    measure: Callable[[WorktreeUsage], bool] = lambda usage: False,
    offer_removals: bool = False,
) -> Report:
    """`measure` chooses the worktrees whose disk use is measured afresh."""
    store = Store(config.state_dir)
    discovery = Discovery(store, record=record)
    scheduled_scans: list[ScheduledScan] = []
    try:
        targets = discovery.targets(config)
        try:
            version = git_version()
        except LandwatchError as error:
            version, targets = "", [replace(target, error=str(error)) for target in targets]
        scheduled_scans += (
            ScheduledScan(Watch(target, store, record=record)) for target in targets
        )
        _run(scheduled_scans, progress)
        for watch in (
            scheduled.watch for scheduled in scheduled_scans if scheduled.watch.report.ok
        ):
            if chosen := list(filter(measure, watch.report.worktrees)):
                watch.measure(chosen, Deadline(HOUR))
                watch.save()
        for scheduled in scheduled_scans:
            scheduled.stop()  # It waits for the store to be written, which may yet fail.
        report = Report(
            repos=tuple(scheduled.watch.report for scheduled in scheduled_scans),
            interval=config.interval,
            git_version=version,
            state_error=store.error,
            config_loaded_at=time.time(),
        )
        chosen_for_removal = candidates(report) if offer_removals else []
        by_path = {target.path: target for target in targets}
        return check_removals(report, chosen_for_removal, by_path, HOUR)
    finally:
        discovery.cancel()
        for scheduled in scheduled_scans:
            scheduled.stop()


def _run(scheduled_scans: list[ScheduledScan], progress: Progress) -> None:
    schedule = Schedule()
    while waiting := [
        scheduled for scheduled in scheduled_scans if scheduled.watch.report.attempted_at is None
    ]:
        progress(len(scheduled_scans), [scheduled.watch.target.name for scheduled in waiting])
        schedule.workers.pause(min(schedule.advance(waiting, math.inf), 0.25))
