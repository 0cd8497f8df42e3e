"""Metric families, built afresh for each scrape so that nothing deleted lingers."""

from collections.abc import Iterator, Mapping
from typing import Literal

from prometheus_client import Metric
from prometheus_client.samples import Sample

PREFIX = "landwatch_"

_Series = tuple[str, frozenset[tuple[str, str]]]


class Families:
    """Metrics of one type, in which no series can appear twice.

    The series of one metric may differ in their label names, as configured labels make them.
    """

    def __init__(
        self,
        help_by_name: Mapping[str, str],
        kind: Literal["gauge", "counter", "histogram"] = "gauge",
    ) -> None:
        self._help = help_by_name
        self._kind = kind
        self._samples: dict[str, dict[_Series, Sample]] = {name: {} for name in help_by_name}

    def add(self, name: str, labels: dict[str, str], value: float, suffix: str = "") -> None:
        """A series that is added again keeps the larger value, so an age is that of the oldest.

        `suffix` is `_total` for a counter, and `_bucket`, `_count` or `_sum` for a histogram.
        """
        # To Prometheus, a label with an empty value is the same as no label.
        pairs = labels.items()
        series = (suffix, frozenset(pairs if all(labels.values()) else (p for p in pairs if p[1])))
        samples = self._samples[name]
        if series not in samples or value > samples[series].value:
            samples[series] = Sample(PREFIX + name + suffix, labels, float(value))

    def __iter__(self) -> Iterator[Metric]:
        for name, samples in self._samples.items():
            if samples:
                family = Metric(PREFIX + name, self._help[name], self._kind)
                family.samples.extend(samples.values())
                yield family
