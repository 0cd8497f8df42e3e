"""Finds the files in which unlanded work no longer merges cleanly into trunk."""

import time
from collections.abc import Mapping

from landwatch.git.landing.merges import Merge, merge_all
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError
from landwatch.model.facts import Fate, Tip
from landwatch.model.text import to_text

MERGES_PER_SCAN = 32
_FIRST_MERGES = 8
_QUICK = 0.3


class ConflictFinder:
    """Kept between scans. Merging is slow, so with many branches it takes several scans."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, ...]] = {}
        self._merged_into: dict[str, tuple[str, float]] = {}
        """For each tip, the trunk commit that it was last merged into, and when."""

    def find(
        self, repo: PrivateRepo, tips: Mapping[str, Tip], trunk: str
    ) -> dict[str, tuple[str, ...]]:
        """The conflicting files of each subject that has any."""
        behind = {
            tip.commit: tip
            for tip in tips.values()
            if tip.landing.fate == Fate.UNLANDED and tip.landing.base not in (None, trunk)
        }
        self._files = {tip: files for tip, files in self._files.items() if tip in behind}
        last = self._merged_into = {c: m for c, m in self._merged_into.items() if c in behind}
        due = [tip for tip in behind.values() if last.get(tip.commit, ("", 0))[0] != trunk]
        # The one that has waited longest goes first, and then the newest work.
        due.sort(key=lambda tip: (last.get(tip.commit, ("", 0))[1], -tip.changed_at))
        new = sum(tip.commit not in last for tip in due)
        del due[min(max(new, _FIRST_MERGES), MERGES_PER_SCAN) :]
        started = time.monotonic()
        # The first few show whether this repository's merges are quick.
        for batch in filter(None, (due[:_FIRST_MERGES], due[_FIRST_MERGES:])):
            self._files |= _conflicts(repo, batch, trunk)
            self._merged_into |= {tip.commit: (trunk, started) for tip in batch}
            if time.monotonic() - started > _QUICK:
                break
        return {name: files for name, tip in tips.items() if (files := self._files.get(tip.commit))}


def _conflicts(repo: PrivateRepo, tips: list[Tip], trunk: str) -> dict[str, tuple[str, ...]]:
    commits = [trunk, *(commit for tip in tips for commit in (tip.landing.base, tip.commit))]
    try:
        ours, *trees = repo.git.text("rev-parse", *(f"{each}^{{tree}}" for each in commits)).split()
        pairs = zip(trees[0::2], trees[1::2], strict=True)
        merges = [Merge(base, ours, theirs) for base, theirs in pairs]
        merged = merge_all(repo, merges)
    except GitError:
        # A missing object, as in a partial clone, must not cost the other branches their answers.
        if len(tips) == 1:
            return {}
        return {c: f for tip in tips for c, f in _conflicts(repo, [tip], trunk).items()}
    return {
        tip.commit: tuple(sorted(map(to_text, merged[merge].conflicts)))
        for tip, merge in zip(tips, merges, strict=True)
    }
