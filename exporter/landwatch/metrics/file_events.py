"""Metrics on how far file events stand in for reading worktrees."""

from collections.abc import Callable, Iterator

from prometheus_client import Metric
from prometheus_client.registry import Collector

from landwatch.metrics.families import Families
from landwatch.model.file_events import EventCoverage
from landwatch.model.report import Report

GAUGES = {
    "last_full_read_timestamp_seconds": "Every worktree has been read since then; 0 before that.",
    "file_watches": "Folders that are watched for file events.",
    "unwatched_worktrees": "Worktrees in which file events cannot work, so every scan reads them.",
}
COUNTERS = {"missed_changes": "Changes that a full read found and no file event had shown."}


class FileEventCollector(Collector):
    """Exports each repository's `EventCoverage`."""

    def __init__(self, report: Callable[[], Report]) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        report = self._report()
        gauges, counters = Families(GAUGES), Families(COUNTERS, "counter")
        for repo in report.repos:
            labels = {**repo.labels, "repo": repo.name}
            coverage = report.file_events.get(repo.path, EventCoverage())
            # A scan that has not completed has not read them all.
            scanned_at = repo.scanned_at or 0
            read_at = min(coverage.read_in_full_at or scanned_at, scanned_at)
            gauges.add("last_full_read_timestamp_seconds", labels, read_at)
            gauges.add("file_watches", labels, coverage.watches)
            gauges.add("unwatched_worktrees", labels, coverage.unwatched_worktrees)
            counters.add("missed_changes", labels, coverage.missed_changes, "_total")
        yield from gauges
        yield from counters
