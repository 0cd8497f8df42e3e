"""Watched time, gaps, totals and how long they are kept."""

import time
from contextlib import contextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families

import support.history
from landwatch.store import scans
from support.commands import landwatch
from support.history import outcomes, recorded
from support.repos import DAY, HOUR
from support.scanning import scan


@contextmanager
def serving(repo, machine):
    """Yields a function that waits, scans as a server does, and returns the history's summary."""
    with support.history.serving(repo, 600) as scan_again:

        def after(seconds):
            machine.wait(seconds)
            return scan_again().history

        yield after


def minutes_late(history, subject="work"):
    return round(history.watched_late("unmerged_branch", subject) / 60)


def test_only_watched_time_counts_and_it_outlives_restarts_and_renames(repo, machine):
    repo.branch("work")
    with serving(repo, machine) as after:
        assert [minutes_late(after(wait)) for wait in (0, 600, 8 * HOUR, 600)] == [0, 10, 10, 20]
    with serving(repo, machine) as after:
        assert minutes_late(after(600)) == 20
        repo.git("branch", "-m", "work", "renamed")
        assert minutes_late(after(600), "renamed") == 30
    assert [round((gap.end - gap.start) / HOUR) for gap in recorded().gaps] == [8]
    assert [alarm.subject for alarm in recorded().alarms] == ["renamed"]


def test_single_scans_count_too_but_not_while_the_finding_is_taken(repo, machine):
    repo.branch("work")
    scan(repo)
    machine.wait(600)
    assert minutes_late(scan(repo).history) == 10
    assert landwatch("take", "-C", repo, "work", "--by", "ann", "--for", "25m").returncode == 0
    for expected in (10, 20):
        machine.wait(600)
        assert minutes_late(scan(repo).history) == expected


def test_the_report_that_resolves_a_late_finding_says_how_it_ended(repo, machine):
    repo.branch("work")
    scan(repo)
    squash = repo.squash("work")
    (ending,) = scan(repo).history.endings.values()
    assert (ending.check, ending.outcome, ending.commit) == ("unmerged_branch", "landed", squash)
    machine.wait(601)
    assert scan(repo).history.endings == {}


def test_history_and_gaps_outlive_the_scans_by_400_days(repo, machine, monkeypatch):
    monkeypatch.setattr(scans, "KEPT_SCANS", 1)
    monkeypatch.setattr(scans, "_SWEEP_EVERY", 1)
    repo.branch("work")
    scan(repo)
    machine.wait(DAY)
    repo.squash("work")
    scan(repo)
    first_gap = recorded().gaps[0]
    machine.wait(399 * DAY)
    assert (outcomes(repo), recorded().gaps[0]) == ([("work", "landed")], first_gap)
    assert recorded(since=time.time() - DAY).ended == ()
    machine.wait(2 * DAY)
    assert (outcomes(repo), first_gap in recorded().gaps) == ([], False)
    assert scan(repo).history.agents["unknown"].ended == {"landed": 1}


def test_the_metrics_survive_restarts(repo, tmp_path):
    for name in ("codex/a", "wrong"):
        repo.branch(name)
    scan(repo)
    repo.squash("codex/a")
    landwatch("close", "-C", repo, "wrong", "--reason", "no", "--false-alarm")
    scan(repo)
    landwatch("scan", "--textfile", tmp_path / "m.prom", repo)
    values = {
        (sample.name, *(v for k, v in sorted(sample.labels.items()) if k != "repo")): sample.value
        for family in text_string_to_metric_families((tmp_path / "m.prom").read_text())
        for sample in family.samples
    }
    assert values["landwatch_work_ended_total", "codex", "landed"] == 1
    assert values["landwatch_work_ended_total", "codex", "lost"] == 0
    assert values["landwatch_work_ended_total", "unknown", "closed"] == 1
    assert values["landwatch_false_alarms_total", "unmerged_branch"] == 1
    buckets = ("3600.0", "14400.0", "+Inf")
    name = "landwatch_time_to_land_seconds"
    assert [values[f"{name}_bucket", "codex", le] for le in buckets] == [0, 1, 1]
    assert values[f"{name}_sum", "codex"] == pytest.approx(2 * HOUR, abs=60)
