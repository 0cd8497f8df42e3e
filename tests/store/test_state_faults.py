"""The state folder under crashes, damage and a full disk."""

import json
import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from landwatch.config.folders import default_state_dir
from landwatch.model.errors import LandwatchError
from landwatch.scanner.scan import RepoScanner
from landwatch.store.losses import FILE_NAME
from landwatch.store.store import Store
from support.commands import LANDWATCH, landwatch
from support.history import outcomes, recorded
from support.repos import Repo
from support.scanning import findings, scan, scan_all

# Forked from one process that has its imports done, so that every kill lands inside a scan.
KILLER = """
import os, random, signal, sys, time
from landwatch.config.load import Flags, load_config
from landwatch.scanner.once import scan_once
config = load_config(Flags(repos=(sys.argv[1],)))
started = time.monotonic()
scan_once(config)
one_scan, chance = time.monotonic() - started, random.Random(0)
for line in sys.stdin:
    if not (child := os.fork()):
        while True:
            scan_once(config)
    time.sleep(chance.uniform(0, 2 * one_scan))
    os.kill(child, signal.SIGKILL)
    print(os.waitpid(child, 0)[1], flush=True)
"""


@pytest.fixture
def store():
    return default_state_dir() / FILE_NAME


@pytest.fixture
def remembered(repo):
    """A repository with work that only the store knows about."""
    repo.branch("lost")
    findings(repo)
    repo.git("branch", "-D", "lost")
    repo.branch("open")
    assert "lost_work:lost" in findings(repo)
    return repo


@pytest.mark.parametrize("kills", [12, pytest.param(100, marks=pytest.mark.slow)])
def test_kills_lose_no_first_seen_time_followed_tip_closure_or_ending(remembered, store, kills):
    repo = remembered
    repo.branch("closed")
    landwatch("close", "-C", repo, "closed", "--reason", "no")
    busy = repo.worktree("busy")
    since = findings(repo)["lost_work:lost"].since
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([sys.executable, "-c", KILLER, repo], **pipes) as killer:
        for number in range(kills):
            if number % 4 == 0:
                busy.commit({"work.txt": str(number)})
            killer.stdin.write("\n")
            assert int(killer.stdout.readline()) == signal.SIGKILL
            with closing(sqlite3.connect(store)) as connection:
                assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    report = scan_all(repo)
    found = {each.subject: each.since for each in report.repos[0].findings}
    assert report.state_error is None
    assert (found.keys(), found["lost"]) == ({"lost", "open", "busy"}, since)
    assert [each.finding.subject for each in report.repos[0].closed] == ["closed"]
    expected = [("busy", "open"), ("closed", "closed"), ("lost", "lost"), ("open", "open")]
    assert outcomes(repo) == expected
    assert report.repos[0].history.agents["unknown"].ended == {"lost": 1, "closed": 1}


def overwrite(store, start):
    content = store.read_bytes()
    store.write_bytes(content[:start] + random.Random(0).randbytes(len(content) - start))


def execute(store, statement):
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute(statement)


@pytest.mark.parametrize(
    "damage",
    [
        lambda store: overwrite(store, 0),
        lambda store: overwrite(store, 4096),
        lambda store: os.truncate(store, 5000),
        lambda store: execute(store, "DROP TABLE scans"),
    ],
    ids=["header", "pages", "cut short", "table"],
)
def test_a_damaged_store_is_set_aside_and_reported_until_someone_removes_it(
    remembered, store, damage
):
    damage(store)
    damaged = store.read_bytes()
    landwatch("explain", "-C", remembered, "open")
    assert (store.read_bytes(), [*store.parent.glob("*.damaged-*")]) == (damaged, [])
    for _ in range(2):
        report = scan_all(remembered)
        assert "open" in {finding.subject for finding in report.repos[0].findings}
        assert "set aside" in report.state_error
    (kept,) = store.parent.glob("*.damaged-*")
    assert kept.read_bytes() == damaged
    kept.unlink()
    assert scan_all(remembered).state_error is None


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE memory SET value = x'7b' WHERE repo = 2 AND kind = 'clocks'",
        "UPDATE memory SET value = 7 WHERE repo = 2 AND kind = 'history coverage'",
        "UPDATE memory SET value = x'22ff22' WHERE repo = 2 AND kind = 'history pieces'",
        "UPDATE repos SET report = '[]' WHERE id = 2",
    ],
)
def test_a_bad_row_costs_only_that_row(remembered, store, tmp_path, damage):
    other = Repo.create(tmp_path / "other")
    other.branch("gone")
    findings(other)
    other.git("branch", "-D", "gone")
    findings(other)
    execute(store, damage)
    before = store.read_bytes()
    assert landwatch("explain", "-C", other, "main").returncode == 0
    assert landwatch("history").returncode == 0
    assert (store.read_bytes(), [*store.parent.glob("store.sqlite3.*")]) == (before, [])
    for _ in range(2):
        report = scan_all(remembered, other)
        found = {each.subject for repo in report.repos for each in repo.findings}
        assert found == {"lost", "open", "gone"}
        assert "some rows of the store could not be read" in report.state_error
    (kept,) = store.parent.glob("store.sqlite3.*")
    kept.unlink()
    assert scan_all(remembered, other).state_error is None


def test_a_report_counts_the_records_that_it_cannot_read(remembered, store):
    execute(store, "UPDATE history SET value = x'7b' WHERE kind = 'piece'")
    execute(store, "UPDATE outcomes SET body = id")
    history = recorded()
    assert ([each.subject for each in history.open], history.unreadable_rows) == (["open"], 1)
    assert "the record of this scan cannot be read" in landwatch("history").stdout


@pytest.mark.parametrize("loss", [lambda store: os.truncate(store, 0), os.unlink])
def test_an_emptied_store_says_that_memory_was_lost(remembered, store, tmp_path, loss):
    remembered.git("merge", "-q", "open")
    loss(store)
    assert "memory was lost" in Store(store.parent).error
    for _ in range(2):
        done = landwatch("scan", "--textfile", tmp_path / "m.prom", remembered)
        assert "memory was lost" in done.stderr
        assert "nothing is late" not in done.stdout.lower()
        assert "landwatch_state_healthy 0.0" in (tmp_path / "m.prom").read_text()
    (notice,) = store.parent.glob("*.lost-*")
    notice.unlink()
    assert scan_all(remembered).state_error is None


def test_a_store_whose_first_write_was_cut_short_has_lost_nothing(repo, store):
    store.parent.mkdir(parents=True, exist_ok=True)
    store.touch()
    assert scan_all(repo).state_error is None


def test_an_old_sqlite_is_named_and_not_taken_for_damage(remembered, store, monkeypatch):
    before = store.read_bytes()
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    report = scan_all(remembered)
    assert (report.repos[0].ok, "needs 3.24 or later" in report.state_error) == (True, True)
    assert (store.read_bytes(), [*store.parent.glob("store.sqlite3.*")]) == (before, [])


def test_verdicts_are_saved_by_a_scan_that_then_fails(repo, store, monkeypatch):
    def fail(*_):
        raise LandwatchError("timed out")

    repo.branch("squashed")
    repo.squash("squashed")
    monkeypatch.setattr(RepoScanner, "evaluate", fail)
    assert scan(repo).error == "timed out"
    (verdicts,) = store.parent.glob("cache/*/verdicts")
    assert repo.tip("squashed").encode() in verdicts.read_bytes()


def test_a_scan_in_which_nothing_changed_writes_only_its_times(remembered, store):
    scan(remembered)
    watched = "AFTER INSERT ON memory", "AFTER INSERT ON history", "AFTER UPDATE OF report ON repos"
    execute(store, "CREATE TABLE written (kind TEXT)")
    for number, (event, kind) in enumerate(zip(watched, ("new.kind", "1", "2"), strict=True)):
        action = f"INSERT INTO written VALUES ({kind})"
        execute(store, f"CREATE TRIGGER t{number} {event} BEGIN {action}; END")
    scan(remembered)
    with closing(sqlite3.connect(store)) as connection:
        written = {kind for (kind,) in connection.execute("SELECT kind FROM written")}
    assert written == {"history coverage", "report times"}


def test_a_damaged_or_deleted_cache_changes_no_answer(remembered, store):
    remembered.branch("squashed")
    remembered.squash("squashed")
    expected = findings(remembered)
    patterns = ("verdicts", "index", "config", "HEAD", "alternates", "*")
    for pattern, content in [*((each, b"junk" * 20) for each in patterns), ("*", b"")]:
        for file in (store.parent / "cache").rglob(pattern):
            if file.is_file():
                file.write_bytes(content)
        assert findings(remembered) == expected, pattern
    shutil.rmtree(store.parent / "cache")
    assert findings(remembered) == expected


def test_a_state_folder_that_cannot_be_made_stops_no_scan(repo, tmp_path):
    repo.branch("work")
    (tmp_path / "file").touch()
    done = landwatch(
        "scan", "--state-dir", tmp_path / "file/state", "--textfile", tmp_path / "m.prom", repo
    )
    assert done.returncode == 1
    assert "cannot use the state folder" in done.stderr
    assert "landwatch_state_healthy 0.0" in (tmp_path / "m.prom").read_text()


def test_a_store_that_cannot_grow_still_answers_from_what_it_holds(remembered, store):
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8192, 8192))

    command = [*LANDWATCH, "scan", "--json", remembered]
    done = subprocess.run(command, capture_output=True, preexec_fn=little_room)
    document = json.loads(done.stdout)
    assert {each["subject"] for each in document["repos"][0]["findings"]} == {"lost", "open"}
    assert "cannot use the state folder" in document["state_error"]
    assert scan_all(remembered).state_error is None


def test_a_read_only_state_folder_still_answers_from_what_it_holds(remembered, store):
    subprocess.run(["chmod", "-R", "a-w", store.parent], check=True)
    # Root ignores file modes unless it gives up that power.
    as_anyone = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    done = subprocess.run(
        [*as_anyone, *LANDWATCH, "scan", "--json", remembered], capture_output=True
    )
    subprocess.run(["chmod", "-R", "u+w", store.parent], check=True)
    document = json.loads(done.stdout)
    assert {each["subject"] for each in document["repos"][0]["findings"]} == {"lost", "open"}
    assert "Permission denied" in document["state_error"]


def test_a_store_from_a_newer_version_is_refused_untouched(remembered, store):
    execute(store, "PRAGMA user_version = 99")
    before = store.read_bytes()
    for command in (
        ["scan", "--textfile", store.parent / "m.prom"],
        ["serve", "--web.listen-address=127.0.0.1:0"],
        ["history"],
    ):
        done = landwatch(*command, remembered)
        assert done.returncode == 3
        assert "from a newer landwatch" in done.stderr
    assert store.read_bytes() == before
    assert not [*store.parent.glob("*.damaged-*"), *store.parent.glob("*.prom")]
