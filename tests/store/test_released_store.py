"""A store that a release wrote opens whole. The sample is never regenerated; add one per format."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count

import msgspec
import pytest

from landwatch.config.folders import default_state_dir
from landwatch.model.gaps import Gap
from landwatch.store.formats import FORMAT_VERSION
from landwatch.store.observations import Observations
from landwatch.store.reading import stored_history, work_history
from landwatch.store.store import Store
from support.commands import PROJECT, scan_json
from support.scanning import scan_all

REPO = "/srv/sample/repo"

# Dies at one SQL statement of the first write, with a cache so small that pages reach the file.
DYING_WRITER = """
import os, pathlib, signal, sqlite3, sys
from landwatch.store.database import writing
connect, left = sqlite3.connect, int(sys.argv[2])
def count(_statement):
    global left
    if not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = traced
with writing(pathlib.Path(sys.argv[1])):
    pass
"""


def sample(version):
    return PROJECT / f"tests/fixtures/store-v{version}"


def opened(version):
    shutil.copytree(sample(version), default_state_dir(), dirs_exist_ok=True)
    return Store(default_state_dir())


@pytest.fixture
def store():
    return opened(1)


def as_written(query, version=1):
    address = f"{(sample(version) / 'store.sqlite3').as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True)) as connection:
        return connection.execute(query).fetchall()


def assert_keeps(loaded, written):
    """Later releases may add fields, and may drop none."""
    if isinstance(written, dict):
        for key, value in written.items():
            assert_keeps(loaded[key], value)
    elif isinstance(written, list):
        for pair in zip(loaded, written, strict=True):
            assert_keeps(*pair)
    else:
        assert loaded == written


def test_every_stored_value_is_read_back(store):
    assert_is_whole(store)


def test_a_crash_at_any_step_of_the_migration_loses_nothing(store):
    for step in count(1):
        command = [sys.executable, "-c", DYING_WRITER, store.state_dir, str(step)]
        status = subprocess.run(command).returncode
        assert_is_whole(store)
        if status != -signal.SIGKILL:
            break
    with closing(sqlite3.connect(store.state_dir / "store.sqlite3")) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()
    assert (status, version, step > 8) == (0, (FORMAT_VERSION,), True)


def test_the_gaps_between_its_scans_are_carried_over(store):
    with closing(sqlite3.connect(store.state_dir / "store.sqlite3")) as connection, connection:
        connection.execute("UPDATE scans SET time = time - 36000 WHERE number = 1")
    first, second, _ = stored_history(store.state_dir, REPO)
    (history,) = work_history(store.state_dir, 0, second.time)
    assert (history.watched_from, history.gaps) == (first.time, (Gap(first.time, second.time),))


def assert_is_whole(store):
    loaded = json.loads(msgspec.json.encode(store.load(REPO, Observations())))
    ((report,),) = as_written("SELECT report FROM repos")
    assert_keeps(loaded["report"], json.loads(report))
    memory = as_written("SELECT kind, key, value FROM memory")
    assert {kind for kind, _, _ in memory} >= {"clocks", "followed", "witnesses", "tasks", "jobs"}
    for kind, key, value in memory:
        assert_keeps(loaded["memory"][kind][key], json.loads(value))
    assert store.sightings() == {("/srv/sample/*", REPO)}
    errors = [scan.error for scan in stored_history(store.state_dir, "app")]
    assert (errors, store.error) == ([None, None, "timed out after 2m"], None)


def test_the_history_of_format_2_is_read_back():
    store = opened(2)
    loaded = store.load(REPO, Observations())
    (history,) = work_history(store.state_dir, 0, loaded.report.scanned_at + 1)
    ended = {piece.id: msgspec.to_builtins(piece) for piece in history.ended}
    written = as_written("SELECT key, value FROM history WHERE kind = 'piece'", 2)
    for key, value in written:
        assert_keeps(json.loads(json.dumps(ended[key])), json.loads(value))
    assert {piece.outcome for piece in history.ended} == {"landed", "lost", "closed", "discarded"}
    assert [piece.task for piece in history.open] == ["t1"]
    assert [(each.by, each.false_alarm) for each in history.closures] == [("sample", True)]
    assert (len(loaded.memory.followed), loaded.bad_rows, store.error) == (3, (), None)


def test_a_scan_carries_its_findings_on_and_adds_to_it(store):
    report = scan_json("/srv/sample/*")
    assert (report["path"], report["ok"]) == (REPO, False)
    assert ("lost_work", "lost") in {
        (each["check"], each["subject"]) for each in report["findings"]
    }
    assert [each["reason"] for each in report["closed"]] == ["superseded"]
    assert scan_all("/srv/sample/*").state_error is None
    assert len(stored_history(store.state_dir, REPO)) == 5
