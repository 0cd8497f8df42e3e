import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from landwatch.ledger.append import append_event
from landwatch.ledger.closures import record_closure, record_undo
from landwatch.ledger.events import TASK_TYPES, Event
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import Attempt, Task, TaskStart
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Closure
from support.commands import PROJECT


def line(task, type="task.started", time=1000, **fields):
    event = {"v": 1, "id": f"{task} {type} {time}", "time": time, "type": type, "task": task}
    return json.dumps(event | fields).encode() + b"\n"


def add(file, *lines):
    with file.open("ab") as stream:
        stream.writelines(lines)


def read(folder):
    ledger = Ledger(folder)
    ledger.refresh()
    return ledger


def test_the_sample_of_version_1_opens_whole():
    ledger, start = read(PROJECT / "tests/fixtures/ledger-v1"), 1767582000

    assert ledger.skipped_lines == 0
    assert ledger.tasks["login"] == Task(
        id="login",
        origin=TaskStart(start, "0" * 40, ("a" * 40,)),
        attempts=(Attempt(start, 1000, 0.25, "test_login"), Attempt(start + 180, 2000)),
        claim="done",
        claimed_at=start + 240,
        updated_at=start + 240,
        branch="agent/login",
        worktree="/srv/trees/login",
        commit="b" * 40,
        deadline_seconds=7200,
        max_attempts=3,
        max_files=20,
        max_tokens=500000,
        max_cost=5,
    )
    survey, reader = ledger.tasks["survey"], ledger.tasks["reader"]
    assert (survey.claim, survey.note) == ("blocked", "which year?")
    assert survey.expect_file == "/srv/survey.md"
    assert (reader.claim, reader.change_optional, reader.standing) == ("running", True, True)
    assert reader.shared
    run = ledger.jobs["digest"].latest
    assert (run.outcome, run.started_at, run.ended_at) == ("degraded", start + 660, start + 720)
    assert ledger.closures == [
        Closure(
            id=f"{13:024x}",
            time=start + 780,
            check="unmerged_branch",
            subject="spike",
            fingerprint="f1",
            reason="a spike",
            by="ops",
            until=start + 780 + 86400,
        )
    ]


def test_the_documented_shell_script_writes_a_ledger(repo):
    script = re.search(r"```sh\n(.*?)```", (PROJECT / "docs/ledger.md").read_text(), re.S)[1]

    subprocess.run(["sh", "-euc", script], cwd=repo.worktree("elsewhere"), check=True)

    ledger = read(repo.path / ".git/landwatch/ledger")
    task = ledger.tasks["login"]
    assert (task.claim, task.branch, task.attempts[0].tokens) == ("done", "agent/login", 310000)
    assert (ledger.jobs["digest"].latest.outcome, ledger.skipped_lines) == ("success", 0)


@pytest.mark.parametrize(
    "bad",
    [
        b'{"v": 1, "id": "torn", "ti\n',
        b"\xff\xfe\x00 not text\n",
        b"[]\n",
        b'{"v": 1, "x": ' + b"[" * 30_000 + b"\n",
        line("bad", v=2),
        line("bad", tokens="many"),
        line("bad", tokens=-1),
        line("bad", time="yesterday"),
        line("bad", time="0001-01-01T00:00:00Z"),
        line("bad", commit="--all"),
        line(None),
        line("bad", note="x" * 70_000),
        line("bad", note="x" * 3_000_000),
    ],
    ids=range(13),
)
def test_a_bad_line_is_skipped_and_counted_and_the_rest_is_read(tmp_path, bad):
    add(tmp_path / "a.jsonl", line("before"), bad, line("after"))

    ledger = read(tmp_path)

    assert (list(ledger.tasks), ledger.skipped_lines) == (["before", "after"], 1)


def test_what_a_later_release_or_an_editor_adds_is_no_fault(tmp_path):
    add(
        tmp_path / "a.jsonl",
        b"\xef\xbb\xbf" + line("a", novel=[1]).replace(b"\n", b"\r\n"),
        b"\r\n",
        line("b", type="task.novel", tokens={"in": 1}),
        line("c", time="2026-01-05T04:00:00+01:00").rstrip(),
    )

    ledger = read(tmp_path)

    assert (list(ledger.tasks), ledger.skipped_lines) == (["a", "c"], 0)
    assert ledger.tasks["c"].claimed_at == 1767582000


def test_a_repeated_id_counts_once(tmp_path):
    for type, name in (("task.started", "1"), ("task.failed", "2"), ("task.started", "1")):
        assert append_event(tmp_path, type, id=name, task="t") == name

    assert read(tmp_path).tasks["t"].claim == "failed"


def test_a_closure_holds_until_it_is_undone(tmp_path):
    fields = {"check": "old_stash", "fingerprint": "f", "reason": "r", "by": "me", "until": None}
    first, second = (record_closure(tmp_path, subject=name, **fields) for name in "ab")
    record_undo(tmp_path, first, by="me")

    assert [closure.id for closure in read(tmp_path).closures] == [second]


def test_a_refresh_reads_only_what_is_new(tmp_path):
    add(tmp_path / "a.jsonl", *(line(f"t{n}") for n in range(5000)))
    ledger = read(tmp_path)
    before = ledger.bytes_read
    ledger.refresh()
    assert ledger.bytes_read == before

    add(tmp_path / "a.jsonl", line("new"))
    ledger.refresh()

    assert len(ledger.tasks) == 5001
    assert ledger.bytes_read - before < 500


def test_a_replaced_truncated_or_removed_file_is_noticed(tmp_path):
    file = tmp_path / "a.jsonl"
    add(file, line("one"), line("two"))
    ledger = read(tmp_path)
    for names in (["ONE", "TWO", "more"], ["one"]):
        file.write_bytes(b"".join(map(line, names)))
        ledger.refresh()
        assert list(ledger.tasks) == names

    file.unlink()
    ledger.refresh()

    assert ledger.tasks == {}


def test_a_missing_ledger_is_empty_but_an_unreadable_one_is_an_error(tmp_path):
    assert read(tmp_path / "missing").tasks == {}
    assert not (tmp_path / "missing").exists()

    os.mkfifo(tmp_path / "pipe.jsonl")
    for folder in (tmp_path, tmp_path / "pipe.jsonl"):
        with pytest.raises(LandwatchError, match=r"cannot read the ledger at .*pipe\.jsonl"):
            read(folder)


def test_an_event_that_another_host_delivers_late_takes_its_place_in_time(tmp_path):
    add(tmp_path / "a.jsonl", line("t", "task.done", 2000))
    ledger = read(tmp_path)
    add(tmp_path / "b.jsonl", line("t", "task.started", 1000))

    ledger.refresh()

    assert ledger.tasks == read(tmp_path).tasks
    assert (ledger.tasks["t"].claim, len(ledger.tasks["t"].attempts)) == ("done", 1)


def test_an_event_from_the_future_does_not_hold_back_its_file(tmp_path):
    add(tmp_path / "a.jsonl", line("future", time=9e9), line("t", "task.started", 1000))
    add(tmp_path / "b.jsonl", line("t", "task.done", 2000))

    assert read(tmp_path).tasks["t"].claim == "done"


TYPES = [*sorted(TASK_TYPES), "job.started", "job.finished", "closure.added", "closure.undone"]
VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)
EVENTS = st.builds(
    lambda usual, odd: json.dumps({"v": 1, "check": "c", "subject": "s"} | usual | odd).encode(),
    st.fixed_dictionaries(
        {
            "id": st.integers(0, 50),
            "time": st.integers(0, 5),
            "type": st.sampled_from(TYPES),
            "outcome": st.sampled_from(["success", "failed"]),
            **dict.fromkeys(("task", "job", "reason", "branch"), st.sampled_from("ab")),
        }
    ),
    st.dictionaries(st.sampled_from(Event.__struct_fields__), VALUES, max_size=2),
)


@settings(max_examples=100)
@given(st.lists(EVENTS | st.binary(max_size=20), max_size=12), st.integers(20, 400))
def test_any_bytes_read_the_same_in_pieces_as_at_once(lines, size):
    content = b"\n".join(lines) + b"\n" + line("last")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        growing = Ledger(folder)
        for start in range(0, len(content), size):
            add(folder / "a.jsonl", content[start : start + size])
            growing.refresh()
        whole = read(folder)

    assert "last" in whole.tasks
    parts = ((dict(e.tasks), e.jobs, e.closures, e.skipped_lines) for e in (growing, whole))
    assert len(set(map(msgspec.json.encode, parts))) == 1
