"""The index must never change an answer: each test compares it with reading the whole ledger."""

import json
import os
import random
import shutil

import pytest

from landwatch.ledger.events import TASK_TYPES
from landwatch.ledger.reader import Ledger

NAMES = [f"name{number}" for number in range(40)]
TYPES = [*sorted(TASK_TYPES), "job.started", "job.finished", "closure.added", "closure.undone"]
TYPES += ["lease.taken", "lease.released"]


@pytest.fixture(autouse=True)
def indexed_often(monkeypatch):
    monkeypatch.setattr("landwatch.ledger.reader.INDEX_EVERY", 10)
    monkeypatch.setattr("landwatch.ledger.index._PER_BUCKET", 4)


class Files:
    """A ledger of random events, and its index."""

    def __init__(self, folder, seed=0):
        self.folder, self.index = folder / "ledger", folder / "state/cache/ledger/index"
        self.folder.mkdir()
        self.random, self.count = random.Random(seed), 0

    def add(self, count, file="a.jsonl", ago=0):
        pick = self.random.choice
        with (self.folder / file).open("a") as stream:
            for _ in range(count):
                self.count += 1
                fields = {key: pick(NAMES) for key in ("task", "job", "branch", "subject")}
                fields |= {"type": pick(TYPES), "time": 1000 + self.count - ago, "by": pick("ab")}
                fields |= {"closure": str(self.random.randrange(self.count)), "note": "first"}
                fields |= {"until": 1050 + self.count, "check": "c", "reason": "r"}
                event = {"v": 1, "id": str(self.count), "outcome": "success", **fields}
                stream.write(json.dumps(event) + "\n")

    def read(self):
        ledger = Ledger(self.folder, self.index)
        ledger.refresh()
        return ledger

    def check(self, ledger=None):
        whole = Ledger(self.folder)
        whole.refresh()
        assert answers(ledger or self.read()) == answers(whole)


def answers(ledger):
    decisions = ledger.decisions
    by_name = [
        (ledger.tasks.get(name), decisions.closures_of(name), decisions.lease_on([name]))
        for name in NAMES
    ]
    closures = {closure.id: closure for closure in ledger.closures}
    return by_name, dict(ledger.tasks), ledger.jobs, closures, ledger.skipped_lines


@pytest.fixture
def files(tmp_path):
    files = Files(tmp_path)
    files.add(200)
    files.read()
    return files


def test_with_an_index_only_new_events_are_read(files):
    assert files.read().bytes_read == 0
    files.add(1, "b.jsonl")

    assert files.read().bytes_read == (files.folder / "b.jsonl").stat().st_size
    assert files.index.parents[2].stat().st_mode & 0o077 == 0
    files.check()


@pytest.mark.parametrize("seed", range(4))
def test_whatever_happens_to_the_files_every_reader_agrees_with_the_ledger(tmp_path, seed):
    files = Files(tmp_path, seed)
    serving = files.read()

    def append(text):
        with (files.folder / "a.jsonl").open("a") as stream:
            stream.write(text)

    steps = [
        *[lambda: files.add(files.random.randrange(30))] * 4,
        lambda: files.add(3, "b.jsonl"),
        lambda: files.add(1, f"late{files.count}.jsonl", ago=20.5),
        lambda: append('{"torn'),
        lambda: append("\n" + (files.folder / "a.jsonl").read_text().partition("\n")[0] + "\n"),
        lambda: (files.folder / "b.jsonl").unlink(missing_ok=True),
        lambda: files.index.unlink(missing_ok=True),
    ]
    files.add(1)
    for _ in range(40):
        files.random.choice(steps)()
        files.check()
        serving.refresh()
        files.check(serving)


@pytest.mark.parametrize("grows", [False, True])
def test_an_edit_in_place_is_noticed_even_if_it_keeps_the_size_and_the_date(files, grows):
    file = files.folder / "a.jsonl"
    before = file.stat()
    with file.open("r+") as stream:
        text = stream.read().replace("name1", "name2", 100)
        stream.seek(0)
        stream.write(text)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    files.add(grows)

    files.check()


def test_damage_anywhere_in_the_index_changes_no_answer(files):
    sound = files.index.read_bytes()
    files.add(5)
    for place in (*range(0, len(sound), len(sound) // 40), *range(len(sound) - 16, len(sound))):
        flipped = sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :]
        zeroed = sound[:place] + bytes(len(sound[place : place + 64])) + sound[place + 64 :]
        for damaged in (flipped, zeroed, sound[:place]):
            files.index.write_bytes(damaged)
            files.check()


def test_a_damaged_index_is_replaced_when_it_is_next_saved(files):
    with files.index.open("r+b") as stream:
        stream.write(bytes(200))
    files.add(20)
    files.check()

    assert files.read().bytes_read == 0


def test_a_state_folder_that_cannot_be_written_only_costs_time(files):
    shutil.rmtree(files.index.parents[2])
    files.index.parents[2].touch()

    files.check()


def test_changed_tasks_are_told_from_a_position_unless_the_ledger_was_rewritten(files):
    file, position = files.folder / "a.jsonl", files.read().position
    assert files.read().tasks_changed_since(position) == set()
    event = {"v": 1, "id": "new", "time": 5000, "type": "task.started", "task": "new"}
    file.write_text(file.read_text() + json.dumps(event))
    assert files.read().tasks_changed_since(position) == {"new"}

    file.write_text(file.read_text().replace("first", "other", 1))

    assert files.read().tasks_changed_since(position) is None
