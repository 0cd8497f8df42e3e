"""Tells which of a branch's commits a reset, a rebase or a forced push has dropped."""

from collections import Counter
from collections.abc import Collection, Iterable

from msgspec import Struct

from landwatch.git.missing.commits import Commit, read_commits, read_diffs
from landwatch.git.missing.content import Content, Trace, is_mostly_in
from landwatch.git.missing.places import Places
from landwatch.git.reflog import Move
from landwatch.model.facts import Worktree
from landwatch.model.text import to_text

_MAX_COMMITS = "--max-count=200"
_MAX_SUCCESSORS = 20


class Rewrite(Struct, frozen=True):
    """What one move of a ref did to the commits that it had."""

    dropped: tuple[Commit, ...] = ()
    """Those whose change is nowhere in what followed."""
    kept_some: bool = True


def compare(
    places: Places,
    old: str,
    moves: list[Move],
    hidden: Collection[str],
    worktrees: Iterable[Worktree] = (),
) -> Rewrite:
    """The ref went from `old` to the first of `moves`, and then on through the rest of them."""
    repo, move = places.repo, moves[0]
    own = read_commits(repo, [old], hidden, _MAX_COMMITS)
    left = read_commits(repo, [old], [*hidden, *(each.commit for each in moves)], _MAX_COMMITS)
    if not left:
        return Rewrite()
    commits = [commit for commit in left.values() if len(commit.parents) < 2]
    content = Content(repo, old, commits)
    # What the new starting point had anyway says nothing about whether the work went on.
    start = places.lookups.landing(move.commit).base or move.commit
    given = content.in_any([start])
    made = [each.commit for each in moves[1:] if each.made_a_commit or each.is_rebase]
    successors = [move.commit, *made[:_MAX_SUCCESSORS], *made[-1:]]
    edited: set[Trace] = set().union(*map(content.in_edits, worktrees))
    found = content.in_any([*successors, *places.stashed()]) | edited

    wanted = {commit: content.traces[commit.id] - given for commit in commits}
    dropped = [commit for commit in commits if not is_mostly_in(wanted[commit], found)]
    kept = [commit for commit in commits if wanted[commit] and commit not in dropped]
    was_picked = any(each.message.startswith("cherry-pick") for each in moves)
    if dropped and not move.is_reset:
        replayed = _replayed(places, old, moves, successors)
        # Each new commit stands for one old one, and those found by their lines come first.
        spare = Counter(map(_identity, replayed)) - Counter(map(_identity, kept))
        for commit in list(dropped):
            is_copy = move.is_rebase or _shares_files(places, commit, replayed, content)
            if spare[_identity(commit)] and is_copy:
                spare[_identity(commit)] -= 1
                dropped.remove(commit)
                kept.append(commit)
    elif dropped and kept and is_mostly_in(content.all - given, found) and not was_picked:
        # Most of it is back, so the reset kept the files, and the rest was edited again.
        again = {
            path for diff in read_diffs(repo, ((c, None) for c in made)).values() for path in diff
        }
        names = {*map(to_text, again)}.union(*(each.changed for each in worktrees))
        dropped = [c for c in dropped if not names.issuperset(map(to_text, content.paths[c.id]))]
    return Rewrite(tuple(dropped), kept_some=bool(kept) or len(left) < len(own))


def is_mostly_same_files(old: Collection[str], new: Collection[str]) -> bool:
    return 2 * len(set(old) & set(new)) > len(old)


def _identity(commit: Commit) -> tuple[str, str]:
    return commit.authored, commit.title


def _replayed(places: Places, old: str, moves: list[Move], successors: list[str]) -> list[Commit]:
    """The commits that the rewrite made, as against those that it was rebased onto."""
    rebased_onto = [moves[0].onto] if moves[0].onto else []
    hidden = [old, *places.earlier_trunk, *rebased_onto]
    commits = read_commits(places.repo, successors, hidden, _MAX_COMMITS).values()
    return [commit for commit in commits if commit.id not in places.begun_elsewhere]


def _shares_files(places: Places, commit: Commit, replayed: list[Commit], content: Content) -> bool:
    copies = [(each.id, None) for each in replayed if _identity(each) == _identity(commit)]
    diffs = read_diffs(places.repo, copies).values()
    return any(is_mostly_same_files(content.paths[commit.id], diff) for diff in diffs)
