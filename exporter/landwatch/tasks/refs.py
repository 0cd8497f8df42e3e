"""Where a repository's branches and worktrees stand, and the logs of how they got there."""

import re
from functools import cached_property

from landwatch.git.location import Location
from landwatch.git.reflog import Move, Reflogs
from landwatch.git.refs import RefReader, read_config
from landwatch.git.runner import Git
from landwatch.git.trunk import find_trunk
from landwatch.git.worktrees.listing import ListedWorktree, list_worktrees
from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text

_CHECKOUT = re.compile(r"checkout: moving from \S+ to (\S+)")
_MERGE = re.compile(r"merge (\S+): (Fast-forward|Merge made)")


class RefState:
    """A repository's refs, worktrees and reflogs at one moment."""

    def __init__(
        self,
        *,
        trunk: str | None,
        branches: dict[str, str],
        pushed: dict[str, str],
        checkouts: dict[str, ListedWorktree],
        reflogs: Reflogs,
    ) -> None:
        self.trunk = trunk
        self.branches = branches
        """With trunk."""
        self.pushed = pushed
        self.checkouts = checkouts
        self.reflogs = reflogs

    @classmethod
    def look(cls, git: Git, location: Location, configured_trunk: str | None) -> "RefState":
        """For a command that has no scan to take it from."""
        config = read_config(git)
        refs = RefReader().read(git, location.common_dir, config)
        try:
            trunk = find_trunk(configured_trunk, refs, config, None).name
        except LandwatchError:
            trunk = None  # Scans complain of that; an agent's report must not be lost over it.
        return cls(
            trunk=trunk,
            branches=refs.branches,
            pushed=refs.tracking,
            checkouts={to_text(each.folder): each for each in list_worktrees(git, location)},
            reflogs=Reflogs(git, location.common_dir, config),
        )

    @cached_property
    def trunk_tips(self) -> list[str]:
        return sorted(self.copies_of(self.trunk).values())

    def tip(self, branch: str | None) -> str | None:
        """The local branch's, else a remote's."""
        return next(iter(self.copies_of(branch).values()), None)

    def copies_of(self, branch: str | None) -> dict[str, str]:
        local = {f"refs/heads/{branch}": self.branches[branch]} if branch in self.branches else {}
        return local | self._on_remotes.get(branch or "", {})

    def tips_of_others(self, branch: str | None) -> set[str]:
        refs = {f"refs/heads/{name}": commit for name, commit in self.branches.items()}
        refs |= {f"refs/remotes/{name}": commit for name, commit in self.pushed.items()}
        own = self.copies_of(branch) if branch != self.trunk else {}
        return {commit for name, commit in refs.items() if name not in own}

    def visits_to(self, branch: str) -> list[Move]:
        """What the main checkout did while it was on a branch, which outlives the branch."""
        return self._visits.get(branch, [])

    def merged_tip(self, branch: str) -> str | None:
        """A revision for where the branch stood when local trunk last merged it."""
        return self._merges.get(branch)

    @cached_property
    def fetched_trunks(self) -> set[str]:
        """Where a remote's trunk has stood, other than by a push from here."""
        logs = (self.reflogs.of_ref(ref) for ref in self._on_remotes.get(self.trunk or "", ()))
        return {move.commit for log in logs for move in log if "by push" not in move.message}

    @cached_property
    def _on_remotes(self) -> dict[str, dict[str, str]]:
        by_branch: dict[str, dict[str, str]] = {}
        for name, commit in self.pushed.items():
            branch = name.partition("/")[2].removesuffix(" (tracked)")
            by_branch.setdefault(branch, {})[f"refs/remotes/{name}"] = commit
        return by_branch

    @cached_property
    def _visits(self) -> dict[str, list[Move]]:
        visits: dict[str, list[Move]] = {}
        current: list[Move] = []
        for main in (each for each in self.checkouts.values() if each.is_main):
            for move in self.reflogs.of_head(main.git_dir):
                if checkout := _CHECKOUT.fullmatch(move.message):
                    current = visits.setdefault(checkout[1], [])
                current.append(move)
        return visits

    @cached_property
    def _merges(self) -> dict[str, str]:
        return {
            merge[1]: move.commit if merge[2] == "Fast-forward" else f"{move.commit}^2"
            for move in (self.reflogs.of_branch(self.trunk) if self.trunk else ())
            if (merge := _MERGE.match(move.message))
        }
