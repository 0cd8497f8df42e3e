"""Release lines are not work, and take the work that was branched from them."""

import pytest

from landwatch.config.load import Flags, load_config
from landwatch.config.settings import RepoSettings
from support.commands import landwatch, scan_json
from support.scanning import findings, late, write_config


@pytest.fixture
def backported(repo):
    """`backport` has two commits on top of `release/1.0`, and trunk has moved on."""
    repo.branch("release/1.0", {"version": "1.0"})
    repo.start("backport", "release/1.0")
    repo.edit_line(3, "x")
    repo.edit_line(20, "y")
    repo.switch("main")
    repo.commit({"next.txt": "next"})
    return repo


def squash_into(repo, line, branch):
    repo.switch(line)
    repo.git("merge", "--squash", branch)
    commit = repo.commit(message=f"Squash {branch}")
    repo.switch("main")
    return commit


def test_the_default_takes_only_names_that_are_wholly_a_version():
    lines = ["v5", "V5.1", "7.1.x", "5.x", "release-0.25", "release/1.0", "releases/v2", "gh-pages"]
    work = ["4711", "v2-login", "release/notes-tool", "release", "1.2-fix", "agent/v5", "v", "1."]
    assert list(filter(RepoSettings().is_release_branch, lines + work)) == lines


def test_setting_the_key_replaces_what_was_there(tmp_path):
    text = """
    release_branches: [stable/*]
    repos: [a, {path: b, release_branches: [lts]}, {path: c, release_branches: []}]
    """
    config = load_config(Flags(config_file=write_config(tmp_path, text)))
    names = ["v5", "stable/1", "lts"]
    taken = [list(filter(entry.is_release_branch, names)) for entry in config.repos]
    assert taken == [["stable/1"], ["lts"], []]


def test_a_backport_is_measured_against_its_line_and_lands_there(backported):
    (finding,) = findings(backported).values()
    assert (finding.subject, finding.detail) == ("backport", "2 commits, 1 file")
    assert scan_json(backported)["release_branches"] == ["release/1.0"]
    commit = squash_into(backported, "release/1.0", "backport")
    assert "1 release line set aside" in landwatch("scan", backported).stdout
    said = landwatch("explain", "-C", backported, "backport").stdout
    assert "backport has landed in release/1.0" in said
    assert commit[:12] in said


def test_neither_the_backport_nor_the_line_is_lost_when_deleted(backported):
    findings(backported)
    squash_into(backported, "release/1.0", "backport")
    backported.git("branch", "-D", "backport")
    assert findings(backported) == {}
    backported.git("branch", "-D", "release/1.0")
    assert findings(backported) == {}


@pytest.mark.parametrize("fetch", [False, True])
def test_a_line_that_is_only_on_the_remote_takes_work(backported, fetch):
    remote = backported.add_remote()
    squash_into(backported, "release/1.0", "backport")
    backported.git("push", str(remote) if fetch else "origin", "release/1.0")
    backported.git("branch", "-D", "release/1.0")
    assert findings(backported, fetch=fetch) == {}


def test_a_line_with_no_commit_of_its_own_yet_takes_work(repo):
    repo.git("branch", "v1")
    repo.start("backport", "v1")
    repo.edit_line(3, "x")
    squash_into(repo, "v1", "backport")
    assert findings(repo) == {}


@pytest.mark.parametrize("trunk_moved_on", [False, True])
@pytest.mark.parametrize("how", ["cherry-pick", "merge"])
def test_work_from_trunk_must_still_reach_trunk(repo, trunk_moved_on, how):
    repo.branch("v1", {"version": "1"})
    if trunk_moved_on:
        repo.commit({"next.txt": "next"})
    repo.git("switch", "--create", "fix")
    repo.edit_line(3, "x")
    repo.switch("v1")
    repo.git(how, "fix")
    assert late(repo) == ["unmerged_branch:fix"]


def test_a_backport_in_another_line_has_not_landed(backported):
    backported.branch("release/2.0", {"version": "2.0"})
    backported.switch("release/2.0")
    backported.git("cherry-pick", "backport~1", "backport")
    assert late(backported) == ["unmerged_branch:backport"]
