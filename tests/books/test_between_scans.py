"""Much can happen between two scans, and during one. None of it may raise a false alarm."""

import shutil
import subprocess

import pytest

from support.missing import clean_up, gone, prune, run
from support.scanning import findings, git_wrapper


@pytest.fixture
def seen(repo, agent):
    agent.commit({"work": "draft\n"}, "Do the work")
    findings(repo)
    return agent


def amend(tree, *options):
    tree.write({"work": "final\n"})
    tree.git("commit", "-a", "--amend", *(options or ["--no-edit"]))


STEPS = {
    "amend": lambda repo, tree: amend(tree),
    "reword": lambda repo, tree: amend(tree, "-m", "Do it better"),
    "commit": lambda repo, tree: tree.commit({"work": "second thoughts\n"}, "Think again"),
    "rebase": lambda repo, tree: (repo.commit({"other": "other"}), run(tree, "rebase main")),
    "squash": lambda repo, tree: repo.squash("agent"),
    "merge": lambda repo, tree: run(repo, "merge --ff-only agent"),
    "gc": lambda repo, tree: run(repo, "gc -q"),
    "clean": clean_up,
    "prune": lambda repo, tree: prune(repo),
}


@pytest.mark.parametrize(
    "story",
    [
        "amend merge clean",
        "reword squash clean",
        "commit squash gc clean",
        "commit squash clean gc",
        "amend rebase commit squash gc clean",
        "squash clean prune",
    ],
)
def test_work_that_lands_unseen_is_not_lost(repo, seen, story):
    for step in story.split():
        STEPS[step](repo, seen)
    assert findings(repo) == {}


@pytest.mark.parametrize("story", ["commit", "amend", "commit gc", "rebase commit amend"])
def test_the_recovery_command_names_the_newest_commit_that_git_has(repo, seen, story):
    for step in story.split():
        STEPS[step](repo, seen)
    newest = seen.tip()
    clean_up(repo, seen)
    assert gone(repo)["lost_work:agent"].command.endswith(f"agent {newest}")


def test_a_draft_that_landed_does_not_stand_for_its_amended_version(repo, agent):
    agent.commit({"work": "draft\n"}, "Do the work")
    repo.squash("agent")
    amend(agent)
    final = agent.tip()
    findings(repo)
    clean_up(repo, agent)
    assert gone(repo)["lost_work:agent"].command.endswith(final)


def test_picking_the_last_commit_alone_does_not_land_the_branch(repo, seen):
    last = seen.commit({"docs": "docs\n"}, "Add docs")
    findings(repo)
    repo.git("cherry-pick", last)
    clean_up(repo, seen)
    assert list(gone(repo)) == ["lost_work:agent"]


def test_another_agents_commit_of_the_same_second_is_not_an_amend(repo, agent):
    other = repo.worktree("other")
    agent.now = other.now = 1_700_000_000
    agent.commit({"work": "one way\n"})
    findings(repo)
    other.commit({"work": "another way\n"})
    run(repo, "merge other")
    clean_up(repo, agent)
    assert list(gone(repo)) == ["lost_work:agent"]


def after_refs_are_listed(tmp_path, monkeypatch, script):
    """Run a script once, between the next scan's listing of the refs and what follows."""
    once = tmp_path / "once"
    once.touch()
    git = shutil.which("git")
    hook = f"""case "$*" in *for-each-ref*refs/stash*) if rm {once} 2>/dev/null; then
        {git} "$@"
        (git() {{ {git} -c user.name=A -c user.email=a@example.org "$@"; }}; {script}) >&2
        exit
    fi;; esac"""
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, hook))
    return once


@pytest.mark.parametrize(
    "script",
    [
        "echo again >{tree}/work; git -C {tree} commit -qa --amend --no-edit",
        "git -C {repo} merge -q agent; git -C {repo} worktree remove {tree}; "
        "git -C {repo} branch -qD agent",
    ],
    ids=["amend", "land and clean up"],
)
def test_an_agent_acts_while_the_scan_reads(repo, seen, tmp_path, monkeypatch, script):
    amend(seen)
    before = seen.tip(), repo.tip()
    after_refs_are_listed(tmp_path, monkeypatch, script.format(repo=repo, tree=seen))
    assert gone(repo) == {}
    assert (repo.git("rev-parse", "agent", check=False), repo.tip()) != before
    assert gone(repo) == {}


def test_a_worktree_that_git_is_still_adding_is_not_broken(repo, agent):
    git_dir = repo.path / ".git/worktrees/agent"
    (git_dir / "locked").write_text("initializing")
    (git_dir / "HEAD").write_text("0" * 40 + "\n")
    assert findings(repo) == {}
    repo.idle()
    assert list(findings(repo)) == ["broken_worktree:agent"]


def test_a_worktree_that_git_is_still_removing_is_not_broken_and_its_commits_are_followed(repo):
    pool = repo.worktree("pool", "--detach")
    pool.commit({f"file{number}": "work" for number in range(2000)})
    findings(repo)
    (pool.path / ".git").unlink()
    slowly = "for file in *; do rm $file; sleep 0.01; done"
    with subprocess.Popen(["sh", "-c", slowly], cwd=pool.path) as removal:
        found = [list(findings(repo)) for _ in range(2)]
        removal.kill()
    assert found == [["detached_commits:pool"]] * 2
    shutil.rmtree(pool.path, ignore_errors=True)  # The last `rm` may still be running.
    run(repo, "worktree prune")
    assert list(findings(repo)) == ["lost_work:pool"]


def test_a_worktree_that_was_deleted_by_hand_is_broken_at_once(repo, agent):
    findings(repo)
    shutil.rmtree(agent.path)
    assert list(findings(repo)) == ["broken_worktree:agent"]


def test_new_edits_are_reported_when_head_cannot_be_read_again(repo, seen, tmp_path, monkeypatch):
    seen.write({"work": "more\n"})
    hook = 'case "$*" in *"rev-parse --verify --quiet HEAD") exit 128;; esac'
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, hook))
    assert "dirty_worktree:agent" in findings(repo)
