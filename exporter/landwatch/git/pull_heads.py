"""Fetches the commits that pull requests name, and compares them with other commits."""

import time
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from landwatch.git.branches.reach import Reach, rev_list
from landwatch.git.fetch import fetch_commits
from landwatch.git.landing.prover import Prover
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError
from landwatch.git.snapshot import Snapshot
from landwatch.model.facts import Fate
from landwatch.model.text import to_text
from landwatch.model.times import MINUTE
from landwatch.system.deadline import Deadline, OutOfTimeError

Answer = TypeVar("Answer")

_FETCH_AGAIN_AFTER = 5 * MINUTE


class PullHeads:
    """Kept between scans, since what holds between two commits never changes."""

    def __init__(self) -> None:
        self._answers: dict[tuple[str, ...], Any] = {}
        self._earlier: dict[tuple[str, ...], Any] = {}
        self._refused: dict[str, float] = {}

    def start(self, repo: PrivateRepo, snapshot: Snapshot) -> None:
        """Begin a scan. An answer that the last one did not use is forgotten."""
        self._repo, self._snapshot = repo, snapshot
        self._earlier, self._answers = self._answers, {}
        now = time.monotonic()
        self._refused = {c: at for c, at in self._refused.items() if now - at < _FETCH_AGAIN_AFTER}

    def obtain(self, remote: str, commits: Collection[str]) -> set[str]:
        """Fetch those that are missing, and return all that are now present."""
        present = set(self._repo.sizes(commits, "commit"))
        missing = sorted(set(commits) - present - self._refused.keys())
        if missing and remote in self._snapshot.fetches:
            scan = self._repo.git.deadline
            timeout = min(self._snapshot.fetches[remote][1].timeout, scan.remaining() / 4)
            try:
                self._fetch(remote, missing, Deadline(timeout, scan))
            except (OutOfTimeError, OSError):
                scan.remaining()
            present |= self._repo.sizes(missing, "commit").keys()
            self._refused |= dict.fromkeys(set(missing) - present, time.monotonic())
        return present

    def commits_of(self, head: str) -> frozenset[str]:
        """Those that lead up to it, and were not in trunk when it was first asked about."""
        trunk = self._snapshot.trunk_tips
        return self._once(("commits", head), lambda: frozenset(rev_list(self._repo, [head], trunk)))

    def reach_of(self, tips: Collection[str]) -> Reach:
        trunk = self._snapshot.trunk_tips
        key = ("reach", *trunk, "", *sorted(tips))
        return self._once(key, lambda: Reach(self._repo, tips, trunk))

    def contains(self, head: str, commit: str) -> bool:
        """Whether the head has all of the commit's work, as it is or rebased."""

        def prove() -> bool:
            prover = Prover()
            prover.start(self._repo, (head,))
            fate = prover.landings(self._repo, [commit])[commit].fate
            if fate == Fate.UNKNOWN:
                raise GitError("cannot tell")
            return fate == Fate.LANDED

        if commit == head or commit in self.commits_of(head):
            return True
        try:
            return self._once(("contains", head, commit), prove)
        except GitError:
            return False

    def continues(self, tip: str, head: str) -> bool:
        """Whether the tip was committed on top of the head, and not started afresh from trunk."""

        def walk() -> bool:
            trunk = self._snapshot.trunk_tips
            line = rev_list(self._repo, [tip], trunk, "--first-parent", "--parents")
            return any(each.split(" ")[1:2] == [head] for each in line)

        return self._once(("continues", tip, head), walk)

    def could_be_merge_of(self, merge: str, head: str) -> bool:
        """Whether it changed the head's files. Some forges let anyone name any commit as one."""

        def changed(*span: str) -> set[bytes]:
            options = ("-r", "-z", "--name-only", "--no-commit-id")
            return set(self._repo.git.run("diff-tree", *options, *span).split(b"\0")[:-1])

        def compare() -> bool:
            base = self._repo.git.text("merge-base", merge, head)
            own = changed(base, head)
            return own <= changed(base, merge) and not own.isdisjoint(changed(f"{merge}^", merge))

        try:
            return self._once(("merge", merge, head), compare)
        except GitError:
            return False

    def conflicts(self, head: str, base: str) -> tuple[str, ...] | None:
        """The files in which they conflict, or None if git cannot merge them at all."""

        def merge() -> tuple[str, ...] | None:
            options = ("--write-tree", "-z", "--name-only", "--no-messages")
            output = self._repo.git.attempt("merge-tree", *options, base, head)
            tree, *files = to_text(output.stdout).split("\0")
            return tuple(filter(None, files)) if tree and output.status in (0, 1) else None

        return self._once(("conflicts", head, base), merge)

    def _once(self, key: tuple[str, ...], work_out: Callable[[], Answer]) -> Answer:
        if key not in self._answers:
            self._answers[key] = self._earlier[key] if key in self._earlier else work_out()
        answer: Answer = self._answers[key]
        return answer

    def _fetch(self, remote: str, commits: list[str], deadline: Deadline) -> None:
        try:
            fetch_commits(*self._snapshot.fetches[remote], commits, deadline)
        except GitError:
            # One commit that the forge has pruned fails the fetch of all.
            middle = len(commits) // 2
            for half in (commits[:middle], commits[middle:]) if middle else ():
                self._fetch(remote, half, deadline)
