"""Metrics on how well each repository's forge can be read."""

from collections.abc import Callable, Iterator

from prometheus_client import Metric
from prometheus_client.registry import Collector

from landwatch.metrics.families import Families
from landwatch.model.report import Report

GAUGES = {
    "last_forge_success": "Whether the latest attempt to read the forge worked.",
    "last_forge_timestamp_seconds": "When the forge was last read; 0 before the first time.",
    "forge_quota_remaining": "What is left of the token's rate limit, where the forge says.",
}
COUNTERS = {"forge_requests": "Requests that were sent to the forge."}


class ForgeCollector(Collector):
    """Exports each repository's `ForgeStatus`."""

    def __init__(self, report: Callable[[], Report]) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        gauges, counters = Families(GAUGES), Families(COUNTERS, "counter")
        for repo in self._report().repos:
            if not (forge := repo.forge):
                continue
            labels = {**repo.labels, "repo": repo.name}
            if forge.read_at or forge.error:
                gauges.add("last_forge_success", labels, forge.error is None)
            gauges.add("last_forge_timestamp_seconds", labels, forge.read_at or 0)
            if forge.quota_remaining is not None:
                gauges.add("forge_quota_remaining", labels, forge.quota_remaining)
            counters.add("forge_requests", labels, forge.requests, "_total")
        yield from gauges
        yield from counters
