"""A fault for each check that needs only git."""

import shutil

from landwatch.git.scratch import ScratchRepo
from landwatch.model.text import to_text
from landwatch.selftest.scratch import Scratch


def plant(scratch: Scratch) -> dict[str, str]:
    """Returns the subject that each check should report."""
    return _in_branches(scratch) | _in_worktrees(scratch) | _in_main_checkout(scratch)


def _in_branches(scratch: Scratch) -> dict[str, str]:
    repo = scratch.repo
    repo.git("remote", "add", "origin", "/nowhere")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("update-ref", "refs/remotes/origin/pushed", repo.branch("pushed"))
    repo.branch("unmerged")
    repo.branch("lost")
    scratch.between_scans.append(lambda: repo.git("branch", "-D", "lost"))
    repo.branch("squashed")
    repo.git("merge", "--squash", "squashed")
    repo.git("commit", "-m", "Squash")
    scratch.healthy["unmerged_branch"] = "squashed"
    return {
        "unmerged_branch": "unmerged",
        "awaiting_merge": "pushed",
        "lost_work": "lost",
        "unpushed_trunk": "main",
    }


def _in_worktrees(scratch: Scratch) -> dict[str, str]:
    repo = scratch.repo
    detached = repo.worktree("detached", "--detach")
    detached.commit("detached")
    dirty, discarded, stuck, broken, empty, busy = map(
        repo.worktree, ("dirty", "discarded", "stuck", "broken", "empty", "busy")
    )
    (dirty.path / "draft").touch()
    (notes := discarded.path / "notes").write_text("never committed\n")
    scratch.between_scans.append(notes.unlink)
    (lock := repo.path / ".git/worktrees/stuck/index.lock").touch()
    shutil.rmtree(broken.path)
    scratch.backdate(dirty.path / "draft", notes, lock, empty.path / ".git")
    busy.commit("first")
    ScratchRepo(busy.path, 0, repo.deadline).commit("latest")
    return {
        "detached_commits": to_text(detached.path),
        "dirty_worktree": to_text(dirty.path),
        "discarded_work": to_text(discarded.path),
        "stuck_operation": to_text(stuck.path),
        "broken_worktree": to_text(broken.path),
        "empty_worktree": to_text(empty.path),
        "long_running_work": "busy",
    }


def _in_main_checkout(scratch: Scratch) -> dict[str, str]:
    repo = scratch.repo
    (repo.path / "README").write_text("parked\n")
    repo.git("stash")
    (repo.path / "leaked").touch()
    scratch.backdate(repo.path / "leaked")
    return {"old_stash": repo.git("rev-parse", "stash"), "dirty_checkout": to_text(repo.path)}
