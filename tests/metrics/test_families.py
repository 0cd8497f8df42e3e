"""No scrape has the same series twice: Prometheus would drop one of them."""

from prometheus_client import CollectorRegistry, generate_latest

from landwatch.metrics.families import Families
from landwatch.metrics.findings import ReportCollector
from support.web import NOW, Scanner, finding, scanned


def test_two_findings_on_one_branch_give_one_series_with_the_older_age():
    repo = scanned(finding("feat", 60), finding("feat", 900, "awaiting_merge"))
    registry = CollectorRegistry()
    registry.register(ReportCollector(Scanner(repo).report, lambda: NOW))

    lines = generate_latest(registry).decode().splitlines()

    assert [line for line in lines if line.startswith("landwatch_unmerged_branch_age")] == [
        'landwatch_unmerged_branch_age_seconds{branch="feat",repo="app"} 900.0'
    ]


def test_series_are_told_apart_as_prometheus_tells_them_apart():
    families = Families({"wait_seconds": "Help."}, "histogram")
    families.add("wait_seconds", {"a": "1", "b": "2"}, 5, "_sum")
    families.add("wait_seconds", {"b": "2", "a": "1", "team": ""}, 3, "_sum")
    families.add("wait_seconds", {"a": "1", "b": "2"}, 1, "_count")

    (family,) = families

    assert [(sample.name, sample.value) for sample in family.samples] == [
        ("landwatch_wait_seconds_sum", 5),
        ("landwatch_wait_seconds_count", 1),
    ]
