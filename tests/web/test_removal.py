"""What is offered for removal is true at the moment it is shown, however old the last scan is."""

import json
import os
import shutil
import subprocess

import pytest
from werkzeug.test import Client

from landwatch.config.load import Flags
from landwatch.service import Monitor
from landwatch.web import source
from landwatch.web.app import ExporterApp
from support.commands import eventually, landwatch


@pytest.fixture
def tree(repo):
    repo.commit({".gitignore": ".env\n*.csv\nbuild/\n"})
    tree = repo.worktree("done")
    tree.commit({"work.txt": "work\n"})
    repo.squash("done")
    return tree


@pytest.fixture
def client(repo, tree):
    """The routes of a service that has scanned once, and will not scan again."""
    assert landwatch("scan", "--reclaimable", repo).returncode == 0
    monitor = Monitor(Flags(repos=(str(repo),), interval="1h"))
    monitor.start()
    eventually(lambda: monitor.report().repos[0].ok)
    monitor.stop()
    client = Client(ExporterApp(source.Source(monitor)))
    assert offered(client) == {str(tree): []}
    return client


def offered(client):
    (repo,) = client.get("/api/v1/report").json["repos"]
    assert ("worktree remove" in client.get("/").text) == bool(repo["reclaimable"])
    return {each["path"]: each["ignored"] for each in repo["reclaimable"]}


def test_ignored_files_written_since_the_scan_are_named_everywhere(repo, tree, client):
    tree.write({".env": "key", "results/run.csv": "1", "build/a/b.o": ""})
    tree.git("update-index", "--skip-worktree", "work.txt")
    tree.write({"work.txt": "hidden from git status"})

    named = offered(client)[str(tree)]
    printed = json.loads(landwatch("scan", "--json", repo).stdout)["repos"][0]["reclaimable"]

    assert {name.split("/")[0] for name in named} == {".env", "results", "build", "work.txt"}
    assert printed[0]["ignored"] == named
    assert ".env" in client.get("/").text


def test_a_worktree_that_was_used_since_the_scan_is_not_offered(repo, tree, client):
    inner = str(tree.path / "build/inner")
    head = tree.git("rev-parse", "HEAD").strip()
    for change, undo in [
        (lambda: tree.write({"new.txt": "x"}), ("clean", "-fq")),
        (lambda: tree.write({"work.txt": "edit"}), ("checkout", "work.txt")),
        (lambda: tree.commit({"more.txt": "x"}), ("reset", "--hard", head)),
        (lambda: tree.git("checkout", "--detach"), ("checkout", "done")),
        (lambda: tree.git("worktree", "lock", str(tree)), ("worktree", "unlock", str(tree))),
        (lambda: repo.git("worktree", "add", "--detach", inner), ("worktree", "remove", inner)),
    ]:
        change()
        assert offered(client) == {}, undo
        tree.git(*undo)
    assert offered(client) == {str(tree): []}
    shutil.rmtree(tree.path)
    assert offered(client) == {}


def test_what_cannot_be_checked_is_not_offered_and_a_scrape_checks_nothing(client, monkeypatch):
    monkeypatch.setattr(source, "REMOVAL_CHECK_SECONDS", 0)
    assert offered(client) == {}

    monkeypatch.delattr(source, "check_removals")
    assert "landwatch_reclaimable_size_bytes" in client.get("/metrics").text


def test_the_command_unlocks_a_worktree_that_an_ended_session_left_locked(repo, tree):
    repo.git("worktree", "lock", "--reason", f"claude session x (pid {os.getpid()} start 1)", tree)
    printed = landwatch("scan", "--reclaimable", repo).stdout
    (command,) = (line for line in printed.splitlines() if "worktree remove" in line)

    subprocess.run(command[command.index("git -C") :], shell=True, check=True)

    assert not tree.path.exists()
