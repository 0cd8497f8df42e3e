import time

import pytest

from landwatch.scanner import recording, watch


class Machine:
    """This process's clocks. Git and the file system keep the real time."""

    def __init__(self, monkeypatch):
        self.wrong_by = self.waited = 0
        self.boot = "first"
        real_time, read_clock = time.time, watch.read_clock

        def read():
            reading = read_clock()
            return type(reading)(reading.now, (self.boot, time.monotonic() + self.waited))

        monkeypatch.setattr(time, "time", lambda: real_time() + self.waited + self.wrong_by)
        for module in (recording, watch):
            monkeypatch.setattr(module, "read_clock", read)

    def wait(self, seconds):
        self.waited += seconds


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)
