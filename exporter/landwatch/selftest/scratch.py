"""The place in which faults are planted."""

import os
import time
from collections.abc import Callable
from pathlib import Path

from landwatch.config.settings import RepoSettings
from landwatch.forges.poller import Connect
from landwatch.git.scratch import ScratchRepo
from landwatch.model.times import DAY
from landwatch.system.deadline import Deadline

AGE = 3 * DAY
"""Of a planted fault: past every default limit."""


class Scratch:
    """It is scanned now, again after `between_scans`, and once more as if `AGE` later.

    A check passes if its subject is late in any of the three.
    """

    def __init__(self, folder: Path, deadline: Deadline) -> None:
        self.folder = folder
        self.now = time.time()
        self.repo = ScratchRepo.create(folder / "repo", AGE, deadline)
        self.ledger_dir = self.repo.path / ".git" / "landwatch" / "ledger"
        self.settings = RepoSettings(trunk="main")
        self.connect: Connect | None = None
        self.homes: list[Path] = []
        self.between_scans: list[Callable[[], object]] = []
        self.healthy: dict[str, str] = {}
        """For some checks, a subject that must not be reported."""

    def backdate(self, *paths: Path) -> None:
        for path in paths:
            os.utime(path, (self.now - AGE, self.now - AGE))
