"""Tests whether a trunk commit contains a change: merging the change into it changes nothing.

Files are merged one by one where that gives the same answer as merging the trees. It stops at the
first that fails, shares results between claims, and needs no search for renames.
"""

from collections.abc import Iterable

from landwatch.git.landing.changes import ABSENT, Change, may_rename
from landwatch.git.landing.claims import Claim
from landwatch.git.landing.graph import Commit
from landwatch.git.landing.merges import Merge, merge_all, unchanged_by_merge
from landwatch.git.landing.trunk import TrunkChanges
from landwatch.git.private import PrivateRepo

Trial = tuple[Claim, Commit]
_FILES_PER_ROUND = (1, 4, None)


class Containment:
    """Runs the test in batches, and remembers the result of each merge of a file."""

    def __init__(self, repo: PrivateRepo, trunk: TrunkChanges) -> None:
        self._repo = repo
        self._trunk = trunk
        self._unchanged: dict[Merge, bool] = {}
        self._failed_paths: set[str] = set()

    def holding(self, trials: Iterable[Trial]) -> set[Trial]:
        """Those in which the commit contains the claim's change."""
        waiting: dict[Trial, dict[str, Merge]] = {}
        need_trees = set()
        for trial in trials:
            self._repo.git.deadline.remaining()
            if found := self._file_merges(*trial):
                waiting[trial], complete = found
                need_trees.update([] if complete else [trial])

        for count in _FILES_PER_ROUND:
            wanted = {merge for files in waiting.values() for merge in self._next(files)[:count]}
            unchanged = unchanged_by_merge(self._repo, list(wanted))
            self._unchanged |= {merge: merge in unchanged for merge in wanted}
            waiting = {trial: files for trial, files in waiting.items() if not self._fails(files)}

        merges = {(c, commit): c.onto(commit.tree) for c, commit in need_trees & waiting.keys()}
        merged = merge_all(self._repo, merges.values())
        failed = {trial for trial, merge in merges.items() if not merged[merge].gives(merge.ours)}
        return waiting.keys() - failed

    def _next(self, files: dict[str, Merge]) -> list[Merge]:
        """A file that has failed in other trials is likely to fail again, so it goes first."""
        paths = sorted(files, key=lambda path: path not in self._failed_paths)
        return [files[path] for path in paths if files[path] not in self._unchanged]

    def _fails(self, files: dict[str, Merge]) -> bool:
        failed = {path for path, merge in files.items() if not self._unchanged.get(merge, True)}
        self._failed_paths |= failed
        return bool(failed)

    def _file_merges(self, claim: Claim, commit: Commit) -> tuple[dict[str, Merge], bool] | None:
        """The merges that must change nothing, and whether they suffice. None if it fails."""
        files, complete = {}, True
        renames = may_rename(claim.changes)
        for path, change in claim.changes.items():
            version = None if self._trunk.was_moved(path) else self._trunk.version(path, commit)
            if version == (change.new_mode, change.new_blob):
                continue
            if not version or version[0] == ABSENT or (renames and not change.edits_lines):
                complete = False  # It may be there under another name.
            elif version[1] == change.old_blob != change.new_blob:
                return None
            elif change.edits_lines and _keeps_mode(change, version[0]):
                files[path] = merge = Merge(change.old_blob, version[1], change.new_blob)
                if not self._unchanged.get(merge, True):
                    return None
            elif change.old_mode == ABSENT or change.new_mode == ABSENT:
                return None
            else:
                complete = False
        return files, complete


def _keeps_mode(change: Change, mode: str) -> bool:
    """Whether a plain file with this mode has it still, once the change is merged in."""
    return mode.startswith("100") and change.new_mode in (change.old_mode, mode)
