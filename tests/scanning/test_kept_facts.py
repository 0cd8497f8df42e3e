"""The checks can run again on a scan's facts, without reading anything."""

import pytest

from landwatch.config.settings import RepoSettings
from landwatch.git.location import locate
from landwatch.git.observer import Folders
from landwatch.git.target import Target
from landwatch.model.errors import LandwatchError
from landwatch.model.memory import Memory
from landwatch.scanner.scan import RepoScanner
from landwatch.system.deadline import Deadline
from support.repos import HOUR


@pytest.mark.parametrize("failed_since", [False, True])
def test_work_goes_late_on_kept_facts_and_the_time_alone(repo, tmp_path, failed_since):
    repo.branch("work", age=0)
    location = locate(repo)
    target = Target(
        path=str(repo), settings=RepoSettings(), ledger_dir=location.ledger_dir, location=location
    )
    scanner, folders = RepoScanner(), Folders(tmp_path / "cache", tmp_path / "fetched")
    scanner.gather(target, Memory(), folders, Deadline(60))
    first, memory = scanner.evaluate(target, Memory())
    repo.path.rename(tmp_path / "hidden")
    if failed_since:
        with pytest.raises(LandwatchError):
            scanner.gather(target, memory, folders, Deadline(60))

    later = first.scanned_at + 2 * HOUR
    again, _ = scanner.evaluate(target, memory, later)

    assert first.late(first.scanned_at) == []
    assert [(each.check, each.subject) for each in again.late(later)] == [
        ("unmerged_branch", "work")
    ]
    assert again.scanned_at == first.scanned_at
