"""Scans in the background for as long as the exporter runs."""

import logging
import threading
import time
from collections.abc import Callable

from landwatch.config.load import Flags, load_config
from landwatch.git.runner import git_version
from landwatch.git.target import Target
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Report, SelfTest
from landwatch.model.text import printable
from landwatch.model.times import HOUR, MINUTE
from landwatch.report import digest
from landwatch.scanner import disk
from landwatch.scanner.discovery import Discovery
from landwatch.scanner.file_events import RepoEvents
from landwatch.scanner.schedule import Schedule, ScheduledScan
from landwatch.scanner.watch import Watch
from landwatch.selftest import drills
from landwatch.selftest.run import run_self_test
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline

log = logging.getLogger(__name__)

SELF_TEST_EVERY = HOUR
_SELF_TEST_RETRY = 2 * MINUTE
_MEASURE_TIMEOUT = 10 * MINUTE


class Monitor:
    """The exporter's background work: scans, discovery, the self-test and measuring disk use.

    Each duty has a thread of its own, so one that hangs holds up no other.
    """

    def __init__(self, flags: Flags) -> None:
        self.config = load_config(flags)
        self.flags = flags
        self._git_version = git_version()
        self._store = Store(self.config.state_dir)
        self._discovery = Discovery(self._store, record=True)
        self._schedule = Schedule()
        self._events = RepoEvents()
        self._scheduled_scans: dict[str, ScheduledScan] = {}
        self._digest = digest.Digest()
        self._self_test: SelfTest | None = None
        self._config_error: str | None = None
        self._config_loaded_at = time.time()
        self._stopping = threading.Event()
        self._rediscover = threading.Event()
        self._lifetime = Deadline(float("inf"))
        self._threads: list[threading.Thread] = []
        # Before the first scrape, which must carry the stored findings or they would resolve.
        self._discover()

    def start(self) -> None:
        duties = (
            self._keep_scanning,
            self._keep_discovering,
            self._test_self,
            self._measure,
            self._send_digest,
        )
        self._threads = [
            threading.Thread(target=self._repeat, args=[d], daemon=True) for d in duties
        ]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._rediscover.set()
        self._schedule.workers.changed.set()
        self._lifetime.cancel()
        self._discovery.cancel()
        ends_at = time.monotonic() + 3
        for thread in self._threads:
            thread.join(max(ends_at - time.monotonic(), 0))
        for scheduled in self._scheduled_scans.values():
            scheduled.stop()
            self._events.withdraw(scheduled.watch)
        self._events.close()

    def reload(self) -> None:
        """A config that is refused leaves the old one in force."""
        try:
            self.config = load_config(self.flags)
        except LandwatchError as error:
            self._config_error = str(error)
            log.error("keeping the old config: %s", printable(str(error)))
        else:
            self._config_error, self._config_loaded_at = None, time.time()
            self._rediscover.set()
            log.info("reloaded the config")

    @property
    def ready(self) -> bool:
        """Whether every repository has something to show: a stored report, or a first attempt."""
        reports = (scheduled.watch.report for scheduled in self._scheduled_scans.values())
        return all(report.attempted_at or report.scanned_at for report in reports)

    def report(self) -> Report:
        watches = [scheduled.watch for scheduled in self._scheduled_scans.values()]
        return Report(
            repos=tuple(watch.report for watch in watches),
            file_events={watch.target.path: self._events.coverage(watch) for watch in watches},
            interval=self.config.interval,
            git_version=self._git_version,
            self_test=self._self_test,
            state_error=self._store.error,
            config_error=self._config_error,
            config_loaded_at=self._config_loaded_at,
            digest_error=self._digest.error,
        )

    def targets(self) -> dict[str, Target]:
        """The repositories that are being watched, by path."""
        return {path: scheduled.watch.target for path, scheduled in self._scheduled_scans.items()}

    def _repeat(self, duty: Callable[[], float]) -> None:
        """A duty returns how long to rest before it is done again."""
        while not self._stopping.is_set():
            try:
                rest = duty()
            except Exception:
                if not self._stopping.is_set():
                    log.exception("landwatch itself failed; please report this")
                rest = self.config.interval
            self._stopping.wait(rest)

    def _keep_scanning(self) -> float:
        pause = self._schedule.advance(list(self._scheduled_scans.values()), self.config.interval)
        self._schedule.workers.pause(pause)
        self._events.deliver()
        return 0

    def _keep_discovering(self) -> float:
        self._rediscover.wait(self.config.interval)
        self._rediscover.clear()
        if not self._stopping.is_set():
            self._discover()
        return 0

    def _discover(self) -> None:
        config = self.config
        scheduled_scans = {}
        for target in self._discovery.targets(config, drills.drill_repos(config)):
            is_drill = target.name.startswith(drills.PREFIX)
            scheduled = self._scheduled_scans.get(target.path) or ScheduledScan(
                Watch(target, self._store, record=not is_drill)
            )
            if target != scheduled.watch.target:
                scheduled.watch.target, scheduled.due_at = target, 0
            scheduled.watch.interval = scheduled.watch.forges.interval = config.interval
            self._events.configure(scheduled.watch, config.interval)
            scheduled.due_at = min(scheduled.due_at, time.monotonic() + config.interval)
            scheduled_scans[target.path] = scheduled
        # Replaced whole, so that readers need no lock.
        before, self._scheduled_scans = self._scheduled_scans, scheduled_scans
        for path in before.keys() - scheduled_scans.keys():
            before[path].stop()
            before[path].watch.withdraw_faults()
            self._events.withdraw(before[path].watch)
        self._schedule.workers.changed.set()

    def _test_self(self) -> float:
        result = run_self_test(self.config.state_dir, self._lifetime)
        if self._stopping.is_set():
            return 0
        self._self_test = result
        if failed := [check for check, passed in result.passed.items() if not passed]:
            log.error("the self-test failed: %s", printable(result.error or ", ".join(failed)))
        return _SELF_TEST_RETRY if failed else SELF_TEST_EVERY

    def _send_digest(self) -> float:
        self._digest.send_if_due(self.config, self.report(), time.time())
        return min(self.config.interval, digest.CHECK_EVERY)

    def _measure(self) -> float:
        for scheduled in self._scheduled_scans.values():
            report = scheduled.watch.report
            due = [usage for usage in report.worktrees if disk.is_due(usage, time.time())]
            if due and report.ok:
                try:
                    scheduled.watch.measure(due, Deadline(_MEASURE_TIMEOUT, self._lifetime))
                except (LandwatchError, OSError) as error:
                    log.info("cannot measure %s: %s", printable(report.name), printable(str(error)))
        return min(self.config.interval, 5)
