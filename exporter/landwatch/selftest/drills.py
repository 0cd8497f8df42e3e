"""How a drill reaches the running exporter: a folder under `drills` in the state folder.

Only someone who can write the state folder can start one. Each record carries its own end, so a
drill that was killed outright is still cleared away.
"""

import secrets
import shutil
import time
from pathlib import Path

import msgspec
from msgspec import Struct

from landwatch.config.settings import Config, RepoSettings
from landwatch.git.scratch import ScratchRepo
from landwatch.model.catalog import CHECKS
from landwatch.model.report import DRILL_PREFIX
from landwatch.model.times import HOUR, MINUTE
from landwatch.system.files import write_atomically

PREFIX = DRILL_PREFIX
CHECK = "unmerged_branch"
BRANCH = "drill/this-is-a-test"
LEASE = 2 * MINUTE
"""How long a drill outlives the last sign of the command that runs it."""


class _Record(Struct, frozen=True):
    expires_at: float


class Drill:
    """A scratch repository that the exporter watches for as long as its lease is renewed."""

    def __init__(self, config: Config, *, stall: bool) -> None:
        # The rules know a stall drill by its name, and give it less time than a real repository.
        self.name = f"{PREFIX}{'stall-' if stall else ''}{secrets.token_hex(3)}"
        self.folder = config.state_dir / "drills" / self.name
        self.repo = ScratchRepo(self.folder / "repo")
        self.stall = stall

    def begin(self) -> None:
        self.repo = ScratchRepo.create(self.repo.path, age=2 * HOUR)
        if not self.stall:
            self.repo.branch(BRANCH)
        self.renew()

    def renew(self) -> None:
        record = msgspec.json.encode(_Record(time.time() + LEASE))
        write_atomically(self.folder / "drill.json", record, mode=0o644)

    def stop_scans(self) -> None:
        """Make the repository unreadable, as a disk that went away would."""
        self.repo.path.rename(self.folder / "hidden")

    def repair(self) -> None:
        if self.stall:
            (self.folder / "hidden").rename(self.repo.path)
        else:
            self.repo.git("merge", "--ff-only", BRANCH)

    def end(self) -> None:
        (self.folder / "drill.json").unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def drill_repos(config: Config) -> list[RepoSettings]:
    """The drills that are under way. Never raises, and deletes those that have expired."""
    repos = []
    for folder in sorted((config.state_dir / "drills").glob(f"{PREFIX}*")):
        if _is_live(folder):
            # None of the user's settings apply: they may ignore the branch or switch its check off.
            settings = RepoSettings(
                path=str(folder / "repo"),
                name=folder.name,
                trunk="main",
                limits=dict.fromkeys(CHECKS) | {CHECK: HOUR},
                labels=config.defaults.labels,
                pile_up=None,
                escalate_after=None,
            )
            repos.append(settings)
    return repos


def _is_live(folder: Path) -> bool:
    try:
        record = msgspec.json.decode((folder / "drill.json").read_bytes(), type=_Record)
        if record.expires_at > time.time():
            return True
    except (OSError, ValueError):
        if _is_being_built(folder):
            return False
    shutil.rmtree(folder, ignore_errors=True)
    return False


def _is_being_built(folder: Path) -> bool:
    try:
        return folder.stat().st_mtime + LEASE > time.time()
    except OSError:
        return False
