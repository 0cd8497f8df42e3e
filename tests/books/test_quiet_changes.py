"""Changes to a repository or its remote that must neither raise nor hide a finding."""

import pytest

from support.commands import landwatch
from support.missing import recover, run
from support.repos import Repo
from support.scanning import findings, late


@pytest.fixture
def forge(repo, tmp_path):
    """Another clone, in which to do what a forge's buttons do."""
    repo.git("clone", "-q", str(repo.add_remote()), str(tmp_path / "forge"))
    repo.branch("work")
    run(repo, "push -u origin work")
    run(other := Repo(tmp_path / "forge"), "fetch")
    return other


@pytest.mark.parametrize(
    "commands",
    [
        ["branch -m work old", "branch -m old archive/work"],
        ["branch archive/work work", "branch -D work"],
    ],
    ids=", ".join,
)
def test_a_closure_follows_its_branch_through_a_rename_and_its_deletion(repo, commands):
    repo.branch("work")
    findings(repo)
    assert landwatch("close", "-C", repo, "work", "--reason", "superseded").returncode == 0
    run(repo, *commands)
    assert findings(repo) == findings(repo) == {}
    run(repo, "branch -D archive/work")
    assert findings(repo) == findings(repo) == {}


@pytest.mark.parametrize("fetch", [False, True])
@pytest.mark.parametrize("name", ["trunk", "production"])
def test_the_remote_renames_its_default_branch(repo, forge, name, fetch):
    run(Repo(repo.path.parent / "origin.git"), f"branch -m main {name}")
    forge.squash("origin/work")
    run(forge, f"push origin main:{name} :work")
    if not fetch:
        run(repo, "fetch --prune")
    if not fetch and name == "production":
        run(repo, "remote set-head origin --auto")
    assert findings(repo, fetch=fetch) == {}


@pytest.mark.parametrize("fix_up", [False, True])
def test_a_branch_that_the_forge_rebased_is_still_pushed(repo, forge, fix_up):
    forge.commit({"theirs": "theirs"})
    run(forge, "push", "switch work", "rebase main")
    if fix_up:
        forge.commit({"more": "a reviewer's fix"})
    run(forge, "push -f")
    assert list(findings(repo, fetch=True)) == ["awaiting_merge:work"]
    repo.switch("work")
    repo.commit({"work.txt": "only here"})
    assert list(findings(repo, fetch=True)) == ["unmerged_branch:work"]


@pytest.mark.parametrize("merge", ["--squash", "--no-ff"])
def test_commits_that_reach_a_branch_on_the_remote_after_it_has_landed(repo, forge, merge):
    run(forge, f"merge {merge} origin/work", "commit --allow-empty -m Land", "switch work")
    forge.commit({"child": "stacked on it"})
    run(forge, "push origin main work")
    for _ in range(2):
        assert list(findings(repo, fetch=True)) == ["awaiting_merge:work"]
    run(forge, "push origin :work")
    recover(findings(repo, fetch=True)["lost_work:work"])
    assert list(findings(repo, fetch=True)) == [f"unmerged_branch:recovered/{forge.tip()[:12]}"]


def test_a_checkout_that_is_marked_bare_by_mistake_is_still_read(repo):
    repo.branch("work")
    repo.switch("work")
    repo.write({"file.txt": "edited"})
    run(repo, "config core.bare true")
    assert findings(repo).keys() >= {"dirty_checkout:repo", "unmerged_branch:work"}


def test_a_change_of_mode_is_as_new_as_the_chmod(repo, agent):
    agent.idle()
    (agent.path / "file.txt").chmod(0o755)
    assert "dirty_worktree:agent" in findings(repo)
    assert late(repo) == []


def test_a_submodule_that_a_merge_left_at_its_earlier_pin_is_no_edit(repo, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("submodule", "add", str(library), "lib")
    repo.commit()
    agent = repo.worktree("agent")
    run(agent, "submodule update --init")
    library.commit({"new": "new"})
    run(repo, "-C lib pull", "commit -am Bump")
    run(agent, "merge main")
    assert "dirty_worktree:agent" not in findings(repo)
    Repo(agent.path / "lib").commit({"own": "the agent's work"})
    assert "dirty_worktree:agent" in findings(repo)
