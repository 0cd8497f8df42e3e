"""The exporter as a container runs it: not as root, on a repository that it cannot write."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.commands import PROJECT
from support.repos import Repo

ROOT = os.getuid() == 0
OWNER = (4321, 4322) if ROOT else (os.getuid(), os.getgid())

# Python may be installed where only root can read, so a scan of another repository loads it first.
SCAN_AS_OWNER = """
import contextlib, os, sys
from landwatch.cli.main import landwatch
uid, gid, rehearsal, *arguments = sys.argv[1:]
if os.getuid() == 0:
    with contextlib.suppress(SystemExit), contextlib.redirect_stdout(open(os.devnull, "w")):
        landwatch(["scan", "--json", rehearsal])
    os.setgroups([])
    os.setgid(int(gid))
    os.setuid(int(uid))
assert not os.access(arguments[-1] + "/.git", os.W_OK)
os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, XDG_CONFIG_HOME=os.devnull, HOME=os.devnull)
landwatch(["scan", "--json", *arguments])
"""


@pytest.fixture
def folder():
    """Not under tmp_path, which no other user can enter."""
    with tempfile.TemporaryDirectory() as made:
        os.chown(made, *OWNER)
        yield Path(made).resolve()


def test_a_scan_needs_neither_root_nor_write_access(folder, repo):
    watched = Repo.create(folder / "code/app")
    watched.branch("agent/unmerged")
    watched.start("agent/squashed")
    watched.edit_line(2, "the branch's")
    watched.switch("main")
    watched.edit_line(20, "trunk's")
    watched.squash("agent/squashed")
    worktree = watched.worktree("dirty")
    worktree.write({"notes.txt": "unsaved\n"})
    worktree.idle()
    for path in [folder / "code", *(folder / "code").rglob("*")]:
        os.chown(path, *OWNER)
        path.chmod(0o500 if path.is_dir() else 0o400)

    arguments = map(str, [*OWNER, repo, "--state-dir", folder / "state", watched])
    done = subprocess.run(
        [sys.executable, "-c", SCAN_AS_OWNER, *arguments], cwd="/", capture_output=True, text=True
    )

    assert (done.returncode, done.stderr) == (1, "")
    report = json.loads(done.stdout)
    found = {(each["check"], each["subject"]) for each in report["repos"][0]["findings"]}
    assert found == {("unmerged_branch", "agent/unmerged"), ("dirty_worktree", str(worktree))}
    assert (report["state_error"], (folder / "state").stat().st_uid) == (None, OWNER[0])


def run_as_owner(folder, **variables):
    command = [PROJECT / "deploy/compose/as-owner", "sh", "-c", 'echo "$(id -u):$(id -g)"']
    env = os.environ | {"LANDWATCH_REPOS": str(folder), **variables}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    return (done.stdout + done.stderr).strip()


def test_the_container_s_entrypoint_becomes_the_owner_and_is_never_root_unasked(folder):
    assert run_as_owner(folder) == "{}:{}".format(*OWNER)
    if ROOT:
        assert run_as_owner(folder, LANDWATCH_USER="77:88") == "77:88"
        assert "write UID:GID" in run_as_owner(folder, LANDWATCH_USER="me")
        os.chown(folder, 0, 0)
        assert run_as_owner(folder) == "1000:1000"
        (folder / "app").mkdir()
        os.chown(folder / "app", 55, 66)
        assert run_as_owner(folder) == "55:66"
