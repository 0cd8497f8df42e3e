"""`landwatch explain`."""

from support.commands import landwatch
from support.scanning import findings


def explain(repo, subject):
    done = landwatch("explain", "-C", repo, "--", subject)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_it_names_the_trunk_commit_that_took_a_branch_and_how(repo):
    repo.branch("squashed")
    repo.branch("merged")
    squash = repo.squash("squashed")
    repo.git("merge", "--no-ff", "merged")
    merge = repo.tip()
    repo.commit({"later.txt": "later"})
    for branch, commit in (("squashed", squash), ("merged", merge)):
        said = explain(repo, branch)
        assert f"{branch} has landed in main" in said
        assert f"Trunk commit: {commit[:12]}" in said
        assert f"How: {branch}" in said


def test_it_lists_only_the_commits_and_files_that_trunk_lacks(repo):
    taken = repo.branch("work", {"taken.txt": "taken"})
    repo.squash("work")
    repo.commit({"picked.txt": "picked"})
    repo.switch("work")
    lacking = repo.commit({"lacking.txt": "lacking", "picked.txt": "picked"}, "Follow up")
    said = explain(repo, "work")
    assert f"{lacking[:12]} Follow up" in said
    assert "added  lacking.txt" in said
    assert not any(word in said for word in (taken[:12] + " ", "taken.txt", "picked.txt"))


def test_it_says_why_it_cannot_tell(repo, tmp_path):
    repo.branch("work")
    repo.commit({"later.txt": "later"})
    repo.git("clone", "--depth=1", "--no-single-branch", f"file://{repo}", "../shallow")
    said = explain(tmp_path / "shallow", "origin/work")
    assert "Cannot tell whether origin/work has landed: this shallow clone" in said


def test_it_takes_the_subject_of_any_finding(repo):
    tip = repo.branch("work")
    agent = repo.worktree("agent")
    agent.write({"new.txt": "half"})
    findings(repo)
    repo.git("branch", "-D", "work")
    assert f"branch work {tip}" in explain(repo, "work")
    assert f"git -C {agent} status" in explain(repo, agent)


def test_an_unknown_name_gets_the_near_miss(repo):
    repo.branch("agent/login")
    done = landwatch("explain", "agent/logn", cwd=repo)
    assert done.returncode == 2
    assert "did you mean agent/login?" in done.stderr
