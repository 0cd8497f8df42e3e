"""Carries one repository's memory and history from scan to scan, and into the store."""

from collections import Counter

from msgspec.structs import replace

from landwatch.checks.escalation import is_piling_up
from landwatch.history.clock import Reading, adjust, clock_notice
from landwatch.history.current import Scanned
from landwatch.history.update import HistoryWriter
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.scanner.clock import read_clock
from landwatch.store.observations import Observations
from landwatch.store.store import Store, Unsaved


class Recording:
    """What this process knows, which is ahead of the store for as long as a write fails."""

    def __init__(self, store: Store, path: str) -> None:
        self._store = store
        self._path = path
        self._stored = store.load(path, Observations())
        self.memory = self._stored.memory
        self._history = self._stored.history
        self._piling_up = bool(self.last_report and self.last_report.history.piling_up)
        self._unsaved = Unsaved()
        self._writer = HistoryWriter()

    @property
    def last_report(self) -> RepoReport | None:
        return self._stored.report

    def catch_up(self, *, as_recorder: bool) -> None:
        """Take up whatever another process has recorded since."""
        stored = self._store.load(self._path, self._stored, as_recorder=as_recorder)
        if stored is not self._stored:
            self._stored, self.memory, self._history = stored, stored.memory, stored.history
            self._piling_up = bool(stored.report and stored.report.history.piling_up)
            self._unsaved = Unsaved()

    def fit_to_clock(self, reading: Reading) -> str | None:
        """Return what is wrong with the clock, if anything is."""
        if adjusted := adjust(self._history, self.memory, reading):
            self._history, self.memory = adjusted.history, adjusted.memory
            self._unsaved.records |= adjusted.records
            self._unsaved.misdated += filter(None, [adjusted.misdated])
        return clock_notice(self._history, reading.now)

    def add(
        self, report: RepoReport, scanned: Scanned | None, interval: float | None, *, save: bool
    ) -> RepoReport:
        """Add one attempt to scan, and return its report with the history's summary in it."""
        reading = read_clock()
        if scanned:
            self.memory = scanned.memory
        else:
            self.fit_to_clock(reading)
        scan = _record_of(report, reading.now, interval)
        history, records = self._writer.add(self._history, report, scan, scanned)
        self._history = replace(history, coverage=replace(history.coverage, booted=reading.booted))
        self._unsaved.records |= records

        summary = replace(history.summary(), piling_up=self._piling_up)
        report = replace(report, attempted_at=reading.now, history=summary)
        self._piling_up = is_piling_up(report, reading.now)
        report = replace(report, history=replace(summary, piling_up=self._piling_up))
        if save:
            self.save(report, scan)
        else:
            self._unsaved = Unsaved()
        return report

    def save(self, report: RepoReport, scan: ScanRecord | None = None) -> None:
        new = Observations(report, self.memory, self._history)
        if saved := self._store.save(self._stored, new, scan, self._unsaved):
            # The store gives these back by name.
            self.memory = replace(self.memory, retired_tasks={})
            self._stored, self._unsaved = replace(saved, memory=self.memory), Unsaved()


def _record_of(report: RepoReport, now: float, interval: float | None) -> ScanRecord:
    checks = report.checks if report.ok else ()
    found = Counter(finding.check for finding in report.findings)
    late = Counter(finding.check for finding in report.late(now))
    return ScanRecord(
        repo=report.name,
        time=now,
        duration=report.duration,
        interval=interval,
        error=report.error,
        findings={check: found[check] for check in checks},
        late={check: late[check] for check in checks},
    )
