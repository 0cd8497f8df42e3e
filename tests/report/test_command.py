"""`landwatch report` and /api/v1/work, on real repositories."""

import json
import os
import shutil

import pytest

from landwatch.config.folders import default_state_dir
from support.commands import eventually, landwatch
from support.repos import Repo
from support.web import get, serving


def report(*args, **options):
    done = landwatch("report", "--json", *args, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_with_no_server_it_looks_afresh_and_tells_how_each_piece_ended(repo):
    for name in ("lands", "spike", "vanishes", "stays"):
        repo.branch(name)
    assert len(report(repo)["open"]) == 4
    commit = repo.squash("lands")
    repo.git("branch", "-D", "lands", "vanishes")
    landwatch("close", "-C", repo, "spike", "--by=ana", "--reason=a \x1b[2J test", "--false-alarm")

    document, text = report(repo), landwatch("report", repo).stdout

    assert [(each["subject"], each["late"]) for each in document["open"]] == [("stays", True)]
    ended = {each["subject"]: each for each in document["ended"]}
    assert {name: each["outcome"] for name, each in ended.items()} == {
        "lands": "landed",
        "spike": "closed",
        "vanishes": "lost",
    }
    assert ended["lands"]["commit"] == commit
    assert (ended["spike"]["by"], ended["spike"]["false_alarm"]) == ("ana", True)
    assert document["gaps"][0]["before_first_scan"]
    assert text.startswith("1 late, 1 lost, 1 landed, 1 closed; not watched for 11h 5")
    assert r"ana: a \x1b[2J test" in text
    assert text.split("Lost or discarded (1)")[1].count("git -C") == 1


def test_with_nothing_named_it_covers_what_was_scanned_before_and_names_what_has_gone(
    repo, tmp_path
):
    other = Repo.create(tmp_path / "other")
    repo.git("branch", "-m", "main", "dev")
    assert landwatch("scan", repo, "--trunk=dev").returncode == 0
    assert landwatch("scan", other).returncode == 0
    shutil.rmtree(other)

    here = Repo.create(tmp_path / "here")

    done = landwatch("report", "--markdown", cwd=here)

    assert done.returncode == 3
    assert done.stdout.startswith("# Incomplete")
    assert f"`{here}, {other}, {repo}`" in done.stdout
    assert "## Problems (1)" in done.stdout
    assert f"{other} could not be scanned" in done.stdout


def test_beside_a_server_it_says_what_the_server_says(repo, tmp_path):
    repo.branch("work")
    with serving(tmp_path / "log", repo, "--limit=unmerged_branch=1d") as server:
        served = eventually(lambda: json.loads(get(f"{server.url}/api/v1/work").body)["open"])
        printed = report(cwd=tmp_path)
    assert printed["open"] == served
    assert (served[0]["late"], printed["findings"]) == (False, [])

    assert [each["subject"] for each in report(cwd=tmp_path)["findings"]] == ["work"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--since=yesterday"], "is not a duration"),
        (["--since=0"], "too short"),
        (["--json", "--markdown"], "not both"),
    ],
)
def test_bad_options_are_refused(args, message):
    done = landwatch("report", *args)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_fresh_look_fetches_if_the_last_scan_did(repo, tmp_path):
    remote = repo.add_remote()
    repo.git("push", "origin", f"{repo.branch('work')}:refs/heads/work")
    landwatch("scan", "--fetch", repo)
    remote.git("branch", "-f", "main", "work")
    landwatch("scan", "--fetch", repo)
    assert [each["outcome"] for each in report(cwd=tmp_path)["ended"]] == ["landed"]


def test_a_backlog_is_closed_in_every_repository_on_record(repo, tmp_path):
    other = Repo.create(tmp_path / "other")
    for each in (repo, other):
        each.branch("old")
        landwatch("scan", each)
    landwatch("close", "--older-than=1h", "--all", "--reason=old", cwd=repo)
    assert report(cwd=tmp_path)["summary"].startswith("Nothing is late now, 0 landed, 2 closed")


def test_explain_says_that_the_store_is_damaged(repo):
    landwatch("scan", repo)
    os.truncate(default_state_dir() / "store.sqlite3", 5000)
    assert "is damaged" in landwatch("explain", "-C", repo, "gone").stderr
