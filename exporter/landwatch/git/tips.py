"""Works out, for one scan, the fate of every branch, detached HEAD and followed commit."""

from collections.abc import Callable, Collection
from functools import cached_property

from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.following import before_catching_up, was_dropped
from landwatch.git.inspection import Inspector
from landwatch.git.landing.prover import MISSING
from landwatch.git.reach import Reach
from landwatch.git.reflog import Move
from landwatch.git.runner import GitError
from landwatch.git.snapshot import Snapshot
from landwatch.model.facts import Former, Holder, Landing, Tip, Worktree
from landwatch.model.memory import Followed, Memory


class Tips:
    def __init__(
        self,
        snapshot: Snapshot,
        inspector: Inspector | None,
        settings: RepoSettings,
        memory: Memory,
        ask: Callable[[Collection[str]], dict[str, Landing]],
        reach: Callable[[str, Collection[str]], Reach],
        archives: Callable[[], list[str]],
    ) -> None:
        self._snapshot = snapshot
        self._inspector = inspector
        self._ask = ask
        self._reach = reach
        self._archives = archives
        self._known = {followed.commit for followed in memory.followed.values()}
        watched = {n: c for n, c in snapshot.branches.items() if not settings.ignores_branch(n)}
        checkouts = inspector.by_path.items() if inspector else ()
        heads = {path: each.tip for path, each in checkouts if each.tip and not each.branch}
        self._left = [
            self._on_remote(followed)
            for followed in memory.followed.values()
            if (watched if followed.is_branch else heads).get(followed.subject) != followed.commit
            and not (followed.is_branch and settings.ignores_branch(followed.subject))
        ]

        commits = {*watched.values(), *heads.values(), *(each.commit for each in self._left)}
        self._landings = ask(commits | memory.witnesses.keys())
        for name, commit in watched.items():
            if self._landings[commit] == MISSING:
                raise GitError(f"refs/heads/{name} points at a missing commit; run `git fsck`")
        # Someone may have added to a pushed branch, and that is what trunk then took.
        pending = {commit for commit in commits if self._landings[commit].pending}
        later = self._pushed.tips_after(pending) if pending else set()
        if later - self._landings.keys():
            self._landings = ask(self._landings.keys() | later)
        proving = (self._landings[commit].witness for commit in commits)
        self.witnesses = tuple(sorted({*later, *filter(None, proving)}))

        live = watched | heads
        self._earlier = self._earlier_landings(watched, heads)
        self.branches = {name: self._tip(live[name], Holder.LOCAL) for name in watched}
        self.detached = {path: self._detached(commit) for path, commit in heads.items()}

    def former(self, worktrees: Collection[Worktree]) -> tuple[Former, ...]:
        """Followed work that has not landed, and that no branch or worktree carries on."""
        live = [*self.branches.values(), *self.detached.values()]
        carried = {tip.landing.fingerprint for tip in live if tip.landing.pending}
        heads = [*self._snapshot.branches.values(), *(tip.commit for tip in self.detached.values())]
        former = []
        for followed in self._left:
            landing = self._landings[followed.commit]
            if not landing.pending or not (followed.gone or self._dropped(followed, worktrees)):
                continue
            if followed.fingerprint in carried or followed.commit in self._reach("heads", heads):
                continue
            pushed = followed.commit in self._pushed
            if not pushed and followed.commit in self._archived:
                continue
            if landing == MISSING:
                landing = replace(landing, fingerprint=followed.fingerprint)
            same = landing.fingerprint == followed.fingerprint
            changed_at = followed.changed_at if same else landing.last_at
            tip = Tip(
                followed.commit, landing, changed_at, Holder.REMOTE if pushed else Holder.NOTHING
            )
            former.append(Former(followed.subject, tip, followed.is_branch))
        return tuple(former)

    @cached_property
    def _pushed(self) -> Reach:
        return self._reach("pushed", self._snapshot.pushed.values())

    @cached_property
    def _archived(self) -> Reach:
        return self._reach("archived", self._archives())

    def _on_remote(self, followed: Followed) -> Followed:
        """Once a pushed branch is deleted here, its copy on the remote is the work."""
        remote = self._snapshot.remote
        if not remote or not followed.pushed or followed.subject in self._snapshot.branches:
            return followed
        commit = self._snapshot.pushed.get(f"{remote.name}/{followed.subject}", followed.commit)
        return replace(followed, commit=commit)

    def _tip(self, commit: str, unless_pushed: Holder) -> Tip:
        landing = self._landings[commit]
        if not landing.pending:
            return Tip(commit, landing, landing.last_at)
        unchanged = [
            e for e in self._earlier.get(commit, ()) if e.fingerprint == landing.fingerprint
        ]
        changed_at = min(each.last_at for each in [landing, *unchanged])
        return Tip(
            commit, landing, changed_at, Holder.REMOTE if commit in self._pushed else unless_pushed
        )

    def _detached(self, commit: str) -> Tip:
        if self._landings[commit].pending:
            if commit in self._reach("branches", self._snapshot.branches.values()):
                return replace(self._tip(commit, Holder.LOCAL), holder=Holder.LOCAL)
            if commit not in self._archived:
                return self._tip(commit, Holder.NOTHING)
        return self._tip(commit, Holder.LOCAL)

    def _earlier_landings(
        self, branches: dict[str, str], heads: dict[str, str]
    ) -> dict[str, list[Landing]]:
        """For each commit that is new to us, what it was before a rebase or a merge from trunk."""
        earlier = {}
        for subjects, is_branch in ((branches, True), (heads, False)):
            for subject, commit in subjects.items():
                landing = self._landings[commit]
                if landing.pending and commit not in self._known:
                    before = before_catching_up(commit, self._moves(subject, is_branch))
                    earlier[commit] = [*filter(None, (landing.earlier, before))]
        landings = self._ask({each for commits in earlier.values() for each in commits})
        return {commit: [landings[each] for each in earlier[commit]] for commit in earlier}

    def _moves(self, subject: str, is_branch: bool) -> list[Move]:
        if self._inspector is None:
            return []
        if is_branch:
            return self._inspector.reflogs.of_branch(subject)
        return self._inspector.reflogs.of_head(self._inspector.by_path[subject].git_dir)

    def _dropped(self, followed: Followed, worktrees: Collection[Worktree]) -> bool:
        subject = followed.subject
        if followed.is_branch:
            tip = self.branches.get(subject)
            homes = [worktree for worktree in worktrees if worktree.branch == subject]
        else:
            tip = self.detached.get(subject)
            homes = [worktree for worktree in worktrees if worktree.path == subject]
        if not (tip if followed.is_branch else homes):
            return True
        has_new_work = bool(tip and tip.landing.pending) or any(home.dirt for home in homes)
        moves = self._moves(subject, followed.is_branch)
        return was_dropped(followed.commit, moves, has_new_work=has_new_work)
