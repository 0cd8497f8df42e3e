"""Decides what became of the commits that a branch, a detached HEAD or trunk has left."""

from collections.abc import Iterator

from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.branches.reach import rev_list
from landwatch.git.landing.prover import MISSING, NOT_YET
from landwatch.git.missing.commits import (
    Commit,
    changed_paths,
    read_by_id,
    read_commits,
)
from landwatch.git.missing.content import Content, is_mostly_in
from landwatch.git.missing.places import Places
from landwatch.git.missing.rewrites import Rewrite, compare
from landwatch.git.missing.versions import later_versions, moves_in_head_logs, trunk_commit_with
from landwatch.git.reflog import Move
from landwatch.model.facts import DeletedWork, DiscardedWork, Ending, Fate, Holder, Outcome, Tip
from landwatch.model.memory import Followed
from landwatch.model.text import to_text

_MAX_PATHS = 20
_MAX_COMMITS = 200


class MissingCommits:
    """Follows each tip that the last scan saw to where its work is now, or to its loss."""

    def __init__(self, places: Places, settings: RepoSettings) -> None:
        self._places = places
        self._lookups = places.lookups
        self._facts = places.facts
        self.deleted: list[DeletedWork] = []
        self.skipped: list[DiscardedWork] = []
        self.endings: list[Ending] = []
        self.undecided: list[str] = []
        self.witnesses: set[str] = set()
        for key, followed in places.memory.followed.items():
            if followed.is_branch and not settings.watches_branch(followed.subject):
                if not followed.gone:
                    self._end(followed, Outcome.ARCHIVED, followed.commit)
            elif followed.gone:
                self._settle(followed, followed.commit)
            elif self._is_undecided(followed):
                tip = places.tips.get(followed.subject)
                self.undecided += [key] * (not tip or tip.commit != followed.commit)
            else:
                self._follow(followed)
        for commit, moves in self._rewinds():
            self._follow_trunk(commit, moves)

    def _is_undecided(self, followed: Followed) -> bool:
        """Whether it has no verdict yet, or its branch is damaged and may be put back."""
        tip = self._places.tips.get(followed.subject)
        if tip and tip.landing.reason == MISSING.reason:
            return True
        return self._lookups.landing(followed.commit).reason == NOT_YET

    def _follow(self, followed: Followed) -> None:
        subject, commit = followed.subject, followed.commit
        tip = self._places.tips.get(subject)
        if tip and tip.landing.pending and tip.landing.fingerprint == followed.fingerprint:
            return
        moves = [] if tip and tip.commit == commit else self._moves(followed, tip)
        for place, move in enumerate(moves):
            is_rewrite = move.commit != commit and not move.builds_on_the_last
            if is_rewrite and not self._survives(followed, commit, moves[place:]):
                return
            commit = move.commit
        if tip and tip.commit == commit:
            is_merge = any("merge" in move.message.partition(":")[0] for move in moves)
            if tip.landing.fate == Fate.EMPTY and is_merge and self._note_merged_away(followed):
                self._end(followed, Outcome.DISCARDED, followed.commit)
            elif not tip.landing.pending:
                self.endings.append(self._places.landed(subject, "commits", commit, tip.landing))
        else:
            self._settle(followed, commit, search=True)

    def _moves(self, followed: Followed, tip: Tip | None) -> list[Move]:
        """How it moved on from the commit that the last scan saw."""
        subject, commit, lookups = followed.subject, followed.commit, self._lookups
        head = tip.commit if tip else None
        if not followed.is_branch and not tip:
            # The worktree may have put its commits on a branch, or gone back to one.
            worktrees = self._places.worktrees_of(subject)
            head = next((each.head for each in worktrees), None)
        log = lookups.reflog(subject, head, is_branch=followed.is_branch) if head else []
        visits = [place for place, move in enumerate(log) if move.commit == commit]
        if visits:
            moves = log[visits[-1] + 1 :]
            leaves = (place for place, move in enumerate(moves) if move.switched_to is not None)
            return moves[: next(leaves, None)]
        if tip and not any(move.message.startswith("branch: Created") for move in log):
            # No log tells, as on a remote. A branch that only grew needs none.
            has_grown = not rev_list(lookups.repo, [commit], [tip.commit], "--max-count=1")
            is_there = lookups.landing(commit) != MISSING
            if tip.landing.pending or (has_grown and is_there):
                return [Move(tip.commit, 0, "commit" if has_grown else "")]
        renamed = (name for name, t in self._places.pending.items() if subject in t.former_names)
        if followed.is_branch and (name := next(renamed, None)):
            return self._moves(replace(followed, subject=name), self._places.tips[name])
        return moves_in_head_logs(
            commit, subject, lookups.head_reflogs if followed.is_branch else ()
        )

    def _survives(self, followed: Followed, old: str, moves: list[Move]) -> bool:
        """Whether the work goes on after the first of these moves. It records what does not."""
        places, move, landing = self._places, moves[0], self._lookups.landing(old)
        if not landing.pending:
            if not move.is_rebase:
                self._settle(followed, old)
            return move.is_rebase
        if landing == MISSING:
            return True
        hidden = [*self._facts.trunk_tips, *filter(None, [landing.base])]
        rewrite = compare(places, old, moves, hidden, places.worktrees_of(followed.subject))
        if move.is_rebase:
            self._note_skipped(followed, old, self._late(followed, rewrite.dropped))
            if rewrite.dropped and not rewrite.kept_some:
                self._end(followed, Outcome.DISCARDED, old)
                return False
            return True
        if not self._kept_some(followed, rewrite, move):
            self._settle(followed, old)
            return False
        if late := self._late(followed, rewrite.dropped):
            self._settle(replace(followed, dropped=tuple(each.id for each in late)), old)
        if (
            not rewrite.dropped
            and len(moves) == 1
            and not self._lookups.landing(move.commit).pending
        ):
            # A reset that kept the files: the work is uncommitted now, or stashed.
            homes = [each.path for each in places.worktrees_of(followed.subject) if each.edits]
            if moved_to := next(iter([*homes, *places.new_stashes]), None):
                self._end(followed, Outcome.MOVED, old, moved_to)
                return False
        return True

    def _kept_some(self, followed: Followed, rewrite: Rewrite, move: Move) -> bool:
        if rewrite.kept_some:
            # A branch that is started again on top of another one keeps only that one's commits.
            others = (t for name, t in self._places.pending.items() if name != followed.subject)
            return not rewrite.dropped or all(tip.commit != move.commit for tip in others)
        # It went back to one of its own commits, which has landed since.
        to_trunk = f"/{move.message.rpartition(' ')[2]}".endswith(f"/{self._facts.trunk}")
        if to_trunk or not followed.base or not move.message.startswith("reset:"):
            return False
        return move.commit in rev_list(self._places.repo, [followed.commit], [followed.base])

    def _late(self, followed: Followed, commits: tuple[Commit, ...]) -> list[Commit]:
        """Those that the branch had when it was last late. The others were drafts."""
        if not commits or not followed.late_commit:
            return []
        late = read_commits(self._places.repo, [followed.late_commit], self._facts.trunk_tips)
        known = {(each.authored, each.title) for each in late.values()}
        return [commit for commit in commits if (commit.authored, commit.title) in known]

    def _note_merged_away(self, followed: Followed) -> bool:
        """A merge from trunk took trunk's side everywhere. Whether that dropped late commits."""
        repo, trunk = self._places.repo, self._facts.trunk_tips
        own = read_commits(repo, [followed.commit], trunk, "--no-merges", f"-{_MAX_COMMITS}")
        content = Content(repo, followed.commit, own.values())
        in_trunk = content.in_any(trunk)
        gone = (c for c in own.values() if not is_mostly_in(content.traces[c.id], in_trunk))
        self._note_skipped(followed, followed.commit, late := self._late(followed, tuple(gone)))
        return bool(late)

    def _note_skipped(self, followed: Followed, old: str, commits: list[Commit]) -> None:
        content = Content(self._places.repo, old, commits)
        for commit in commits:
            if not self._places.with_all_of(content, content.traces[commit.id]):
                self.skipped.append(
                    DiscardedWork(
                        subject=followed.subject,
                        of="commits",
                        branch=followed.subject if followed.is_branch else None,
                        commit=commit.id,
                        title=commit.title[:200],
                        paths=tuple(sorted(map(to_text, content.paths[commit.id]))[:_MAX_PATHS]),
                    )
                )
                self._end(followed, Outcome.DISCARDED, commit.id, in_part=True)

    def _rewinds(self) -> Iterator[tuple[str, list[Move]]]:
        """Each earlier tip of trunk that trunk no longer has, and how local trunk left it."""
        snapshot, repo = self._lookups.snapshot, self._places.repo
        done = set(snapshot.trunk_tips)
        for key, now in self._facts.trunk_views.items():
            before = self._places.memory.trunk.get(key)
            for commit in before.tips if before and now.tips else ():
                if commit not in done and rev_list(repo, [commit], done, "--max-count=1"):
                    done.add(commit)
                    local = snapshot.local_trunk or ""
                    log = self._lookups.reflog(snapshot.trunk, local, is_branch=True)
                    visits = [place for place, move in enumerate(log) if move.commit == commit]
                    moves = log[visits[-1] + 1 :] if visits else []
                    yield commit, moves or [Move(now.tips[0], 0, "")]

    def _follow_trunk(self, commit: str, moves: list[Move]) -> None:
        places, trunk = self._places, self._facts.trunk
        for place, move in enumerate(moves):
            if not move.builds_on_the_last and self._lookups.landing(commit).pending:
                worktrees = places.worktrees_of(trunk)
                rewrite = compare(places, commit, moves[place:], self._facts.trunk_tips, worktrees)
                if dropped := tuple(each.id for each in rewrite.dropped):
                    self._settle(Followed(trunk, commit, True, "", 0, dropped=dropped), commit)
            commit = move.commit

    def _settle(self, followed: Followed, commit: str, *, search: bool = False) -> None:
        """The subject has left this commit behind. Find where its work is, or record its loss."""
        places, lookups, subject = self._places, self._lookups, followed.subject
        is_deleted = followed.is_branch and subject not in (*places.tips, self._facts.trunk)
        copy = lookups.copy_on_remote(subject) if is_deleted else None
        if copy and followed.pushed and commit == followed.commit:
            commit = copy  # Once a pushed branch is deleted here, its copy there is the work.
        versions = [commit]
        if search and lookups.landing(commit).pending and not self._is_held(commit):
            versions = later_versions(places, subject, commit, followed.seen_at)
            old = places.seen_before(places.recent(followed.seen_at))
            landed = places.first_landed(versions, old)
            self.witnesses.update(filter(None, [landed]))
            commit = landed or next(filter(self._is_held, versions), versions[0])
        landing = lookups.landing(commit)
        if not landing.pending:
            ending = places.landed(subject, "commits", commit, landing)
            self.endings += [ending] * (subject != self._facts.trunk or followed.gone)
            return
        if landing == MISSING:
            landing = replace(landing, fingerprint=followed.fingerprint)
            if taken := trunk_commit_with(places, followed.fingerprint):
                self.endings.append(
                    places.landed(subject, "commits", taken, lookups.landing(taken))
                )
                return
        if copy and lookups.landing(copy).fingerprint == landing.fingerprint:
            commit = commit if commit in lookups.pushed else copy
        if moved_to := self._carrier(followed, commit, landing.fingerprint):
            is_watched = moved_to in places.tips or moved_to not in lookups.snapshot.branches
            if moved_to != subject or followed.gone:
                self._end(
                    followed, Outcome.MOVED if is_watched else Outcome.ARCHIVED, commit, moved_to
                )
            return
        is_pushed = commit in lookups.pushed
        if (is_pushed and subject == self._facts.trunk) or (
            not is_pushed and places.is_archived(commit)
        ):
            self._end(followed, Outcome.ARCHIVED, commit)
            return
        if "" != landing.content == followed.content:
            landing = replace(landing, fingerprint=followed.fingerprint)
        unchanged = landing.fingerprint == followed.fingerprint
        changed_at = followed.changed_at if unchanged else landing.last_at
        holder = Holder.REMOTE if is_pushed else Holder.NOTHING
        tip = Tip(commit, landing, changed_at, holder, followed.former_names)
        paths = followed.paths or self._paths(followed, commit, landing.base)
        folder = None if is_pushed else lookups.fetched_only_into(commit)
        kept_in = to_text(folder) if folder else None
        self.deleted.append(
            DeletedWork(subject, tip, followed.is_branch, followed.dropped, paths, kept_in)
        )
        if not is_pushed and (not followed.gone or followed.pushed):
            self._end(followed, Outcome.LOST, commit)

    def _is_held(self, commit: str) -> bool:
        places = self._places
        return bool(
            places.holder_of(commit) or commit in self._lookups.pushed or places.is_archived(commit)
        )

    def _carrier(self, followed: Followed, commit: str, fingerprint: str) -> str | None:
        """The branch, worktree or stash entry that has this commit, or all that it changed."""
        places = self._places
        same = (n for n, tip in places.pending.items() if tip.landing.fingerprint == fingerprint)
        if name := places.holder_of(commit) or next(same, None):
            return name
        if followed.gone and places.paths_changed_lately.isdisjoint(followed.paths):
            return None
        trunk = self._facts.trunk_tips
        if followed.dropped:
            commits = read_by_id(places.repo, followed.dropped)
        else:
            hidden = [*trunk, *filter(None, [self._lookups.landing(commit).base])]
            limit = f"--max-count={_MAX_COMMITS + 1}"
            commits = read_commits(places.repo, [commit], hidden, "--no-merges", limit)
        if len(commits) > _MAX_COMMITS:
            return None
        content = Content(places.repo, commit, commits.values())
        wanted = content.all - content.in_any(trunk)
        if followed.dropped and content.all and not wanted:
            return self._facts.trunk
        return places.with_all_of(content, wanted)

    def _paths(self, followed: Followed, commit: str, base: str | None) -> tuple[str, ...]:
        bases = dict.fromkeys(followed.dropped) or {commit: base}
        return tuple(sorted(changed_paths(self._places.repo, bases.items()))[:_MAX_PATHS])

    def _end(
        self,
        followed: Followed,
        outcome: Outcome,
        commit: str,
        moved_to: str | None = None,
        *,
        in_part: bool = False,
    ) -> None:
        self.endings.append(
            Ending(
                subject=followed.subject,
                of="commits",
                outcome=outcome,
                commit=commit,
                moved_to=moved_to,
                in_part=in_part or bool(followed.dropped),
            )
        )
