"""Works out, for one scan, how each branch and each detached HEAD stands."""

from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.branches.lookups import Lookups
from landwatch.git.branches.reach import rev_list
from landwatch.git.landing.prover import MISSING
from landwatch.git.reflog import Move
from landwatch.model.facts import DeletedWork, Fate, Holder, Landing, Tip
from landwatch.model.memory import Followed, Memory

_MAX_ADDED_ON_REMOTE = 10


class Tips:
    """The tip of every watched branch and detached HEAD, with its verdict and its last change."""

    def __init__(self, lookups: Lookups, settings: RepoSettings, memory: Memory) -> None:
        self._lookups = lookups
        snapshot = lookups.snapshot
        self._seen_at = {each.commit: each.changed_at for each in memory.followed.values()}
        self._seen = {each.subject: each for each in memory.followed.values() if not each.gone}
        watched = {n: c for n, c in snapshot.branches.items() if settings.watches_branch(n)}
        checkouts = lookups.inspector.by_path.items() if lookups.inspector else ()
        heads = {path: each.tip for path, each in checkouts if each.tip and not each.branch}

        # All in one batch, since a commit can be proved by the landing of a later one.
        commits = {*watched.values(), *heads.values(), *self._seen_at}
        lookups.proofs.forget_pruned(self._seen_at.keys() - {*watched.values(), *heads.values()})
        copies = {
            name: copy
            for name, commit in watched.items()
            if (copy := lookups.copy_on_remote(name)) and copy != commit
        }
        self._landings = lookups.landings({*commits, *memory.witnesses, *copies.values()})
        unwatched = snapshot.branches.keys() - watched.keys()
        ignored = [snapshot.branches[name] for name in unwatched if settings.ignores_branch(name)]
        later = self._built_on({c for c in commits if self._landings[c].pending}, ignored)
        if later - self._landings.keys():
            self._landings = lookups.landings(self._landings.keys() | later)
        proving = (self._landings[commit].witness for commit in commits)
        self.witnesses = {*later, *filter(None, proving)}

        self._reflogs = {
            subject: lookups.reflog(subject, commit, is_branch=subject in watched)
            for subject, commit in (watched | heads).items()
            if self._landings[commit].pending
            and (subject not in self._seen or self._seen[subject].commit != commit)
        }
        self._earlier = self._earlier_landings(watched | heads)
        self.branches = {n: self._branch(n, commit, copies.get(n)) for n, commit in watched.items()}
        self.detached = {path: self._detached(path, commit) for path, commit in heads.items()}
        self.only_on_remote = [
            DeletedWork(name, Tip(copy, landing, landing.last_at, Holder.REMOTE), is_branch=True)
            for name, copy in copies.items()
            if (landing := self._landings[copy]).pending and self._was_added_to(name, copy)
        ]
        """Commits that were added on the remote to a branch that has landed."""

    def _built_on(self, pending: set[str], ignored: list[str]) -> set[str]:
        """Someone may have added to the work elsewhere, and that is what trunk then took."""
        if not pending:
            return set()
        reaches = (self._lookups.pushed, self._lookups.reach("ignored", ignored))
        return {tip for reach in reaches for tip in reach.tips_after(pending)}

    def _was_added_to(self, name: str, copy: str) -> bool:
        tip, pushed = self.branches[name], self._lookups.pushed
        if tip.landing.pending:
            return False
        if tip.commit in pushed:
            return copy in pushed.tips_after([tip.commit])
        return not rev_list(self._lookups.repo, [tip.commit], [copy], "--max-count=1")

    def _branch(self, name: str, commit: str, copy: str | None) -> Tip:
        tip = self._tip(name, commit, Holder.LOCAL)
        if not tip.landing.pending:
            return tip
        if copy and tip.holder != Holder.REMOTE and self._was_rebased_as(commit, copy):
            tip = replace(tip, holder=Holder.REMOTE)
        seen = self._seen[name].former_names if name in self._seen else ()
        logged = (move.renamed_from for move in self._reflogs.get(name, ()))
        names = tuple(dict.fromkeys(each for each in (*seen, *logged) if each and each != name))
        return replace(tip, former_names=names) if names else tip

    def _was_rebased_as(self, commit: str, copy: str) -> bool:
        """Whether the remote has the same change, as after a forge's "update by rebase"."""
        ours = self._landings[commit]
        if self._landings[copy].last_at < ours.last_at:
            return False
        theirs = self._lookups.pushed.first_parents(copy, _MAX_ADDED_ON_REMOTE)
        landings = self._lookups.landings(theirs).values()
        return any(_is_same_change(ours, each) for each in landings)

    def _detached(self, path: str, commit: str) -> Tip:
        lookups = self._lookups
        if not self._landings[commit].pending:
            return self._tip(path, commit, Holder.LOCAL)
        branches = lookups.reach("branches", lookups.snapshot.branches.values())
        if commit in lookups.tagged or commit in branches:
            return replace(self._tip(path, commit, Holder.LOCAL), holder=Holder.LOCAL)
        is_held = commit in lookups.under_other_refs
        return self._tip(path, commit, Holder.OTHER_REF if is_held else Holder.NOTHING)

    def _tip(self, subject: str, commit: str, unless_pushed: Holder) -> Tip:
        landing = self._landings[commit]
        if not landing.pending:
            return Tip(commit, landing, landing.last_at)
        times = [landing.last_at, self._seen_at.get(commit, landing.last_at)]
        times += (e.last_at for e in self._earlier.get(commit, ()) if _is_same_change(landing, e))
        if (seen := self._seen.get(subject)) and _is_unchanged(seen, commit, landing):
            # Clocks and closures go by the fingerprint.
            landing = replace(landing, fingerprint=seen.fingerprint)
            times.append(seen.changed_at)
        holder = Holder.REMOTE if commit in self._lookups.pushed else unless_pushed
        return Tip(commit, landing, min(times), holder)

    def _earlier_landings(self, tips: dict[str, str]) -> dict[str, list[Landing]]:
        """For each commit that is new to us, what it was before a rebase or a merge from trunk."""
        earlier = {
            commit: [*filter(None, (self._landings[commit].earlier, _before_catching_up(moves)))]
            for subject, moves in self._reflogs.items()
            if (commit := tips[subject]) not in self._seen_at
        }
        landings = self._lookups.landings({c for each in earlier.values() for c in each})
        return {commit: [landings[each] for each in earlier[commit]] for commit in earlier}


def _is_same_change(one: Landing, other: Landing) -> bool:
    """Only for two versions of one branch: `content` ignores which files are changed."""
    return one.fingerprint == other.fingerprint or "" != one.content == other.content


def _is_unchanged(seen: Followed, commit: str, landing: Landing) -> bool:
    if landing == MISSING or (landing.fate == Fate.UNKNOWN and commit == seen.commit):
        return True
    return "" != landing.content == seen.content


def _before_catching_up(moves: list[Move]) -> str | None:
    """Where the ref stood before the rebases and merges that brought it to where it is."""
    settled = next((move for move in reversed(moves) if not move.only_caught_up), None)
    return settled.commit if settled and settled.commit != moves[-1].commit else None
