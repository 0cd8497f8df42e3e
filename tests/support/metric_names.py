"""The name of every series that the exporter can give, from the tables in landwatch.metrics."""

import pkgutil
from importlib import import_module

import landwatch.metrics
from landwatch.metrics.families import PREFIX

_SUFFIXES = {"GAUGES": [""], "COUNTERS": ["_total"], "HISTOGRAMS": ["_bucket", "_count", "_sum"]}

SERIES_NAMES = {
    PREFIX + name + suffix
    for module in pkgutil.iter_modules(landwatch.metrics.__path__, "landwatch.metrics.")
    for table, suffixes in _SUFFIXES.items()
    for name in getattr(import_module(module.name), table, ())
    for suffix in suffixes
}
