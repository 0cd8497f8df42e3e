"""Each kind of repository gives the right answer, or a message that names the cause."""

import os
import shutil
import subprocess

import pytest

from landwatch.git import refs
from landwatch.git.runner import Git, git_version
from support.commands import PROJECT
from support.repos import DAY, Repo
from support.scanning import findings, git_wrapper, late, scan, scan_all

EXPECTED = ["dirty_worktree:agent", "unmerged_branch:open"]


def usual_work(repo):
    """One squash that needs a merge to prove, one open branch, and one abandoned edit."""
    repo.start("squashed")
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.edit_line(5, "near")
    repo.squash("squashed")
    repo.branch("open")
    agent = repo.worktree("agent")
    agent.write({"new.txt": "half"})
    agent.idle()
    return agent


def clone(repo, *options):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *options, f"file://{repo}", "../clone")
    return Repo(repo.path.parent / "clone")


def test_sha256(tmp_path):
    repo = Repo.create(tmp_path / "repo", "--object-format=sha256")
    usual_work(repo)
    assert late(repo) == EXPECTED


def test_reftable(tmp_path):
    if tuple(map(int, git_version().split(".")[:2])) < (2, 45):
        repo = Repo.create(tmp_path / "repo")
        repo.git("config", "core.repositoryFormatVersion", "1")
        repo.git("config", "extensions.refStorage", "reftable")
        assert "refstorage" in scan(repo).error
        return
    repo = Repo.create(tmp_path / "repo", "--ref-format=reftable")
    usual_work(repo)
    assert late(repo) == EXPECTED
    repo.write({"file.txt": "parked"})
    repo.git("stash", age=2 * DAY)
    repo.git("cherry-pick", "squashed", check=False)
    repo.git("branch", "--force", "open", "main")
    found = findings(repo)
    assert found["stuck_operation:repo"].detail == "cherry-pick in progress"
    assert {f"old_stash:{repo.tip('stash')}", "lost_work:open"} <= found.keys()


@pytest.mark.parametrize("setting", ["core.splitIndex", "feature.manyFiles", "core.untrackedCache"])
def test_index_formats(repo, setting):
    repo.git("config", setting, "true")
    usual_work(repo)
    assert late(repo) == EXPECTED


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deletions(repo, index):
    repo.commit({"in/a": "a", "out/b": "b"})
    agent = repo.worktree("agent")
    agent.git("sparse-checkout", "set", index, "in")
    agent.idle()
    assert late(repo) == []
    agent.write({"in/a": "edited"})
    assert findings(repo)["dirty_worktree:agent"].detail == "1 uncommitted file"


def test_shallow_clone_answers_what_it_can_and_says_what_it_cannot(repo):
    repo.branch("old")
    repo.commit({"later.txt": "later"})
    shallow = clone(repo, "--depth=1", "--no-single-branch")
    shallow.git("branch", "old", "origin/old")
    usual_work(shallow)
    shallow.git("push", "origin", "main:refs/heads/elsewhere")
    found = findings(shallow, limits=("unpushed_trunk=off",))
    assert sorted(found.keys() - {"long_running_work:old"}) == ["awaiting_merge:old", *EXPECTED]
    assert "git fetch --unshallow" in found["awaiting_merge:old"].detail


@pytest.mark.parametrize("without", ["blob:none", "tree:0"])
def test_partial_clone_fetches_nothing_and_says_what_it_cannot_tell(repo, without):
    usual_work(repo)
    partial = clone(repo, f"--filter={without}")
    for name in ("squashed", "open"):
        partial.git("branch", name, f"origin/{name}")
    partial.branch("local")
    partial.squash("local")
    before = sorted((partial.path / ".git/objects").rglob("*"))
    found = findings(partial, limits=("unpushed_trunk=off",))
    assert sorted((partial.path / ".git/objects").rglob("*")) == before
    assert sorted(found) == ["awaiting_merge:open", "awaiting_merge:squashed"]
    assert "partial clone" in found["awaiting_merge:squashed"].detail


def test_edit_inside_a_submodule(repo, tmp_path):
    repo.git("submodule", "add", str(Repo.create(tmp_path / "library")), "library")
    repo.commit()
    agent = repo.worktree("agent")
    assert late(repo) == []
    agent.git("submodule", "update", "--init")
    agent.idle()
    assert late(repo) == []
    agent.write({"library/file.txt": "edited"})
    assert late(repo) == []
    agent.idle()
    assert late(repo) == ["dirty_worktree:agent"]
    assert scan(repo.path / "library").path == str(repo.path / "library")


def test_lfs_file_is_changed_only_when_its_content_is(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("lfs", "track", "*.bin")
    repo.commit({"model.bin": b"weights"})
    agent = repo.worktree("agent")
    assert (agent.path / "model.bin").read_bytes() == b"weights"
    agent.idle()
    assert late(repo) == []
    agent.write({"model.bin": b"WEIGHTS"})
    agent.idle(2 * 3600 + 60)
    assert late(repo) == ["dirty_worktree:agent"]


def test_line_ending_conversion_is_not_a_change(repo):
    repo.git("config", "core.autocrlf", "true")
    agent = repo.worktree("agent")
    assert b"\r\n" in (agent.path / "file.txt").read_bytes()
    agent.idle()
    assert late(repo) == []


def test_no_commits(tmp_path):
    repo = Repo(tmp_path)
    repo.git("init")
    assert late(repo) == []
    repo.write({"first.txt": "first"})
    repo.idle(2 * DAY)
    assert late(repo) == [f"dirty_checkout:{tmp_path.name}"]


def test_bare_repository_takes_trunk_from_its_head(repo):
    repo.git("branch", "-m", "trunk")
    bare = clone(repo, "--bare")
    bare.git("branch", "main", "trunk")
    bare.worktree("agent").commit({"work.txt": "work"})
    assert (scan(bare).trunk, late(bare)) == ("trunk", ["unmerged_branch:agent"])


def test_separate_git_folder(tmp_path):
    repo = Repo.create(tmp_path / "repo", f"--separate-git-dir={tmp_path / 'git'}")
    usual_work(repo)
    assert (scan(repo).path, late(repo)) == (str(repo), EXPECTED)


def test_remote_with_another_name_gives_trunk_and_holds_landed_work(repo):
    repo.git("branch", "-m", "develop")
    repo.git("branch", "main")
    repo.git("branch", "master")
    other = clone(repo, "--origin=company")
    other.start("work")
    other.commit({"work.txt": "work"})
    assert (scan(other).trunk, late(other)) == ("develop", ["unmerged_branch:work"])
    other.git("update-ref", "refs/remotes/company/develop", "work")
    assert late(other) == []


@pytest.mark.parametrize(
    ("command", "cause"),
    [("branch master", "both main and master"), ("branch -m dev", "neither main nor master")],
)
def test_ambiguous_trunk(repo, command, cause):
    repo.git(*command.split())
    assert cause in scan(repo).error
    assert "no branch 'nope'" in scan(repo, trunk="nope").error
    assert scan(repo, trunk=command.split()[-1]).ok


def test_names_that_are_not_utf8_stay_distinct(repo):
    for name in (b"caf\xe9", b"caf\xe8"):
        tree = repo.worktree(os.fsdecode(name))
        tree.commit({os.fsdecode(name): "work"})
        tree.write({os.fsdecode(name + b"2"): "half"})
        tree.idle()
    repo.worktree("caf\\xe9", "--detach").write({"x": "half"})
    found = findings(repo)
    assert {"unmerged_branch:caf\\xe9", "unmerged_branch:caf\\xe8"} <= found.keys()
    commands = [each.command for name, each in found.items() if name.startswith("dirty_worktree")]
    assert len(set(commands)) == 3
    for command in commands:
        subprocess.run(["bash", "-c", command], check=True, capture_output=True)


def test_owned_by_another_user(repo, monkeypatch, tmp_path):
    repo.branch("open")
    # Git's own switch for this, since only root can really give a folder away.
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, "export GIT_TEST_ASSUME_DIFFERENT_OWNER=1"))
    error = scan(repo).error
    assert "owned by another user" in error
    subprocess.run(error.partition("or run: ")[2], shell=True, check=True, cwd=tmp_path)
    assert late(repo) == ["unmerged_branch:open"]


@pytest.mark.parametrize(
    ("branch", "content"),
    [("open", ""), ("open", "junk\n"), ("main", "junk\n"), ("main", "1" * 40)],
)
def test_corrupt_ref_fails_the_scan_and_keeps_the_findings(repo, branch, content):
    repo.branch("open")
    assert late(repo) == ["unmerged_branch:open"]
    repo.write({f".git/refs/heads/{branch}": content})
    report = scan(repo)
    assert not report.ok
    assert branch in report.error or "1" * 40 in report.error
    assert [finding.subject for finding in report.findings] == ["open"]


def test_a_branch_at_a_missing_commit_is_unproved_and_the_others_are_reported(repo):
    repo.branch("open")
    repo.branch("other")
    assert late(repo) == ["unmerged_branch:open", "unmerged_branch:other"]
    good = repo.tip("open")
    for commit, detail in [("1" * 40, "cannot tell: its commit is no longer")] * 2 + [(good, "1 ")]:
        repo.write({".git/refs/heads/open": commit})
        found = findings(repo)
        assert found["unmerged_branch:open"].detail.startswith(detail)
        assert list(found) == late(repo) == ["unmerged_branch:open", "unmerged_branch:other"]


def test_every_route_to_a_repository_is_one_repository(repo, tmp_path, monkeypatch):
    agent = usual_work(repo)
    (tmp_path / "link").symlink_to(repo.path)
    monkeypatch.setenv("GIT_DIR", str(Repo.create(tmp_path / "other").path / ".git"))
    report = scan_all(agent, tmp_path / "link", repo.path / ".git", repo)
    assert [(each.name, len(each.late(each.scanned_at))) for each in report.repos] == [
        (str(repo), 2)
    ]


def test_refs_are_listed_again_after_any_write_and_only_then(repo, monkeypatch):
    monkeypatch.setattr(refs, "_COARSEST_FILE_TIME", 0)
    repo.branch("agent/a")
    reader, common_dir = refs.RefReader(), repo.path / ".git"

    def read():
        return reader.read(Git.inside(common_dir), common_dir, {})

    assert read() is read()
    for change in (
        "branch agent/deep/b",
        "pack-refs --all",
        "branch -f agent/a main",
        "branch -D agent/a",
    ):
        repo.git(*change.split())
        assert read() == refs.RefReader().read(Git.inside(common_dir), common_dir, {})
    repo.write({".git/refs/heads/main": repo.tip() + "\n", ".git/refs/heads/c": repo.tip()})
    assert read().branches.keys() == {"main", "agent/deep/b", "c"}


def test_a_bare_repository_is_read_although_git_is_told_not_to_discover_those(repo, tmp_path):
    repo.branch("work")
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))
    repo.git("config", "--global", "safe.bareRepository", "explicit")
    assert late(tmp_path / "bare.git") == ["unmerged_branch:work"]


@pytest.mark.slow
def test_a_stash_is_seen_when_the_refs_are_kept_in_another_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{PROJECT}/.tools/git/bin:{os.environ['PATH']}")
    repo = Repo.create(tmp_path / "repo", "--ref-format=reftable", age=2 * DAY)
    repo.write({"file.txt": "parked"})
    repo.git("stash")
    shutil.copytree(repo.path / ".git", tmp_path / "refs")
    shutil.rmtree(repo.path / ".git/reftable")
    repo.git("config", "extensions.refStorage", f"reftable://{tmp_path}/refs")
    assert late(repo) == [f"old_stash:{repo.tip('stash')}"]
