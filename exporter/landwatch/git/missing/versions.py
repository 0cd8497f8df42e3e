"""Finds the later versions of a commit whose branch is gone."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import takewhile

from landwatch.git.landing.changes import TreeDiffs
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import walk
from landwatch.git.missing.commits import Commit, read_by_id, read_changes, read_commits
from landwatch.git.missing.content import Content, Trace
from landwatch.git.missing.places import Places
from landwatch.git.missing.rewrites import compare, is_mostly_same_files
from landwatch.git.reflog import Move
from landwatch.git.runner import GitError

_MAX_VERSIONS = 100
_NEARLY_ALL = 0.75


def moves_in_head_logs(commit: str, branch: str, logs: Iterable[list[Move]]) -> list[Move]:
    """How a deleted branch moved on from this commit, as the worktrees that had it tell it."""
    longest: list[Move] = []
    for log in logs:
        moves: list[Move] | None = None
        is_on_it = False
        for move in log:
            if move.switched_to is not None or not move.message:
                is_on_it = move.switched_to == branch or (
                    not move.message and move.commit == commit
                )
            elif move.is_rebase and "(start)" in move.message:
                is_on_it = False
            elif "returning to refs/heads/" in move.message:
                is_on_it = move.message.endswith(f"returning to refs/heads/{branch}")
            elif move.commit == commit and move.made_a_commit:
                is_on_it = True
            if is_on_it and move.commit == commit:
                moves = []
            elif is_on_it and moves is not None:
                moves.append(move)
        if moves and (not longest or moves[-1].time > longest[-1].time):
            longest = moves
    return longest


def later_versions(places: Places, subject: str, commit: str, since: float) -> list[str]:
    """Commits made on top of this one, or from it by an amend or a rebase, since a time.

    They come best first: the newest that is known to be newer, and last any that may be drafts.
    The commit itself is among them.
    """
    recent = places.recent(since)
    first = read_by_id(places.repo, [commit]).get(commit)
    if first is None:
        return [commit]
    in_trunk = recent.reached_from(places.facts.trunk_tips)
    seen = places.seen_before(recent)
    related: dict[str, list[Commit]] = defaultdict(list)
    for each in recent.commits.values():
        if each.id not in seen and not each.is_stash:
            for key in (*each.parents[:1], each.authored, each.tree):
                related[key].append(each)

    ranks = {commit: (True, first.committed_at, 0.0, 0)}
    waiting = [first]
    while waiting and len(ranks) < _MAX_VERSIONS:
        old = waiting.pop()
        children = [] if old.id in in_trunk else related[old.id]
        same_files = [each for each in related[old.tree] if each.id not in in_trunk]
        others = [each for each in related[old.authored] if each.id not in ranks]
        for new in (*children, *same_files, *_rewrites(places, old, others)):
            if new.id not in ranks:
                written_at = recent.written_at.get(new.id)
                is_later = new in children or new.committed_at > old.committed_at
                is_newer = ranks[old.id][0] and (written_at >= since if written_at else is_later)
                date = max(new.committed_at, ranks[old.id][1])
                order = max(written_at or 0, ranks[old.id][2])
                ranks[new.id] = (is_newer, date, order, ranks[old.id][3] + 1)
                waiting.append(new)
    if len(ranks) == 1:
        # A commit in trunk may be the squash of an older version, unless this branch was merged.
        skipped = seen if _was_merged(places, subject) else seen | in_trunk
        fresh = [each for each in recent.commits.values() if each.id not in skipped]
        return [*_reworked(places, first, fresh), commit]
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def trunk_commit_with(places: Places, fingerprint: str) -> str | None:
    """A new trunk commit that makes just this change. It is all that a pruned commit allows."""
    repo, diffs, edits = places.repo, TreeDiffs(), LineEdits()
    try:
        new, below = walk(repo.git, places.facts.trunk_tips, places.earlier_trunk)
        trees = {name: commit.tree for name, commit in (new | below).items()}
        pairs = {c.id: (trees[c.parents[0]], c.tree) for c in new.values() if c.parents}
        diffs.load(repo.git, pairs.values())
        edits.load(repo, (change for pair in pairs.values() for change in diffs[pair].values()))
    except GitError:
        return None
    same = (name for name, pair in pairs.items() if edits.fingerprint(diffs[pair]) == fingerprint)
    return next(same, None)


def _was_merged(places: Places, branch: str) -> bool:
    snapshot = places.lookups.snapshot
    log = places.lookups.reflog(snapshot.trunk, snapshot.local_trunk or "", is_branch=True)
    moves = takewhile(lambda move: move.commit not in places.earlier_trunk, reversed(log))
    return any(move.message.startswith(f"merge {branch}: ") for move in moves)


def _reworked(places: Places, old: Commit, fresh: list[Commit]) -> list[str]:
    """Later commits with nearly all that it wrote, as a soft reset or `--reset-author` makes."""
    later = [c for c in fresh if c.committed_at > old.committed_at and not c.is_stash]
    later = sorted(later, key=lambda each: -each.committed_at)[:_MAX_VERSIONS]
    if not later:
        return []
    own = read_commits(places.repo, [old.id], places.earlier_trunk, "--no-merges", "-200")
    content = Content(places.repo, old.id, own.values())
    new = content.all - content.in_any(places.earlier_trunk)
    parts: dict[tuple[str, str], set[Trace]] = defaultdict(set)
    for commit, traces in content.traces.items():
        for trace in traces & new:
            parts[commit, trace[0]].add(trace)
    found = content.in_commits([each.id for each in later]) if parts else {}
    return [
        commit
        for commit, traces in found.items()
        if all(len(part & traces) >= _NEARLY_ALL * len(part) for part in parts.values())
    ]


def _rewrites(places: Places, old: Commit, same_author_date: list[Commit]) -> list[Commit]:
    """Agents that commit in the same second share an author date, so the files must agree too."""
    candidates = [
        new
        for new in same_author_date
        if (new.title == old.title or new.parents == old.parents)
        and new.committed_at >= old.committed_at
        and new.id not in places.begun_elsewhere
    ]
    if not candidates:
        return []
    diffs = read_changes(places.repo, (old, *candidates))
    files = diffs.get(old.id, {}).keys()

    def is_rewrite(new: Commit) -> bool:
        theirs = diffs.get(new.id, {}).keys()
        if new.title != old.title:
            return bool(files) and files <= theirs
        if not is_mostly_same_files(files, theirs):
            return False
        # A copy of the last commit alone, as a cherry-pick makes, is no version of the branch.
        unlogged, trunk = [Move(new.id, 0, "")], places.facts.trunk_tips
        return new.parents == old.parents or not compare(places, old.id, unlogged, trunk).dropped

    return list(filter(is_rewrite, candidates))
