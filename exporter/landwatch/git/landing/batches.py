"""Judges commits in batches, so that one that is slow or damaged costs the others nothing.

A batch that fails or runs out of time is halved, and the halves are tried apart.
"""

import copy
import time
from collections.abc import Iterable, Iterator

from landwatch.git.landing.changes import TreeDiffs
from landwatch.git.landing.edits import LineEdits
from landwatch.git.landing.graph import Commit, reachable, read_commits, split
from landwatch.git.landing.judge import Judge, Verdict
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError
from landwatch.model.facts import Fate, Landing, Method
from landwatch.system.deadline import Deadline, OutOfTimeError

MISSING = Landing(Fate.UNKNOWN, reason="its commit is no longer in the repository")
NOT_YET = "it is not judged yet, for lack of time; later scans go on"
_ANCESTOR = Verdict(Landing(Fate.LANDED, Method.ANCESTOR))
_UNRELATED = "it shares no history with trunk"
_SHALLOW = "this shallow clone lacks the history to tell; run `git fetch --unshallow`"
_PARTIAL = "objects are missing, as in a partial clone, so it cannot be compared with trunk"

_SHARE_OF_SCAN = 0.6
"""Of the time that the scan has left. The rest is for its other work."""
_LEAST_SHARE_OF_BATCH = 1 / 8
_PAUSE = 10
"""A commit that keeps running out of time then waits this many times as long as it took."""
_NO_LIMIT = 1 << 30


class Batches:
    """Shares a scan's time among the commits that have no verdict yet."""

    def __init__(self, diffs: TreeDiffs, edits: LineEdits) -> None:
        self._diffs = diffs
        self._edits = edits
        self._paused_until: dict[str, float] = {}

    def verdicts(
        self, repo: PrivateRepo, tips: list[str], trunk: tuple[str, ...], limits: dict[str, int]
    ) -> Iterator[tuple[str, Verdict]]:
        """One for every tip. `limits` carries the halving over to later scans, and is updated."""
        if not tips:
            return
        now = time.monotonic()
        seconds = repo.git.deadline.remaining() * _SHARE_OF_SCAN
        ends_at = now + seconds
        self._paused_until = {tip: at for tip, at in self._paused_until.items() if at > now}
        commits = read_commits(repo.git, [*tips, *trunk])
        for tip in {*trunk} - commits.keys():
            raise GitError(f"trunk points at the missing commit {tip}; run `git fsck`")
        yield from ((tip, Verdict(MISSING)) for tip in tips if tip not in commits)

        # The newest go first: they matter most, and need the least of trunk.
        newest = sorted(
            (commits[tip] for tip in tips if tip in commits),
            key=lambda commit: -commit.committed_at,
        )
        unjudged = {commit.id: [commit] for commit in newest}
        waiting = [tip for tip in unjudged if tip not in self._paused_until]
        while waiting and (left := ends_at - time.monotonic()) > 0:
            waiting.sort(key=lambda tip: -limits.get(tip, _NO_LIMIT))
            limit = limits.get(waiting[0], _NO_LIMIT)
            batch = [t for t in waiting if limits.get(t, _NO_LIMIT) == limit][: max(limit, 1)]
            # One that has already run out of time alone gets all there is.
            allowed = min(
                left, max(left / 2, seconds * _LEAST_SHARE_OF_BATCH) if limit > 0 else left
            )
            try:
                for tip, verdict in self._isolated(_within(repo, allowed), batch, trunk, unjudged):
                    del unjudged[tip]
                    limits.pop(tip, None)
                    yield tip, verdict
            except OutOfTimeError:
                repo.git.deadline.remaining()
                late = [tip for tip in batch if tip in unjudged]
                limits |= dict.fromkeys(late, min(len(late) // 2, limit - 1))
                if limit <= 0 and allowed > seconds / 2:
                    self._paused_until |= dict.fromkeys(late, time.monotonic() + _PAUSE * allowed)
            waiting = [tip for tip in waiting if tip in unjudged]
        for tip, own in unjudged.items():
            yield tip, _unproved(own, Fate.UNKNOWN, NOT_YET)

    def _isolated(
        self,
        repo: PrivateRepo,
        tips: list[str],
        trunk: tuple[str, ...],
        unjudged: dict[str, list[Commit]],
        *,
        retry: bool = True,
    ) -> Iterator[tuple[str, Verdict]]:
        """Judge them, and blame an error of git's only on the tips that cause it."""
        try:
            yield from self._judge(repo, tips, trunk, unjudged)
        except GitError as error:
            rest = [tip for tip in tips if tip in unjudged]
            # A `git gc` can make one look fail. Damage fails twice.
            if len(tips) == 1 and not retry:
                reason = _PARTIAL if repo.partial else f"an object may be unreadable ({error})"
                yield from ((tip, _unproved(unjudged[tip], Fate.UNKNOWN, reason)) for tip in rest)
                return
            for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
                yield from self._isolated(repo, half, trunk, unjudged, retry=False)

    def _judge(
        self,
        repo: PrivateRepo,
        tips: list[str],
        trunk: tuple[str, ...],
        unjudged: dict[str, list[Commit]],
    ) -> Iterator[tuple[str, Verdict]]:
        """It also notes each tip's own commits in `unjudged`, to report if no verdict comes."""
        own, graph = split(repo.git, tips, trunk)
        related: dict[str, Commit] = {}
        for tip in tips:
            commits, rests_on = reachable(own, tip)
            if not commits:
                yield tip, _ANCESTOR
            elif rests_on:
                related |= commits
                unjudged[tip] = list(commits.values())
            elif repo.shallow:
                yield tip, _unproved(commits.values(), Fate.UNKNOWN, _SHALLOW)
            else:
                yield tip, _unproved(commits.values(), Fate.UNLANDED, _UNRELATED)
        if related and graph:
            ends = [own[tip] for tip in tips if tip in unjudged]
            own = {name: commit for name, commit in own.items() if name in related}
            yield from Judge(repo, graph, own, ends, self._diffs, self._edits).verdicts()


def _within(repo: PrivateRepo, seconds: float) -> PrivateRepo:
    """The same repository, with an earlier deadline."""
    limited = copy.copy(repo)
    limited.git = repo.git.using()
    limited.git.deadline = Deadline(seconds, repo.git.deadline)
    return limited


def _unproved(commits: Iterable[Commit], fate: Fate, reason: str) -> Verdict:
    tip, *_ = own = list(commits)
    landing = Landing(
        fate,
        reason=reason,
        commits=len(own),
        fingerprint=tip.tree[:24],
        first_at=min(commit.authored_at for commit in own),
        last_at=tip.committed_at,
    )
    return Verdict(landing, tuple(commit.id for commit in own if not commit.parents))
