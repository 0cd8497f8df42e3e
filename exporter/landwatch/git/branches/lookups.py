"""The questions that one scan can put to a repository."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from landwatch.git.branches.reach import Reach
from landwatch.git.branches.releases import Proofs
from landwatch.git.private import PrivateRepo
from landwatch.git.reflog import Move
from landwatch.git.refs import Archives, read_archives
from landwatch.git.runner import Git
from landwatch.git.snapshot import Snapshot
from landwatch.git.worktrees.inspection import Inspector
from landwatch.model.facts import Landing


class Lookups:
    """Whether a commit has landed, which refs reach it, and how a branch came to be where it is.

    `git` and `inspector` are unset for a remote that has no clone. `reaches` is a cache that
    outlives the scan.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        repo: PrivateRepo,
        proofs: Proofs,
        git: Git | None,
        inspector: Inspector | None,
        reaches: dict[str, Reach],
    ) -> None:
        self.snapshot = snapshot
        self.repo = repo
        self.proofs = proofs
        self.inspector = inspector
        self._git = git
        self._reaches = reaches
        self._landings: dict[str, Landing] = {}

    def landing(self, commit: str) -> Landing:
        return self._landings.get(commit) or self.landings([commit])[commit]

    def landings(self, commits: Collection[str]) -> dict[str, Landing]:
        """Ask about many at once: it is quicker, and a later commit can prove an earlier one."""
        self._landings |= (found := self.proofs.landings(commits))
        return found

    def reach(self, purpose: str, tips: Collection[str]) -> Reach:
        known, trunk = self._reaches.get(purpose), self.snapshot.trunk_tips
        if not known or (known.tips, known.trunk) != (frozenset(tips), trunk):
            known = self._reaches[purpose] = Reach(self.repo, tips, trunk)
        return known

    @cached_property
    def pushed(self) -> Reach:
        return self.reach("pushed", self.snapshot.pushed_tips)

    @cached_property
    def tagged(self) -> Reach:
        return self.reach("tags", self._archives.tags)

    @cached_property
    def under_other_refs(self) -> Reach:
        return self.reach("refs", self._archives.others)

    def copy_on_remote(self, branch: str) -> str | None:
        remote = self.snapshot.remote
        return self.snapshot.pushed.get(f"{remote.name}/{branch}") if remote else None

    def fetched_only_into(self, commit: str) -> Path | None:
        """The folder of landwatch's own that has a commit which the clone never fetched."""
        clone, *fetched = self.snapshot.object_dirs
        for objects in (clone, *fetched) if self._git and fetched else ():
            git = Git.inside(objects.parent, self.repo.git.deadline)
            if git.attempt("cat-file", "-e", commit).status == 0:
                return None if objects == clone else objects.parent
        return None

    def reflog(self, subject: str, tip: str, *, is_branch: bool) -> list[Move]:
        """Of a branch, or of a worktree's HEAD, up to the tip that this scan listed.

        An agent may have moved it again since. That is left for the next scan.
        """
        if self.inspector is None:
            return []
        reflogs = self.inspector.reflogs
        if is_branch:
            moves = reflogs.of_branch(subject)
        else:
            moves = reflogs.of_head(self.inspector.by_path[subject].git_dir)
        visits = [place for place, move in enumerate(moves) if move.commit == tip]
        return moves[: visits[-1] + 1] if visits else []

    @cached_property
    def head_reflogs(self) -> list[list[Move]]:
        """Of every worktree. They outlast the branches that were checked out there."""
        if self.inspector is None:
            return []
        return [self.inspector.reflogs.of_head(each.git_dir) for each in self.inspector.checkouts]

    @cached_property
    def _archives(self) -> Archives:
        return read_archives(self._git) if self._git else Archives()
