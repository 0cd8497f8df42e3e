import os
import resource
import subprocess
import sys

import pytest

from landwatch.ledger.append import append_event
from landwatch.ledger.reader import Ledger
from landwatch.model.errors import LandwatchError, UsageError
from support.commands import LANDWATCH

# A kill seldom lands inside a write, so the doomed writers make sure of it: each writes half a
# line and dies, while the others go on.
WRITERS = """
import os, signal, sys
from pathlib import Path
from landwatch.ledger.append import append_event

def tear(descriptor, data):
    write(descriptor, data[: len(data) // 2])
    os.kill(os.getpid(), signal.SIGKILL)

write = os.write
gate, opener = os.pipe()
for writer in range(50):
    if os.fork() == 0:
        os.close(opener)
        os.read(gate, 1)
        for number in range(20):
            if writer % 5 == 0 and number == writer // 5 + 5:
                os.write = tear
            task = f"{writer}-{number}"
            append_event(Path(sys.argv[1]), "task.started", task=task, note="x" * 500 * number)
            write(1, f"{task}\\n".encode())
        os._exit(0)
os.close(opener)
for _ in range(50):
    os.wait()
"""


def read(folder):
    ledger = Ledger(folder)
    ledger.refresh()
    return ledger


def test_fifty_writers_some_killed_mid_write_lose_no_acknowledged_event(tmp_path):
    command = [sys.executable, "-c", WRITERS, tmp_path / "ledger"]
    acknowledged = subprocess.run(
        command, capture_output=True, text=True, check=True
    ).stdout.split()

    ledger = read(tmp_path / "ledger")

    assert len(acknowledged) == 40 * 20 + sum(range(5, 15))
    assert set(ledger.tasks) == set(acknowledged)
    assert 1 <= ledger.skipped_lines <= 10


def test_an_event_is_written_again_if_half_a_line_slips_in_before_it(tmp_path, monkeypatch):
    write, intrusions = os.write, [b'{"v":1,"id":"to']

    def overtaken(descriptor, data):
        while intrusions:
            write(descriptor, intrusions.pop())
        return write(descriptor, data)

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", overtaken)
        append_event(tmp_path, "task.started", task="t")

    assert (list(read(tmp_path).tasks), read(tmp_path).skipped_lines) == (["t"], 1)


@pytest.mark.parametrize("room", [0, 30])
def test_a_full_disk_is_a_clear_error_and_the_next_event_is_whole(repo, room):
    folder = repo.path / ".git/landwatch/ledger"
    append_event(folder, "task.started", task="before")
    most = next(folder.iterdir()).stat().st_size + room

    done = subprocess.run(
        [*LANDWATCH, "task", "blocked", "refused", "-C", repo],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most, most)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    append_event(folder, "task.started", task="after")

    assert done.returncode == 3
    assert "the disk is full; free some space" in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert list(read(folder).tasks) == ["before", "after"]
    assert read(folder).skipped_lines == bool(room)


def test_an_event_that_no_reader_would_take_is_refused(tmp_path):
    with pytest.raises(UsageError, match="64 KiB"):
        append_event(tmp_path, "task.started", task="t", note="x" * 70_000)


def test_it_does_not_write_through_a_link(tmp_path):
    append_event(tmp_path / "ledger", "task.started", task="t")
    (file,) = (tmp_path / "ledger").iterdir()
    file.unlink()
    file.symlink_to(tmp_path / "other")

    with pytest.raises(LandwatchError, match="cannot write"):
        append_event(tmp_path / "ledger", "task.started", task="t")
    assert not (tmp_path / "other").exists()
