"""The metrics of work that has ended. They come from the store, so they survive restarts."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from landwatch.metrics.families import Families
from landwatch.model.agents import UNKNOWN
from landwatch.model.history import TIME_TO_LAND_BUCKETS, AgentTotals
from landwatch.model.report import Report
from landwatch.model.work import WorkOutcome

COUNTERS = {
    "work_ended": "Pieces of work that have ended, by outcome.",
    "false_alarms": "Findings that were closed as false alarms.",
}
HISTOGRAMS = {"time_to_land_seconds": "Time from a piece of work's first change to trunk."}


class HistoryCollector(Collector):
    """Exports each repository's running totals."""

    def __init__(self, report: Callable[[], Report]) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        counters, histograms = Families(COUNTERS, "counter"), Families(HISTOGRAMS, "histogram")
        for repo in self._report().repos:
            if repo.scanned_at is None:
                continue
            labels, history = {**repo.labels, "repo": repo.name}, repo.history
            # Series start at zero, or `increase` would miss the first of each kind.
            for check in dict.fromkeys((*repo.checks, *history.false_alarms)):
                count = history.false_alarms.get(check, 0)
                counters.add("false_alarms", {**labels, "check": check}, count, "_total")
            at_work = {finding.agent or UNKNOWN: AgentTotals() for finding in repo.findings}
            for agent, totals in ({UNKNOWN: AgentTotals()} | at_work | history.agents).items():
                own = {**labels, "agent": agent}
                for outcome in get_args(WorkOutcome):
                    count = totals.ended.get(outcome, 0)
                    counters.add("work_ended", {**own, "outcome": outcome}, count, "_total")
                _add_times(histograms, own, totals)
        yield from counters
        yield from histograms


def _add_times(histograms: Families, labels: dict[str, str], totals: AgentTotals) -> None:
    name, landed = "time_to_land_seconds", totals.ended.get("landed", 0)
    bounds = (*TIME_TO_LAND_BUCKETS, float("inf"))
    for bound, count in zip(bounds, (*totals.landed_within, landed), strict=True):
        le = floatToGoString(bound)  # type: ignore[no-untyped-call]
        histograms.add(name, {**labels, "le": le}, count, "_bucket")
    histograms.add(name, labels, landed, "_count")
    histograms.add(name, labels, totals.seconds_to_land, "_sum")
