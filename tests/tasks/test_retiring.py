"""Tasks that ended long ago leave the scan, and come back when they must."""

import sqlite3
import time
from contextlib import closing

import pytest

from landwatch.config.folders import default_state_dir
from landwatch.ledger.append import append_event
from landwatch.ledger.closures import record_undo
from landwatch.store.database import FILE_NAME
from landwatch.store.observations import Observations
from landwatch.store.store import Store
from support.repos import DAY
from support.scanning import scan


def states(repo):
    return {task.id: task.state for task in scan(repo).declared.tasks}


def test_the_first_scan_retires_old_tasks_and_the_store_keeps_their_verdicts(board, repo):
    repo.age = 30 * DAY
    repo.branch("work")
    board.event("task.done", ago=30 * DAY, task="old", commit=repo.tip("work"))
    board.event("task.started", ago=30 * DAY, task="open")
    repo.squash("work")
    assert states(repo) == {"open": "running"}
    store = Store(default_state_dir())
    memory = store.load(str(repo), Observations()).memory
    assert (list(memory.tasks), memory.retired_tasks) == (["open"], {})

    repo.git("branch", "-D", "work")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    (file,) = board.ledger_dir.iterdir()
    file.rename(file.with_stem("renamed"))

    assert states(repo) == {"open": "running"}
    assert store.retired_tasks(str(repo), ["old", "open"])["old"].settled == "verified"


def test_an_open_task_whose_row_the_store_lost_is_still_reported(board, repo):
    board.event("task.started", task="open")
    scan(repo)
    with closing(sqlite3.connect(default_state_dir() / FILE_NAME)) as store, store:
        assert store.execute("DELETE FROM memory WHERE kind = 'tasks'").rowcount == 1

    assert states(repo) == {"open": "running"}


@pytest.mark.parametrize("comeback", ["undo", "event"])
def test_a_task_closed_long_ago_is_retired_until_something_is_said_of_it(board, comeback):
    board.event("task.failed", ago=20 * DAY, task="t", branch="gone")
    board.scan()
    fields = {"check": "blocked_task", "subject": "t", "reason": "given up"}
    fields["fingerprint"] = board.finding("blocked_task").fingerprint
    closure = append_event(board.ledger_dir, "closure.added", time=time.time() - 10 * DAY, **fields)
    assert (board.state(), board.state(), board.memory.tasks) == (None, None, {})

    if comeback == "undo":
        record_undo(board.ledger_dir, closure, by="test")
    else:
        board.event("task.blocked", task="t")

    assert board.late(later=DAY) == {("blocked_task", "t")}


def test_only_the_latest_settled_tasks_are_kept_in_the_scan(board, monkeypatch):
    monkeypatch.setattr("landwatch.checks.declared.MAX_SETTLED", 2)
    for name in "abc":
        board.event("task.started", task=name, change_optional=True)
        board.event("task.done", task=name, ago=-ord(name))
    for _ in range(2):
        assert board.scan().declared.by_state == {"no_change": 2}
        assert sorted(board.memory.tasks) == ["b", "c"]
