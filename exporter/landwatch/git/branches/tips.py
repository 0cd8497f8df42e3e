"""Works out, for one scan, the fate of every branch, detached HEAD and followed commit."""

from collections.abc import Callable, Collection
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.branches import following
from landwatch.git.branches.reach import Reach
from landwatch.git.branches.releases import Proofs
from landwatch.git.landing.prover import MISSING
from landwatch.git.private import PrivateRepo
from landwatch.git.reflog import Move
from landwatch.git.refs import Archives
from landwatch.git.runner import GitError
from landwatch.git.snapshot import Snapshot
from landwatch.git.worktrees.inspection import Inspector
from landwatch.model.facts import DeletedWork, Holder, Landing, Tip, Worktree
from landwatch.model.memory import Followed, Memory


class Means(Struct, frozen=True, kw_only=True):
    repo: PrivateRepo
    proofs: Proofs
    inspector: Inspector | None
    reach: Callable[[str, Collection[str]], Reach]
    """Remembered between scans, under the name that it is given."""
    archives: Callable[[], Archives]


class Tips:
    def __init__(
        self, snapshot: Snapshot, means: Means, settings: RepoSettings, memory: Memory
    ) -> None:
        self._snapshot = snapshot
        self._means = means
        self._seen_at = {each.commit: each.changed_at for each in memory.followed.values()}
        watched = {n: c for n, c in snapshot.branches.items() if settings.watches_branch(n)}
        checkouts = means.inspector.by_path.items() if means.inspector else ()
        heads = {path: each.tip for path, each in checkouts if each.tip and not each.branch}
        self._left = [
            self._caught_up(followed)
            for followed in memory.followed.values()
            if (watched if followed.is_branch else heads).get(followed.subject) != followed.commit
            and (not followed.is_branch or settings.watches_branch(followed.subject))
        ]

        means.proofs.forget_pruned([each.commit for each in self._left])
        commits = {*watched.values(), *heads.values(), *(each.commit for each in self._left)}
        self._landings = self._ask(commits | memory.witnesses.keys())
        for name, commit in watched.items():
            if self._landings[commit] == MISSING:
                raise GitError(f"refs/heads/{name} points at a missing commit; run `git fsck`")
        ignored = [
            commit for name, commit in snapshot.branches.items() if settings.ignores_branch(name)
        ]
        later = self._built_on({c for c in commits if self._landings[c].pending}, ignored)
        if later - self._landings.keys():
            self._landings = self._ask(self._landings.keys() | later)
        proving = (self._landings[commit].witness for commit in commits)
        self.witnesses = tuple(sorted({*later, *filter(None, proving)}))

        self._earlier = self._earlier_landings(watched, heads)
        self.branches = {name: self._tip(commit, Holder.LOCAL) for name, commit in watched.items()}
        self.detached = {path: self._detached(commit) for path, commit in heads.items()}

    def deleted(self, worktrees: Collection[Worktree]) -> tuple[DeletedWork, ...]:
        """Followed work that has not landed, and that no branch or worktree carries on."""
        live = [*self.branches.values(), *self.detached.values()]
        carried = {tip.landing.fingerprint for tip in live if tip.landing.pending}
        heads = [*self._snapshot.branches.values(), *(tip.commit for tip in self.detached.values())]
        deleted = []
        for followed in self._left:
            commit, landing = followed.commit, self._landings[followed.commit]
            if landing == MISSING:
                landing = replace(landing, fingerprint=followed.fingerprint)
            if not landing.pending or landing.fingerprint in carried:
                continue
            if commit in self._means.reach("heads", heads) or self._reworked(followed, worktrees):
                continue
            if commit not in self._pushed and (copy := self._copy_on_remote(followed)):
                same = self._ask([copy])[copy].fingerprint == landing.fingerprint
                commit = copy if same else commit
            if commit in self._pushed or not any(commit in each for each in self._archived):
                unchanged = landing.fingerprint == followed.fingerprint
                changed_at = followed.changed_at if unchanged else landing.last_at
                holder = Holder.REMOTE if commit in self._pushed else Holder.NOTHING
                tip = Tip(commit, landing, changed_at, holder)
                deleted.append(DeletedWork(followed.subject, tip, followed.is_branch))
        return tuple(deleted)

    def _ask(self, commits: Collection[str]) -> dict[str, Landing]:
        return self._means.proofs.landings(commits)

    @cached_property
    def _pushed(self) -> Reach:
        return self._means.reach("pushed", self._snapshot.pushed_tips)

    @cached_property
    def _archived(self) -> tuple[Reach, Reach]:
        """By tags, and by refs of other kinds."""
        archives = self._means.archives()
        return self._means.reach("tags", archives.tags), self._means.reach("refs", archives.others)

    def _built_on(self, pending: set[str], ignored: list[str]) -> set[str]:
        """Someone may have added to the work elsewhere, and that is what trunk then took."""
        if not pending:
            return set()
        later = self._pushed.tips_after(pending)
        later |= self._means.reach("ignored", ignored).tips_after(pending)
        just_left = {
            each.commit: self._landings[each.commit].last_at
            for each in self._left
            if each.commit in pending and not each.gone and not self._is_there(each)
        }
        if just_left:
            objects, trunk = self._snapshot.object_dirs[0], self._snapshot.trunk_tips
            later |= following.unreferenced_descendants(self._means.repo, objects, trunk, just_left)
        return later

    def _is_there(self, followed: Followed) -> bool:
        if followed.is_branch:
            return followed.subject in self._snapshot.branches
        return bool(self._means.inspector and followed.subject in self._means.inspector.by_path)

    def _copy_on_remote(self, followed: Followed) -> str | None:
        remote = self._snapshot.remote
        if not remote or self._is_there(followed):
            return None
        return self._snapshot.pushed.get(f"{remote.name}/{followed.subject}")

    def _caught_up(self, followed: Followed) -> Followed:
        """With the last commit that the work is known to have had."""
        commit, inspector = followed.commit, self._means.inspector
        if inspector and not followed.gone:
            is_there = self._is_there(followed)
            own = [self._moves(followed.subject, followed.is_branch)] if is_there else []
            logs = own or [inspector.reflogs.of_head(each.git_dir) for each in inspector.checkouts]
            commit = following.latest_version(commit, followed.subject, logs)
        # Once a pushed branch is deleted here, its copy on the remote is the work.
        if followed.pushed and commit == followed.commit:
            commit = self._copy_on_remote(followed) or commit
        return replace(followed, commit=commit)

    def _reworked(self, followed: Followed, worktrees: Collection[Worktree]) -> bool:
        """Its branch or worktree is still there, and was reset only to edit its history."""
        if followed.gone or not self._is_there(followed):
            return False
        tip = (self.branches if followed.is_branch else self.detached).get(followed.subject)
        has_work = bool(tip and tip.landing.pending)
        moves = self._moves(followed.subject, followed.is_branch)
        if not any(move.message for move in moves):
            return has_work  # With no log to tell, as on a remote, that is a forced push.
        made = following.made_after_reset(followed.commit, moves)
        if made is None:
            return False
        if tip and has_work and tip.commit in self._means.reach("reset", [followed.commit]):
            return True
        repo, base = self._means.repo, self._landings[followed.commit].base
        again = following.paths_changed(repo, made).union(
            *(each.changed for each in worktrees if followed.subject in (each.branch, each.path))
        )
        return not again.isdisjoint(
            following.paths_changed(repo, [f"{followed.commit} {base or ''}".strip()])
        )

    def _tip(self, commit: str, unless_pushed: Holder) -> Tip:
        landing = self._landings[commit]
        if not landing.pending:
            return Tip(commit, landing, landing.last_at)
        earlier = self._earlier.get(commit, ())
        times = [each.last_at for each in earlier if each.fingerprint == landing.fingerprint]
        changed_at = min(landing.last_at, self._seen_at.get(commit, landing.last_at), *times)
        holder = Holder.REMOTE if commit in self._pushed else unless_pushed
        return Tip(commit, landing, changed_at, holder)

    def _detached(self, commit: str) -> Tip:
        if not self._landings[commit].pending:
            return self._tip(commit, Holder.LOCAL)
        tags, others = self._archived
        if commit in tags or commit in self._means.reach(
            "branches", self._snapshot.branches.values()
        ):
            return replace(self._tip(commit, Holder.LOCAL), holder=Holder.LOCAL)
        return self._tip(commit, Holder.OTHER_REF if commit in others else Holder.NOTHING)

    def _earlier_landings(
        self, branches: dict[str, str], heads: dict[str, str]
    ) -> dict[str, list[Landing]]:
        """For each commit that is new to us, what it was before a rebase or a merge from trunk."""
        earlier = {}
        for subjects, is_branch in ((branches, True), (heads, False)):
            for subject, commit in subjects.items():
                landing = self._landings[commit]
                if landing.pending and commit not in self._seen_at:
                    before = following.before_catching_up(commit, self._moves(subject, is_branch))
                    earlier[commit] = [*filter(None, (landing.earlier, before))]
        landings = self._ask({each for commits in earlier.values() for each in commits})
        return {commit: [landings[each] for each in earlier[commit]] for commit in earlier}

    def _moves(self, subject: str, is_branch: bool) -> list[Move]:
        inspector = self._means.inspector
        if inspector is None:
            return []
        if is_branch:
            return inspector.reflogs.of_branch(subject)
        return inspector.reflogs.of_head(inspector.by_path[subject].git_dir)
