"""A store that a release wrote opens whole. The sample is never regenerated; add one per format."""

import json
import shutil
import sqlite3
from contextlib import closing

import msgspec
import pytest

from landwatch.config.folders import default_state_dir
from landwatch.store.observations import Observations
from landwatch.store.reading import stored_history
from landwatch.store.store import Store
from support.commands import PROJECT, scan_json
from support.scanning import scan_all

SAMPLE = PROJECT / "tests/fixtures/store-v1"
REPO = "/srv/sample/repo"


@pytest.fixture
def store():
    shutil.copytree(SAMPLE, default_state_dir())
    return Store(default_state_dir())


def as_written(query):
    address = f"{(SAMPLE / 'store.sqlite3').as_uri()}?immutable=1"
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


def test_a_scan_carries_its_findings_on_and_adds_to_it(store):
    report = scan_json("/srv/sample/*")
    assert (report["path"], report["ok"]) == (REPO, False)
    assert ("lost_work", "lost") in {
        (each["check"], each["subject"]) for each in report["findings"]
    }
    assert [each["reason"] for each in report["closed"]] == ["superseded"]
    assert scan_all("/srv/sample/*").state_error is None
    assert len(stored_history(store.state_dir, REPO)) == 5
