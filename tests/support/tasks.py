"""Declaring tasks through the real commands, and scanning for them in this process."""

import time

import msgspec
from click.testing import CliRunner

from landwatch.cli.main import landwatch
from landwatch.config.settings import RepoSettings
from landwatch.git.location import locate
from landwatch.git.observer import Folders
from landwatch.git.target import Target
from landwatch.ledger.append import append_event
from landwatch.ledger.closures import record_closure
from landwatch.model.memory import Memory
from landwatch.scanner.scan import RepoScanner
from landwatch.system.deadline import Deadline


class Board:
    """One repository's tasks and jobs. Its scans run `ahead` seconds in the future."""

    def __init__(self, repo, **settings):
        self.repo = repo
        self.settings = settings
        self.location = locate(repo.path)
        self.ledger_dir = self.location.ledger_dir
        self.memory = Memory()
        self.ahead = 0
        self.scanner = RepoScanner(clock=self.now)

    def now(self):
        return time.time() + self.ahead

    def task(self, verb, *args, at=None):
        words = ["task", verb, "-C", at or self.repo, *args]
        done = CliRunner().invoke(landwatch, list(map(str, words)), catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done

    def event(self, type, ago=0, **fields):
        append_event(self.ledger_dir, type, time=self.now() - ago, **fields)

    def scan(self, later=0):
        self.ahead += later
        target = Target(
            path=str(self.repo),
            settings=RepoSettings(**self.settings),
            ledger_dir=self.ledger_dir,
            location=self.location,
        )
        folders = Folders(self.repo.path.parent / "cache", self.repo.path.parent / "fetched.git")
        self.report, memory, _ = self.scanner.scan(target, self.memory, folders, Deadline(120))
        self.memory = msgspec.msgpack.decode(msgspec.msgpack.encode(memory), type=Memory)
        return self.report

    def state(self, name="t", later=0):
        return {task.id: task.state for task in self.scan(later).declared.tasks}.get(name)

    def late(self, later=0):
        return {(each.check, each.subject) for each in self.scan(later).late(self.now())}

    def finding(self, check):
        """Of the latest scan."""
        (found,) = (each for each in self.report.findings if each.check == check)
        return found

    def close(self, check):
        found = self.finding(check)
        names = {"check": check, "subject": found.subject, "fingerprint": found.fingerprint}
        record_closure(self.ledger_dir, **names, reason="not needed", by="test")
