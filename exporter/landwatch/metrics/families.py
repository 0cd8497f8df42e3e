"""Metric families, built afresh for each scrape so that nothing deleted lingers."""

from collections.abc import Iterator, Mapping

from prometheus_client import Metric
from prometheus_client.samples import Sample

PREFIX = "landwatch_"


class Families:
    """Gauges whose series may differ in their label names, as configured labels make them."""

    def __init__(self, help_by_name: Mapping[str, str]) -> None:
        self._families = {
            name: Metric(PREFIX + name, text, "gauge") for name, text in help_by_name.items()
        }

    def add(self, name: str, labels: dict[str, str], value: float) -> None:
        family = self._families[name]
        family.samples.append(Sample(family.name, labels, float(value)))

    def __iter__(self) -> Iterator[Metric]:
        return (family for family in self._families.values() if family.samples)
