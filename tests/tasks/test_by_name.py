"""`explain` and `close` take any name that `task list` shows."""

from support.commands import landwatch


def test_a_pushed_task_is_explained_and_closed_by_its_id(board, repo):
    repo.add_remote()
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    repo.git("push", "-q", "origin", "work")
    board.task("done", "t")

    assert "awaiting_merge work" in landwatch("explain", "-C", repo, "t").stdout
    assert landwatch("close", "-C", repo, "t", "--reason", "rejected").returncode == 0
    assert board.state() == "closed"


def test_a_verified_task_and_a_healthy_job_are_explained(board, repo):
    board.task("start", "t", "--branch", "work")
    repo.branch("work")
    board.task("done", "t")
    squash = repo.squash("work")
    board.event("job.finished", job="digest", outcome="success")

    assert f"Trunk commit: {squash[:12]}" in landwatch("explain", "-C", repo, "t").stdout
    assert "last succeeded: 2" in landwatch("explain", "-C", repo, "digest").stdout


def test_a_commit_is_named_relative_to_the_current_folder(repo):
    tree = repo.worktree("work")
    commit = tree.commit({"a": "a"})
    done = landwatch("task", "done", "t", "--commit=HEAD", cwd=tree)
    assert done.returncode == 0, done.stderr
    assert commit in next((repo.path / ".git/landwatch/ledger").iterdir()).read_text()
