import os
import time

import pytest

from landwatch.config.settings import Config, RepoSettings
from landwatch.selftest import drills
from landwatch.selftest.drills import Drill, drill_repos


@pytest.fixture
def config(tmp_path):
    defaults = RepoSettings(ignore_branches=("*",), trunk="develop", labels={"team": "core"})
    return Config(state_dir=tmp_path / "state", defaults=defaults)


def test_a_drill_is_watched_whatever_the_user_ignores_until_it_ends(config):
    drill = Drill(config, stall=False)
    assert drill_repos(config) == []

    drill.begin()
    (repo,) = drill_repos(config)
    assert (repo.name, repo.trunk, repo.checks) == (drill.name, "main", ("unmerged_branch",))
    assert (repo.ignore_branches, repo.labels) == ((), {"team": "core"})

    drill.end()
    assert drill_repos(config) == []
    assert not drill.folder.exists()


def test_a_drill_that_was_killed_outright_expires_and_is_deleted(config, monkeypatch):
    monkeypatch.setattr(drills, "LEASE", -1)
    drill = Drill(config, stall=True)
    drill.begin()

    assert drill_repos(config) == []
    assert not drill.folder.exists()


@pytest.mark.parametrize("record", [None, b"", b'{"expires_at": "never"}'])
def test_a_folder_with_no_sound_record_is_left_only_while_it_is_new(config, record):
    folder = Drill(config, stall=False).folder
    folder.mkdir(parents=True)
    if record is not None:
        (folder / "drill.json").write_bytes(record)
    assert drill_repos(config) == []
    assert folder.exists()

    os.utime(folder, (0, time.time() - drills.LEASE - 1))
    assert drill_repos(config) == []
    assert not folder.exists()


def test_a_state_folder_that_is_a_file_has_no_drills(config):
    config.state_dir.touch()

    assert drill_repos(config) == []
