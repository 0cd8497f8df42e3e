"""`landwatch scan`, as a person, a script and cron use it."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from support.commands import LANDWATCH, landwatch
from support.repos import DAY
from support.scanning import git_wrapper, write_config


def test_json_has_the_documented_shape(repo):
    repo.branch("agent/login")
    done = landwatch("scan", "--json", cwd=repo)
    document = json.loads(done.stdout)
    (found,) = document["repos"]
    (finding,) = found["findings"]
    assert (done.returncode, document["version"], done.stderr) == (1, 1, "")
    assert found.items() >= {"name": str(repo), "trunk": "main", "ok": True, "error": None}.items()
    assert {"unmerged_branch", "dirty_worktree"} <= set(found["checks"])
    assert 7200 <= finding["age_seconds"] < 7500
    assert finding["since"] < found["scanned_at"]
    assert (
        finding.items()
        >= {
            "check": "unmerged_branch",
            "subject": "agent/login",
            "severity": "warning",
            "limit_seconds": 3600,
            "late": True,
            "detail": "1 commit, 1 file",
        }.items()
    )


def test_table_has_late_first_then_newest_and_a_command_that_works(repo):
    for name, age in (("oldest", 3 * DAY), ("older", 7300), ("young", 1200), ("youngest", 600)):
        repo.branch(name, age=age)
    lines = landwatch("scan", repo).stdout.splitlines()
    assert lines[0] == f"{repo} (trunk main): 2 late, 2 in flight"
    assert [line.split("unmerged_branch")[1].split()[0] for line in lines[2:6]] == [
        "older",
        "oldest",
        "youngest",
        "young",
    ]
    assert lines[3].split()[:3] == ["LATE", "3d", "1h"]
    assert lines[-1].split() == ["landwatch", "explain", "-C", str(repo), "oldest"]


def test_quiet_prints_only_when_there_is_something_to_mail(repo):
    repo.branch("young", age=0)
    done = landwatch("scan", "--quiet", repo)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    repo.branch("stuck")
    printed = landwatch("scan", "--quiet", repo).stdout
    assert "stuck" in printed
    assert "young" not in printed


def test_a_failed_repository_beats_a_late_one_and_does_not_hide_it(repo, tmp_path):
    repo.branch("work")
    (tmp_path / "plain").mkdir()
    done = landwatch(
        "scan", "--json", tmp_path / "missing", tmp_path / "plain", tmp_path / "none*", repo
    )
    missing, plain, pattern, good = json.loads(done.stdout)["repos"]
    assert done.returncode == 3
    assert "does not exist" in missing["error"]
    assert "is not a git repository" in plain["error"]
    assert "no repository matches" in pattern["error"]
    assert good["findings"][0]["late"]


@pytest.mark.parametrize(
    ("script", "cause"), [(None, "git was not found"), ("echo git version 2.30.2; exit", "too old")]
)
def test_missing_or_old_git(repo, tmp_path, script, cause):
    path = git_wrapper(tmp_path, script) if script else str(tmp_path)
    done = landwatch("scan", "--json", repo, env={"PATH": path})
    assert done.returncode == 3
    assert cause in json.loads(done.stdout)["repos"][0]["error"]
    assert "Traceback" not in done.stderr


def test_config_error_exits_2_with_one_line(repo, tmp_path):
    config = write_config(tmp_path, "intervall: 1m")
    done = landwatch("scan", "--json", "--config.file", config, repo)
    assert (done.returncode, done.stdout) == (2, "")
    assert (
        done.stderr == f"landwatch: {config}:1: unknown key 'intervall'; did you mean 'interval'?\n"
    )


def test_repository_named_on_the_command_line_keeps_its_settings(repo, tmp_path):
    repo.branch("release/1")
    config = write_config(
        tmp_path, f"repos: [{{path: {repo}, name: app, ignore_branches: release/*}}]"
    )
    for named in ("app", repo.worktree("agent")):
        done = landwatch("scan", "--config.file", config, named)
        assert (done.returncode, done.stdout.split()[0]) == (0, "app")


def test_textfile_is_clean_and_its_timestamp_stays_put_when_a_scan_fails(repo, tmp_path):
    repo.branch("work")
    file = tmp_path / "landwatch.prom"

    def samples():
        landwatch("scan", "--quiet", "--textfile", file, "--interval", "5m", repo)
        subprocess.run(["promtool", "check", "metrics"], input=file.read_bytes(), check=True)
        lines = (line.rsplit(" ", 1) for line in file.read_text().splitlines() if line[0] != "#")
        return {name.partition("{")[0]: float(value) for name, value in lines}

    before = samples()
    shutil.rmtree(repo)
    after = samples()
    assert (before["landwatch_last_scan_success"], after["landwatch_last_scan_success"]) == (1, 0)
    assert (
        after["landwatch_last_scan_timestamp_seconds"]
        == before["landwatch_last_scan_timestamp_seconds"]
    )
    assert after["landwatch_finding_age_seconds"] > before["landwatch_finding_age_seconds"]
    assert after["landwatch_scan_interval_seconds"] == 300


def test_on_a_terminal_a_slow_scan_shows_progress_and_names_stay_text(repo, tmp_path):
    repo.worktree("evil\x1b]0;title\x07", "-b", "agent").write({"new.txt": "half"})
    path = git_wrapper(tmp_path, 'case "$*" in *for-each-ref*) sleep 2;; esac')
    screen, terminal = pty.openpty()
    env = {**os.environ, "PATH": path, "TERM": "xterm"}
    with subprocess.Popen([*LANDWATCH, "scan", repo], stdout=terminal, stderr=terminal, env=env):
        shown = b""
        while b"uncommitted" not in shown:
            shown += os.read(screen, 4096)
    assert b"Scanning" in shown
    assert rb"evil\x1b]0;title\x07" in shown


def test_reclaimable_lists_only_clean_landed_worktrees_and_removes_none(repo):
    repo.commit({".gitignore": ".env\n"})
    trees = {name: repo.worktree(name) for name in ("landed", "dirty", "locked", "open", "new")}
    for name in ("landed", "dirty", "locked", "open"):
        trees[name].commit({name: "x" * 100_000})
    for name in ("landed", "dirty", "locked"):
        repo.squash(name)
    trees["landed"].write({".env": "precious"})
    trees["landed"].git("update-index", "--assume-unchanged", "file.txt")
    trees["landed"].write({"file.txt": "hidden from git status"})
    trees["dirty"].write({"more.txt": "half"})
    repo.git("worktree", "lock", str(trees["locked"]))

    (listed,) = json.loads(landwatch("scan", "--reclaimable", "--json", repo).stdout)["repos"][0][
        "reclaimable"
    ]
    assert (listed["path"], listed["ignored"]) == (str(trees["landed"]), ["file.txt", ".env"])
    assert 100_000 < listed["size_bytes"] < 200_000
    printed = landwatch("scan", "--reclaimable", repo).stdout
    assert "would be deleted too: .env" in printed
    assert all(tree.path.exists() for tree in trees.values())
    subprocess.run(printed.splitlines()[-1], shell=True, check=True)
    assert not trees["landed"].path.exists()
