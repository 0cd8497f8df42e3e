"""One watched repository over time: its scans, and its latest report."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from msgspec.structs import replace

from landwatch.git.observer import Folders, GitView
from landwatch.git.target import Target
from landwatch.git.worktrees.shadow import CacheError
from landwatch.history.clock import has_jumped
from landwatch.history.current import Scanned
from landwatch.model.caps import MAX_MEASURED_FILES
from landwatch.model.errors import LandwatchError
from landwatch.model.memory import Memory
from landwatch.model.report import RepoReport, WorktreeUsage
from landwatch.model.text import printable, to_text
from landwatch.scanner import disk
from landwatch.scanner.clock import files_from_the_future, read_clock
from landwatch.scanner.recording import Recording
from landwatch.scanner.scan import RepoScanner
from landwatch.store.store import Store
from landwatch.store.workspace import Workspace
from landwatch.system.deadline import Deadline
from landwatch.system.files import require_room, temporary_folder

log = logging.getLogger(__name__)


class Watch:
    """One scan runs at a time; `report` may be read from any thread."""

    def __init__(self, target: Target, store: Store, *, record: bool) -> None:
        self.target = target
        self.interval: float | None = None
        self._store = store
        self._record = record
        self._workspace = Workspace(store.state_dir, target.path)
        self._scanner = RepoScanner(
            self._workspace.load_verdicts(), retired=partial(store.retired_tasks, target.path)
        )
        self.observer = self._scanner.observer
        self.forges = self._scanner.forges
        self._publishing = threading.RLock()
        self._recording = Recording(store, target.path)
        self._is_recorder = False
        last = self._recording.last_report or RepoReport(name=target.name, path=target.path)
        self.report = self._as_configured(replace(last, ok=False, error=None, attempted_at=None))

    def scan(self, deadline: Deadline) -> None:
        """Never raises: a scan that fails is a report too."""
        started = time.monotonic()
        try:
            with self.looking(deadline) as (report, memory, _):
                scanned = Scanned(self._scanner.facts, report, memory)
                self._publish(report, time.monotonic() - started, scanned)
        except LandwatchError as error:
            self.fail(str(error), time.monotonic() - started)
        except (OSError, CacheError) as error:
            self.fail(to_text(str(error)), time.monotonic() - started)
        except Exception as error:
            log.exception("scanning %s failed; please report this", printable(self.target.name))
            self.fail(f"landwatch itself failed: {error!a}", time.monotonic() - started)

    @contextmanager
    def looking(self, deadline: Deadline) -> Iterator[tuple[RepoReport, Memory, GitView]]:
        """Scan without publishing. The view can be asked more until the block ends."""
        fault = self._take_turn()
        self._store.note_fault(self.target.path, fault)
        with self._publishing:
            self._recording.catch_up(as_recorder=self._is_recorder)
        scan = partial(self._scan_by_one_clock, deadline=deadline)
        with ExitStack() as stack:
            result = None
            if self._is_recorder and not fault:
                try:
                    with self._saving_verdicts():
                        result = scan(Folders(self._workspace.cache, self._workspace.fetched))
                except (CacheError, OSError) as error:
                    fault = self._state_fault(error)
            if result is None:
                # If this fails as well, the repository was at fault, and not the state folder.
                folder = stack.enter_context(temporary_folder())
                result = scan(
                    Folders(folder, folder / "fetched.git" if fault else self._workspace.fetched)
                )
            self._store.note_fault(f"scan of {self.target.path}", fault)
            yield result

    def fail(self, error: str, duration: float) -> None:
        """It keeps its last findings: a scan that could not look resolves nothing."""
        with self._publishing:
            self._publish(replace(self.report, ok=False, error=error), duration, None)

    def measure(self, usages: list[WorktreeUsage], deadline: Deadline) -> None:
        measured = disk.measure(self.target, usages, time.time(), deadline)
        with self._publishing:
            self.report = self._with_measures(self.report, (*self.report.worktrees, *measured))

    def save(self) -> None:
        with self._publishing:
            if self._is_recorder:
                self._recording.save(self.report)

    def close(self) -> None:
        with self._publishing:
            self._record = self._is_recorder = False
            self._workspace.release()

    def withdraw_faults(self) -> None:
        for user in ("", "scan of ", "clock of ", "rows of "):
            self._store.note_fault(user + self.target.path, None)

    def _take_turn(self) -> str | None:
        """Beside another process that records, read its observations and record nothing."""
        try:
            self._is_recorder = self._record and self._store.create() and self._workspace.take()
            if self._is_recorder:
                require_room(self._workspace.cache)
        except OSError as error:
            return self._state_fault(error)
        return None

    def _scan_by_one_clock(
        self, folders: Folders, deadline: Deadline
    ) -> tuple[RepoReport, Memory, GitView]:
        """A scan during which the clock was changed would mix two times, so it is done again."""
        while True:
            before = read_clock()
            with self._publishing:
                notice = self._recording.fit_to_clock(before)
            notice = notice or files_from_the_future(self.target, before.now)
            self._store.note_fault(f"clock of {self.target.path}", notice)
            result = self._scanner.scan(self.target, self._recording.memory, folders, deadline)
            if not has_jumped(before, read_clock()):
                return result

    @contextmanager
    def _saving_verdicts(self) -> Iterator[None]:
        """Also when the scan fails or times out, so that the next one gets further."""
        prover = self._scanner.observer.prover
        try:
            yield
        finally:
            if prover.unsaved and self._is_recorder:
                self._workspace.save_verdicts(prover.verdicts)
                prover.unsaved = False

    def _state_fault(self, error: Exception) -> str:
        cause = getattr(error, "strerror", None) or error
        return f"cannot use the state folder {to_text(self._store.state_dir)}: {cause}"

    def _publish(self, report: RepoReport, duration: float, scanned: Scanned | None) -> None:
        with self._publishing:
            if report.error != self.report.error:
                log.info(
                    "%s: %s", printable(report.name), printable(report.error or "scanning again")
                )
            report = self._with_measures(self._as_configured(report), self.report.worktrees)
            self.report = self._recording.add(
                replace(report, duration=duration), scanned, self.interval, save=self._is_recorder
            )

    def _as_configured(self, report: RepoReport) -> RepoReport:
        settings = self.target.settings
        return replace(
            report,
            name=self.target.name,
            labels=settings.labels,
            pile_up=settings.pile_up,
            escalate_after=settings.escalate_after,
        )

    @staticmethod
    def _with_measures(report: RepoReport, measured: tuple[WorktreeUsage, ...]) -> RepoReport:
        worktrees = disk.with_measures(report.worktrees, measured)
        caps = {cap: text for cap, text in report.caps.items() if cap != "measured_files"}
        for usage in (usage for usage in worktrees if usage.size_capped):
            caps["measured_files"] = (
                f"{usage.path} has over {MAX_MEASURED_FILES:,} files, so its size is a lower bound"
            )
        return replace(report, worktrees=worktrees, caps=caps)
