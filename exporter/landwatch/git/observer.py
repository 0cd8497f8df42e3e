"""Gathers everything that a scan needs to know from git about one repository."""

import shutil
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git import snapshot as snapshots
from landwatch.git.branches.reach import Reach
from landwatch.git.branches.releases import Proofs
from landwatch.git.branches.tips import Means, Tips
from landwatch.git.branches.unpushed import find_unpushed
from landwatch.git.fetch import Fetcher, discard_if_damaged
from landwatch.git.landing.prover import Prover, Verdicts
from landwatch.git.location import Location
from landwatch.git.private import PrivateRepo
from landwatch.git.refs import Archives, read_archives, read_config
from landwatch.git.remote_address import remote_address
from landwatch.git.runner import Git, GitError
from landwatch.git.snapshot import Snapshot
from landwatch.git.worktrees.inspection import Inspector
from landwatch.model.facts import GitFacts, Landing, Stash, Unpushed
from landwatch.model.memory import Memory
from landwatch.model.text import to_text
from landwatch.system.deadline import Deadline
from landwatch.system.parallel import in_background

if TYPE_CHECKING:
    from landwatch.git.worktrees.kept_status import KeptStatuses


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
        self._proofs = Proofs(self.prover)
        self._fetcher = Fetcher()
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
        try:
            return self._observe(location, settings, memory, folders, deadline)
        except GitError:
            # A ref being written, or a `git gc`, can make one look fail. Damage fails twice.
            for folder in snapshots.fetched_folders(folders.fetched):
                discard_if_damaged(folder, deadline)
            return self._observe(location, settings, memory, folders, deadline)

    def _observe(
        self,
        location: Location | None,
        settings: RepoSettings,
        memory: Memory,
        folders: Folders,
        deadline: Deadline,
    ) -> GitView:
        with ExitStack() as stack:
            git, inspector = None, None
            if location:
                git = Git.inside(location.common_dir, deadline)
                config = read_config(git)
                shadows = folders.cache / "worktrees"
                inspector = Inspector(
                    git, location, config, shadows, settings.ignore_paths, self.kept_statuses
                )
                inspected = stack.enter_context(
                    in_background(inspector.inspect, inspector.checkouts)
                )
                snapshot = snapshots.of_clone(
                    git, location, config, settings, self._fetcher, folders.fetched
                )
            else:
                snapshot = snapshots.of_remote(settings, self._fetcher, folders.fetched, deadline)

            repo = _private_repo(folders.cache / "proofs", snapshot, deadline)
            self._proofs.start(repo, snapshot, inspector.reflogs if inspector else None)
            means = Means(
                repo=repo,
                proofs=self._proofs,
                inspector=inspector,
                reach=lambda purpose, commits: self._reach(purpose, commits, repo, snapshot),
                archives=lambda: read_archives(git) if git else Archives(),
            )
            tips = Tips(snapshot, means, settings, memory)
            unpushed = self._find_unpushed(repo, snapshot, inspector) if inspector else None
            worktrees = tuple(
                replace(worktree, detached=tips.detached.get(worktree.path))
                for worktree in (inspected() if inspector else ())
                if worktree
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
            remote_trunk_tip=next(iter(snapshot.remote_trunks), None),
            branches=tips.branches,
            release_lines=tuple(snapshot.release_lines),
            worktrees=worktrees,
            deleted=tips.deleted(worktrees),
            witnesses=tips.witnesses,
            stashes=tuple(Stash(move.commit, move.time, move.message) for move in stashes),
            unpushed=unpushed,
            remote=snapshot.remote,
            remote_address=remote_address(snapshot, to_text(location.root) if location else ""),
        )
        return GitView(facts, snapshot, repo, inspector, self.prover, self._proofs)

    def _reach(
        self, purpose: str, tips: Collection[str], repo: PrivateRepo, snapshot: Snapshot
    ) -> Reach:
        known = self._reaches.get(purpose)
        if not known or (known.tips, known.trunk) != (frozenset(tips), snapshot.trunk_tips):
            known = self._reaches[purpose] = Reach(repo, tips, snapshot.trunk_tips)
        return known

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


def _private_repo(folder: Path, snapshot: Snapshot, deadline: Deadline) -> PrivateRepo:
    shutil.rmtree(folder, ignore_errors=True)  # with the last scan's merge results
    return PrivateRepo(
        folder,
        snapshot.object_format,
        snapshot.object_dirs,
        snapshot.shallow,
        deadline,
        partial=snapshot.partial,
    )
