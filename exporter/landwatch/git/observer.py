"""Gathers everything that a scan needs to know from git about one repository."""

import hashlib
import shutil
import time
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git import snapshot as snapshots
from landwatch.git.branches.lookups import Lookups
from landwatch.git.branches.reach import Reach
from landwatch.git.branches.releases import Proofs
from landwatch.git.branches.tips import Tips
from landwatch.git.branches.unpushed import find_unpushed
from landwatch.git.fetch import Fetcher, discard_if_damaged
from landwatch.git.landing.prover import Prover, Verdicts
from landwatch.git.location import Location
from landwatch.git.missing.accounting import with_missing_work
from landwatch.git.missing.uncommitted import with_edited_files
from landwatch.git.private import PrivateRepo
from landwatch.git.refs import RefReader, read_config
from landwatch.git.remote_address import remote_address
from landwatch.git.runner import Git, GitError
from landwatch.git.snapshot import Snapshot
from landwatch.git.worktrees import in_progress
from landwatch.git.worktrees.inspection import Inspector
from landwatch.model.facts import GitFacts, Landing, Outcome, Stash, TrunkView, Unpushed
from landwatch.model.memory import Memory
from landwatch.model.text import to_text
from landwatch.system.deadline import Deadline
from landwatch.system.parallel import in_background

if TYPE_CHECKING:
    from landwatch.git.worktrees.kept_status import KeptStatuses

_MAX_LOOKS = 3
_IDLE_SCAN_SECONDS = 0.1
_MISSING = (Outcome.LOST, Outcome.DISCARDED)


class Folders(Struct, frozen=True):
    """Where an observer may write."""

    cache: Path
    """For this scan alone to use. What it leaves there makes the next one quicker."""
    fetched: Path


class GitView(Struct, frozen=True):
    """One scan's facts, and the means to ask more while that scan lasts."""

    facts: GitFacts
    snapshot: Snapshot
    repo: PrivateRepo
    inspector: Inspector | None
    prover: Prover
    proofs: Proofs
    lookups: Lookups

    @property
    def git(self) -> Git:
        """Sees every object by its id, and has no refs."""
        return self.repo.git

    def landings(self, commits: Collection[str]) -> dict[str, Landing]:
        """Whether each is in trunk, or in the release line that it was branched from."""
        return self.proofs.landings(commits)

    def compared_with(self, landing: Landing) -> tuple[str, ...]:
        """The tips of trunk, or of the release line, that this verdict is about."""
        return self.snapshot.release_lines.get(landing.release_line or "", self.facts.trunk_tips)


class Observer:
    """Kept between scans, so that each works only on what changed."""

    def __init__(self, verdicts: Verdicts | None = None) -> None:
        self.prover = Prover(verdicts)
        self.kept_statuses: KeptStatuses | None = None
        """Set where file events can tell which worktrees need no reading."""
        self.proofs = Proofs(self.prover)
        self._fetcher = Fetcher()
        self._refs = RefReader()
        self._reaches: dict[str, Reach] = {}
        self._unpushed: tuple[object, Unpushed | None] = (None, None)

    def observe(
        self,
        location: Location | None,
        settings: RepoSettings,
        memory: Memory,
        folders: Folders,
        deadline: Deadline,
    ) -> GitView:
        """With no location, it observes the remote at `settings.url`."""
        look = partial(self._observe, location, settings, memory, folders, deadline)
        suspected: set[str] = set()
        for _ in range(_MAX_LOOKS):
            try:
                view = look()
            except GitError:
                # A ref being written, or a `git gc`, can make one look fail. Damage fails twice.
                for folder in snapshots.fetched_folders(folders.fetched):
                    discard_if_damaged(folder, deadline)
                view = look()
            # Refs, reflogs and files are not read at one instant, so work that an agent moves
            # meanwhile can seem to be nowhere. It is missing once two looks say so.
            missing = {each.subject for each in view.facts.endings if each.outcome in _MISSING}
            if missing <= suspected:
                break
            suspected = missing
        return view

    def _observe(
        self,
        location: Location | None,
        settings: RepoSettings,
        memory: Memory,
        folders: Folders,
        deadline: Deadline,
    ) -> GitView:
        listed_at = time.time()
        with ExitStack() as stack:
            git, inspector = None, None
            if location:
                git = Git.inside(location.common_dir, deadline)
                config = read_config(git)
                shadows = folders.cache / "worktrees"
                inspector = Inspector(
                    git, location, config, shadows, settings.ignore_paths, self.kept_statuses
                )
                inspect = partial(in_progress.inspect, inspector, memory)
                delay = _IDLE_SCAN_SECONDS if self.kept_statuses else 0
                inspected = stack.enter_context(
                    in_background(inspect, inspector.checkouts, delay=delay)
                )
                refs = self._refs.read(git, location.common_dir, config)
                snapshot = snapshots.of_clone(
                    git, location, config, refs, settings, self._fetcher, folders.fetched
                )
            else:
                snapshot = snapshots.of_remote(settings, self._fetcher, folders.fetched, deadline)

            repo = _private_repo(folders.cache / "proofs", snapshot, deadline)
            self.proofs.start(repo, snapshot, inspector.reflogs if inspector else None)
            lookups = Lookups(snapshot, repo, self.proofs, git, inspector, self._reaches)
            tips = Tips(lookups, settings, memory)
            unpushed = self._find_unpushed(repo, snapshot, inspector) if inspector else None
            worktrees = tuple(
                with_edited_files(
                    lookups,
                    replace(worktree, detached=tips.detached.get(worktree.path)),
                    memory.worktrees.get(worktree.path),
                )
                for worktree in (inspected() if inspector else ())
            )

        stashes = inspector.reflogs.of_stash() if inspector and snapshot.has_stash else []
        if inspector:
            inspector.tidy()
            worktrees += tuple(inspector.disowned(memory.worktrees))
        facts = GitFacts(
            path=to_text(location.root if location else folders.fetched),
            is_clone=location is not None,
            trunk=snapshot.trunk,
            trunk_tips=snapshot.trunk_tips,
            trunk_views=_trunk_views(snapshot, settings),
            listed_at=listed_at,
            remote_trunk_tip=next(iter(snapshot.remote_trunks), None),
            branches=tips.branches,
            release_lines=tuple(snapshot.release_lines),
            worktrees=worktrees,
            deleted=tuple(tips.only_on_remote),
            witnesses=tuple(tips.witnesses),
            stashes=tuple(Stash(move.commit, move.time, move.message) for move in stashes),
            unpushed=unpushed,
            remote=snapshot.remote,
            remote_address=remote_address(snapshot, to_text(location.root) if location else ""),
        )
        facts = with_missing_work(facts, lookups, settings, memory)
        return GitView(facts, snapshot, repo, inspector, self.prover, self.proofs, lookups)

    def _find_unpushed(
        self, repo: PrivateRepo, snapshot: Snapshot, inspector: Inspector
    ) -> Unpushed | None:
        inputs = (
            snapshot.local_trunk,
            snapshot.remote_trunks or snapshot.pushed_tips,
            not snapshot.remote,
        )
        if self._unpushed[0] != inputs:
            moves = inspector.reflogs.of_branch(snapshot.trunk) if snapshot.remote else []
            self._unpushed = (inputs, find_unpushed(repo, snapshot, moves))
        return self._unpushed[1]


def _trunk_views(snapshot: Snapshot, settings: RepoSettings) -> dict[str, TrunkView]:
    """Trunk also seems to lose commits when other remotes are read, or a clone is made shallow."""
    places = {
        ("local",): (snapshot.local_trunk,) if snapshot.local_trunk else (),
        (settings.fetch, *sorted(snapshot.remote_urls.items())): snapshot.remote_trunks,
    }
    same_for_all = (snapshot.trunk, sorted(snapshot.shallow))
    return {
        hashlib.sha256(ascii((place, same_for_all)).encode()).hexdigest()[:16]: TrunkView(tips)
        for place, tips in places.items()
    }


def _private_repo(folder: Path, snapshot: Snapshot, deadline: Deadline) -> PrivateRepo:
    # Most scans merge nothing, and then the folder is as good as new.
    if any((folder / "objects").glob("??")) or (folder / "shallow").exists():
        shutil.rmtree(folder, ignore_errors=True)
    return PrivateRepo(
        folder,
        snapshot.object_format,
        snapshot.object_dirs,
        snapshot.shallow,
        deadline,
        partial=snapshot.partial,
    )
