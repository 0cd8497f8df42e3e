"""A scan changes nothing, takes no lock, and runs no program that the repository names."""

import subprocess
import threading

from support.commands import landwatch
from support.repos import Repo
from support.scanning import late, scan


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_nothing_is_written_and_no_named_program_runs(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.git("submodule", "add", str(Repo.create(tmp_path / "library")), "library")
    repo.commit({".gitattributes": "* filter=x diff=x merge=x\n"})
    repo.add_remote()
    repo.start("squashed")
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.edit_line(5, "near")
    repo.squash("squashed")
    repo.branch("open")
    repo.write({"file.txt": "parked"})
    repo.git("stash")
    agent = repo.worktree("agent")
    agent.write({"file.txt": "half"})
    repo.write({"library/.gitattributes": "* filter=x\n"})

    program = tmp_path / "program"
    program.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
    program.chmod(0o755)
    keys = "core.fsmonitor core.pager core.sshCommand core.alternateRefsCommand core.askPass"
    keys += " filter.x.clean filter.x.smudge filter.x.process diff.x.textconv diff.x.command"
    keys += " diff.external merge.x.driver gpg.program credential.helper remote.origin.uploadpack"
    for key in keys.split():
        repo.git("config", "--file", str(tmp_path / "included"), key, str(program))
    repo.git("config", "extensions.worktreeConfig", "true")
    for hook in ("post-index-change", "reference-transaction"):
        repo.write({f".git/hooks/{hook}": program.read_text()})
        (repo.path / ".git/hooks" / hook).chmod(0o755)
    for owner, scope in (
        (Repo(repo.path / "library"), "--local"),
        (agent, "--worktree"),
        (repo, "--local"),
    ):
        owner.git("config", scope, "include.path", str(tmp_path / "included"))
    Repo(tmp_path).idle()
    before = contents(tmp_path)

    assert late(repo) == ["dirty_worktree:agent", "unmerged_branch:open", "unpushed_trunk:main"]
    assert landwatch("scan", "--fetch", "--reclaimable", repo).returncode == 1
    for branch in ("open", "squashed"):
        assert landwatch("explain", "-C", repo, branch).returncode == 0
    assert contents(tmp_path) == before
    subprocess.run(["git", "-C", agent, "status"], stdin=subprocess.DEVNULL, capture_output=True)
    assert (tmp_path / "ran").exists(), "the traps should catch an ordinary git status"


def test_scans_and_a_busy_agent_never_fail_each_other(repo):
    agent = repo.worktree("agent")
    failures = []

    def work():
        try:
            for number in range(11):
                agent.commit({"work.txt": str(number)})
                passing = repo.worktree(f"passing{number}")
                passing.commit({f"passing{number}.txt": "work"})
                repo.squash(f"passing{number}")
                repo.git("worktree", "remove", str(passing))
                repo.git("branch", "-D", f"passing{number}")
                if number % 5 == 0:
                    repo.git("gc", "--quiet", "--prune=now")
        except AssertionError as failure:
            failures.append(failure)

    thread = threading.Thread(target=work)
    thread.start()
    errors = []
    while thread.is_alive():
        errors.append(scan(repo).error)
    assert failures == []
    assert set(errors) == {None}
    assert late(repo) == ["unmerged_branch:agent"]
