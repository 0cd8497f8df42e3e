"""Everything that one scan wants to know about each worktree."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from landwatch.git.location import Location
from landwatch.git.reflog import Reflogs
from landwatch.git.refs import GitConfig
from landwatch.git.runner import Git, GitError
from landwatch.git.worktrees.listing import (
    ListedWorktree,
    created_at,
    is_disowned,
    link_fault,
    list_worktrees,
    read_operation,
)
from landwatch.git.worktrees.shadow import Shadows, Source
from landwatch.git.worktrees.status import Status, StatusReader
from landwatch.model.facts import Worktree
from landwatch.model.text import to_os, to_text

if TYPE_CHECKING:
    from landwatch.git.worktrees.kept_status import KeptStatuses


class Inspector:
    """Lists a repository's worktrees and reads each, for one scan."""

    def __init__(
        self,
        git: Git,
        location: Location,
        config: GitConfig,
        folder: Path,
        ignored: tuple[str, ...],
        kept: "KeptStatuses | None" = None,
    ) -> None:
        self.checkouts = list_worktrees(git, location)
        self.by_path = {to_text(checkout.folder): checkout for checkout in self.checkouts}
        self.reflogs = Reflogs(git, location.common_dir, config)
        self._git = git
        self._location = location
        self._config = config
        anywhere = Git(deadline=git.deadline)
        self._shadows = Shadows(folder, anywhere)
        self._status = StatusReader(
            self._shadows, anywhere, [checkout.folder for checkout in self.checkouts], ignored
        )
        self._kept = kept
        if kept:
            kept.start_scan([checkout.folder for checkout in self.checkouts])

    def inspect(self, checkout: ListedWorktree) -> Worktree | None:
        """Returns None for one that was removed while it was being looked at."""
        worktree = Worktree(
            path=to_text(checkout.folder),
            is_main=checkout.is_main,
            head=checkout.head,
            branch=checkout.branch,
            lock_reason=checkout.lock_reason,
        )
        try:
            if not (fault := link_fault(checkout) or _head_fault(checkout)):
                return self._read(checkout, worktree)
        except GitError as error:
            fault = f"git cannot read it: {error}"
        except OSError as error:
            fault = f"cannot read {to_text(error.filename or checkout.folder)}: {error.strerror}"
        if self._kept:
            self._kept.forget(checkout.folder)
        return replace(worktree, broken=fault) if os.path.isdir(checkout.git_dir) else None

    def current_head(self, checkout: ListedWorktree) -> str | None:
        git = Git.inside(checkout.git_dir, self._git.deadline)
        head = git.attempt("rev-parse", "--verify", "--quiet", "HEAD").stdout
        return to_text(head.strip()) or None

    def disowned(self, paths: Iterable[str]) -> Iterator[Worktree]:
        """Former worktrees whose folders are still there, though git has forgotten them."""
        for path in set(paths) - self.by_path.keys():
            if is_disowned(Path(to_os(path))):
                yield Worktree(path=path, broken="git has forgotten it, but its folder remains")

    def ignored_files(self, path: str) -> list[str]:
        return list(map(to_text, self._status.ignored_files(self._source(self.by_path[path]))))

    def discard(self, path: str) -> None:
        self._shadows.discard(self._source(self.by_path[path]))

    def tidy(self) -> None:
        self._shadows.remove_unused()

    def _read(self, checkout: ListedWorktree, worktree: Worktree) -> Worktree:
        source = self._source(checkout)
        try:
            edits, changed = self._read_status(source)
        except GitError:
            # The fault may be in the copy of its index, so look once more with a new copy.
            self._shadows.discard(source)
            edits, changed = self._read_status(source)
        return replace(
            worktree,
            edits=edits,
            changed=changed,
            has_submodules=os.path.isdir(f"{checkout.git_dir}/modules"),
            operation=read_operation(self._git, checkout.git_dir),
            created_at=created_at(checkout),
            has_committed=self._has_committed(checkout),
        )

    def _read_status(self, source: Source) -> Status:
        return self._kept.status(self._status, source) if self._kept else self._status.edits(source)

    def _has_committed(self, checkout: ListedWorktree) -> bool:
        if checkout.is_main and checkout.branch:
            return True
        moves = self.reflogs.of_head(checkout.git_dir)
        if checkout.branch and not any(move.made_a_commit for move in moves):
            moves += self.reflogs.of_branch(checkout.branch)
        # With no log to say otherwise, an agent is taken to have worked here.
        return not moves or any(move.made_a_commit for move in moves)

    def _source(self, checkout: ListedWorktree) -> Source:
        return Source(
            folder=checkout.folder,
            git_dir=checkout.git_dir,
            common_dir=self._location.common_dir,
            object_format=self._location.object_format,
            head=checkout.head,
            config=self._config,
        )


def _head_fault(checkout: ListedWorktree) -> str | None:
    return None if checkout.head or checkout.branch else "its HEAD is corrupt"
