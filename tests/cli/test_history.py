"""Every scan leaves a record, and `landwatch history` shows when there was none."""

import json
import time

from landwatch.config.folders import default_state_dir
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.store import scans as history
from landwatch.store.observations import Observations
from landwatch.store.reading import stored_history
from landwatch.store.store import Store
from support.commands import landwatch
from support.scanning import scan


def record(minutes_ago, error=None, interval=60):
    when, counts = time.time() - 60 * minutes_ago, {} if error else {"unmerged_branch": 0}
    scanned = ScanRecord(
        repo="app",
        time=when,
        duration=0.2,
        interval=interval,
        error=error,
        findings=counts,
        late=counts,
    )
    report = RepoReport(name="app", path="/app")
    assert Store(default_state_dir()).save(Observations(), Observations(report), scanned)


def outcomes():
    rows = landwatch("history").stdout.splitlines()[2:]
    return [next(word for word in row.split() if word in ("ok", "FAILED", "GAP")) for row in rows]


def test_scans_that_found_nothing_and_scans_that_failed_are_recorded(repo):
    scan(repo)
    repo.branch("work")
    scan(repo)
    scan(repo, trunk="nope")
    empty, late, failed = json.loads(landwatch("history", "--json", repo).stdout)["repos"][0][
        "scans"
    ]
    assert empty["findings"]["unmerged_branch"] == 0
    assert late["late"]["unmerged_branch"] == 1
    assert (failed["ok"], failed["findings"]) == (False, {})


def test_silence_and_failures_are_gaps_and_so_is_the_time_since_the_last_scan():
    for minutes in (100, 99, 98, 60, 59):
        record(minutes)
    for minutes in range(58, 50, -1):
        record(minutes, "timed out")
    record(50)
    assert outcomes() == ["ok", "GAP", "ok", "GAP", "FAILED", "ok", "GAP"]


def test_scans_from_cron_are_held_to_their_usual_spacing():
    for minutes in (200, 190, 180, 170, 20, 10):
        record(minutes, interval=None)
    assert outcomes() == ["ok", "GAP", "ok"]


def test_no_record_at_all_is_said_plainly():
    assert "nobody has looked" in landwatch("history").stdout


def test_retention_is_bounded(monkeypatch):
    monkeypatch.setattr(history, "KEPT_SCANS", 3)
    for minutes in range(6):
        record(minutes, f"error {minutes}")
    assert [each.error for each in stored_history(default_state_dir(), "app")] == [
        "error 3",
        "error 4",
        "error 5",
    ]
