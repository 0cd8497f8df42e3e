"""Decides what became of uncommitted edits and stash entries that are gone."""

import time
from collections.abc import Iterable
from itertools import islice

from msgspec.structs import replace

from landwatch.git.branches.lookups import Lookups
from landwatch.git.missing.commits import Diff, read_by_id, read_changes, read_diffs
from landwatch.git.missing.content import Content, Trace, is_mostly_in, read_entry
from landwatch.git.missing.places import Places
from landwatch.git.reflog import Move
from landwatch.model.facts import DiscardedWork, EditedFiles, Ending, Outcome, Worktree
from landwatch.model.memory import SeenWorktree
from landwatch.model.text import to_os, to_text

_MAX_FILES = 100
_MAX_COMMITS = 500


def with_edited_files(lookups: Lookups, worktree: Worktree, seen: SeenWorktree | None) -> Worktree:
    """Note what the edits hold, so that a later scan can tell where they went."""
    # The changes of a merge or a rebase that is half done are git's, and aborting loses nothing.
    if not worktree.edits or (worktree.operation and worktree.operation.name != "index.lock"):
        return worktree
    known = seen.files if seen and seen.edits == worktree.edits else None
    if known and known.head == worktree.head:
        return replace(worktree, files=known)
    paths = islice(sorted(worktree.changed), _MAX_FILES)
    blobs = known.blobs if known else {path: _blob(lookups, worktree, path) for path in paths}
    moves = len(_reflog(lookups, worktree))
    return replace(worktree, files=EditedFiles(blobs, worktree.head, moves, time.time()))


class MissingEdits:
    """Tells edits and stash entries that were committed or moved from those that were discarded."""

    def __init__(self, places: Places, lost: Iterable[str]) -> None:
        self._places = places
        self._lookups = places.lookups
        self._lost = set(lost)
        self._worktrees = {each.path: each for each in places.facts.worktrees}
        self._stashes = {each.commit for each in places.facts.stashes}
        self.endings: list[Ending] = []
        self.committed: set[str] = set()
        """The worktrees that have just become unreadable, after their edits were committed."""
        self.discarded = self._still_missing(list(places.memory.discarded.values()))
        for path, seen in places.memory.worktrees.items():
            if seen.files:
                self._follow_edits(path, seen, seen.files)
        for commit, stash in places.memory.stashes.items():
            if commit not in self._stashes:
                self._follow_stash(commit, stash.message, late=stash.late)

    def _follow_edits(self, path: str, seen: SeenWorktree, files: EditedFiles) -> None:
        now = self._worktrees.get(path)
        # A worktree that has just broken is followed now, while it is still plain which commits
        # are new. It keeps its edits unless those commits have them all.
        is_unread = bool(now and now.broken)
        if now and (seen.broken if is_unread else now.files == files):
            return
        goes_on = now and (now.edits or (now.branch or path) in self._places.pending)
        # After a reset, a change to the same file is new work, and does not carry the edits on.
        was_reset = seen.late and self._was_reset(now, files)
        carried = now.changed if now and not was_reset else ()
        left = {p: blob for p, blob in files.blobs.items() if p not in carried}
        if not left or (goes_on and not seen.late and not is_unread):
            return
        left, moved_to = self._not_in_worktrees(left, path)
        diffs = self._commits_since(now, seen, files) if left else {}
        if was_reset:
            diffs = {commit: _unedited(left, diff) for commit, diff in diffs.items()}
        carriers = [commit for commit, diff in diffs.items() if _taken(left, diff)]
        if now and not left:
            carriers = [now.head] if now.head and now.head != files.head else []
        taken = {name for commit in carriers for name in _taken(left, diffs.get(commit, {}))}
        left = {name: blob for name, blob in left.items() if name not in taken}
        ending = self._ending(path, carriers, moved_to)
        is_stray = ending.outcome == Outcome.DISCARDED and ending.commit
        if is_stray and self._lost.isdisjoint(carriers):
            left = files.blobs
        elif is_stray:
            ending = replace(ending, outcome=Outcome.LOST)
        if is_unread:
            has_more_files = seen.edits and seen.edits.files > len(files.blobs)
            if left or has_more_files or not carriers:
                return
            self.committed.add(path)
        if not goes_on or left:
            self.endings.append(replace(ending, in_part=bool(goes_on)))
        if left and seen.late:
            present = self._places.repo.sizes(set(left.values()), "blob")
            self.discarded.append(
                DiscardedWork(
                    subject=path,
                    of="edits",
                    branch=seen.branch if seen.branch != self._places.facts.trunk else None,
                    commit=ending.commit if is_stray else None,
                    paths=tuple(left),
                    blobs=left,
                    in_git=tuple(name for name, blob in left.items() if present.get(blob)),
                    files=seen.edits.files if seen.edits and left == files.blobs else len(left),
                )
            )

    def _was_reset(self, now: Worktree | None, files: EditedFiles) -> bool:
        moves = _reflog(self._lookups, now)[files.moves :] if now else []
        # `git stash` logs a reset too, and so does a reset that only folds commits.
        is_first = bool(moves) and moves[0].message.startswith("reset:")
        return is_first and moves[0].commit == files.head and not self._places.new_stashes

    def _not_in_worktrees(
        self, blobs: dict[str, str], path: str
    ) -> tuple[dict[str, str], str | None]:
        """Those that no worktree has as they were, and the other worktree that has the rest."""
        left, moved_to = {}, None
        own = self._worktrees.get(path)
        for name, blob in blobs.items():
            if own and not own.broken and _blob(self._lookups, own, name) == blob:
                continue  # It was committed, or is ignored now.
            homes = (
                each for each in self._worktrees.values() if self._has_gained(each, name, blob)
            )
            if home := next(homes, None):
                moved_to = home.path
            else:
                left[name] = blob
        return left, moved_to

    def _has_gained(self, worktree: Worktree, name: str, blob: str) -> bool:
        seen = self._places.memory.worktrees.get(worktree.path)
        before = seen.files.blobs if seen and seen.files else {}
        return any(
            (path == name or blob.strip("0")) and theirs == blob != before.get(path)
            for path, theirs in (worktree.files.blobs if worktree.files else {}).items()
        )

    def _commits_since(
        self, now: Worktree | None, seen: SeenWorktree, files: EditedFiles
    ) -> dict[str, Diff]:
        """The commits and stash entries that may have taken the edits, newest first."""
        places, repo = self._places, self._places.repo
        log = _reflog(self._lookups, now) if now else []
        tip = self._lookups.snapshot.branches.get(seen.branch or "")
        if log and len(log) >= files.moves:
            made = [move.commit for move in reversed(log[files.moves :]) if move.made_a_commit]
            commits = read_by_id(repo, made)
        elif tip and tip == files.head:
            commits = {}
        else:
            recent = places.recent(files.read_at)
            old = places.seen_before(recent) | places.begun_elsewhere
            # A commit of the edits rests on the worktree's HEAD, or is a copy of one that does.
            head = read_by_id(repo, [files.head or ""]).get(files.head or "")
            new = (
                commit
                for commit in recent.commits.values()
                if commit.id not in old
                and commit.id != files.head
                and not commit.is_stash
                and commit.committed_at >= (head.committed_at if head else 0)
                and recent.written_at.get(commit.id, files.read_at) >= files.read_at - 1
            )
            ordered = sorted(new, key=lambda commit: -commit.committed_at)
            commits = {commit.id: commit for commit in ordered[:_MAX_COMMITS]}
        commits |= read_by_id(repo, places.stashed())
        diffs = read_changes(repo, commits.values())
        # Someone may also have copied the files into a commit of their own.
        before = min(places.earlier_trunk, default=None)
        tips = [(tip.commit, tip.landing.base) for tip in places.pending.values()]
        tips += ((tip, before) for tip in places.facts.trunk_tips)
        paths = [to_os(path) for path in files.blobs]
        for commit, diff in read_diffs(repo, tips, paths).items():
            same = {
                p: pair for p, pair in diff.items() if files.blobs.get(to_text(p)) == pair[1].blob
            }
            diffs.setdefault(commit, same)
        return diffs

    def _ending(self, path: str, carriers: list[str], moved_to: str | None) -> Ending:
        places = self._places
        if stashed := set(places.stashed()).intersection(carriers):
            moved_to = next(iter(stashed & self._stashes), places.new_stashes[0])
            carriers = []
        if landed := places.first_landed(carriers):
            return places.landed(path, "edits", landed, self._lookups.landing(landed))
        for commit in carriers:
            if holder := places.holder_of(commit):
                moved_to = holder
            elif commit in self._lookups.pushed or places.is_archived(commit):
                return Ending(subject=path, of="edits", outcome=Outcome.ARCHIVED, commit=commit)
        worktree = self._worktrees.get(path)
        if carriers and worktree and (worktree.branch or path) in places.pending:
            moved_to = moved_to or worktree.branch or path
        outcome = Outcome.MOVED if moved_to else Outcome.DISCARDED
        newest = next(iter(carriers), None)
        return Ending(subject=path, of="edits", outcome=outcome, commit=newest, moved_to=moved_to)

    def _follow_stash(self, commit: str, message: str, *, late: bool) -> None:
        contents = self._contents(commit)
        ending = self._where_applied(commit, contents) if contents else None
        self.endings.append(
            ending or Ending(subject=commit, of="stash", outcome=Outcome.DISCARDED, commit=commit)
        )
        if late and not ending:
            paths = sorted({to_text(trace[0]) for each in contents for trace in each.all})
            self.discarded.append(
                DiscardedWork(
                    subject=commit,
                    of="stash",
                    commit=commit if contents else None,
                    title=message,
                    paths=tuple(paths[:_MAX_FILES]),
                )
            )

    def _contents(self, commit: str) -> list[Content]:
        """Of a commit, or of a stash entry and then of its untracked files."""
        repo = self._places.repo
        found = read_by_id(repo, [commit])
        for entry in list(found.values()):
            found |= read_by_id(repo, entry.parents[2:])
        return [Content(repo, each.id, [each]) for each in found.values()]

    def _where_applied(self, subject: str, contents: list[Content]) -> Ending | None:
        """It may have been edited since, so most of its lines in one place are enough."""
        places = self._places
        wanted: set[Trace] = set().union(*(content.all for content in contents))
        names = dict.fromkeys(places.stashed(), next(iter(places.new_stashes), ""))
        names |= {tip.commit: name for name, tip in places.pending.items()}
        names |= dict.fromkeys(places.facts.trunk_tips, "")
        found: dict[str, set[Trace]] = {}
        for content in contents:
            for commit, traces in content.in_commits(names).items():
                found.setdefault(names[commit], set()).update(traces)
            for worktree in places.facts.worktrees:
                found.setdefault(worktree.path, set()).update(content.in_edits(worktree))
        in_trunk = found.pop("", set())
        rest = wanted - in_trunk
        best = max(found, key=lambda name: len(found[name] & rest), default=None)
        if rest and best and is_mostly_in(rest, found[best]):
            return Ending(subject=subject, of="stash", outcome=Outcome.MOVED, moved_to=best)
        if is_mostly_in(wanted, in_trunk):
            trunk = places.facts.trunk
            return Ending(subject=subject, of="stash", outcome=Outcome.MOVED, moved_to=trunk)
        return None

    def _still_missing(self, discarded: list[DiscardedWork]) -> list[DiscardedWork]:
        """Of what earlier scans found discarded, all that nobody has brought back."""
        ids = {work.commit for work in discarded if work.commit}
        ids |= {work.blobs[name] for work in discarded for name in work.in_git}
        present = self._places.repo.sizes(ids, "commit", "blob")
        return [
            replace(
                work,
                commit=work.commit if work.commit in present else None,
                in_git=tuple(name for name in work.in_git if work.blobs[name] in present),
            )
            for work in discarded
            if not self._is_back(work)
        ]

    def _is_back(self, work: DiscardedWork) -> bool:
        if work.commit in self._stashes:
            return True
        if self._places.paths_changed_lately.isdisjoint(work.paths):
            return False
        if work.commit and (contents := self._contents(work.commit)):
            return bool(self._where_applied(work.subject, contents))
        return bool(work.blobs) and not self._not_in_worktrees(work.blobs, work.subject)[0]


def _taken(blobs: dict[str, str], diff: Diff) -> set[str]:
    """The files that this commit changes, or has under another name."""
    paths, written = set(map(to_text, diff)), {new.blob for _, new in diff.values()}
    return {
        name
        for name, blob in blobs.items()
        if name in paths or (blob.strip("0") and blob in written)
    }


def _unedited(blobs: dict[str, str], diff: Diff) -> Diff:
    """The part of the diff that writes these very files."""
    return {path: pair for path, pair in diff.items() if pair[1].blob in blobs.values()}


def _blob(lookups: Lookups, worktree: Worktree, path: str) -> str:
    return read_entry(to_os(f"{worktree.path}/{path}"), len(lookups.repo.empty_tree))[0].blob


def _reflog(lookups: Lookups, worktree: Worktree) -> list[Move]:
    inspector = lookups.inspector
    listed = inspector.by_path.get(worktree.path) if inspector else None
    return inspector.reflogs.of_head(listed.git_dir) if inspector and listed else []
