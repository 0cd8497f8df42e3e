"""Background scans: the schedule, restarts, reloads, and repositories that misbehave."""

import os
import threading
import time
from pathlib import Path

import pytest

from landwatch import service as monitor_module
from landwatch.config.folders import default_state_dir
from landwatch.config.load import Flags
from landwatch.scanner.scan import RepoScanner
from landwatch.service import Monitor
from landwatch.store.reading import stored_history
from support.commands import eventually
from support.repos import DAY, Repo
from support.scanning import git_wrapper, late, monitoring, next_report, write_config


@pytest.fixture(autouse=True)
def no_self_test(monkeypatch):
    """It has tests of its own, and would cost each of these a second."""
    monkeypatch.setattr(monitor_module.Monitor, "_test_self", lambda self: 3600)


@pytest.fixture
def other(tmp_path):
    return Repo.create(tmp_path / "other")


def failed(report):
    return not report.ok


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and ") Z" not in stat.read_text()


def test_the_last_report_is_there_at_once_after_a_restart(repo):
    repo.branch("work")
    with monitoring(repo) as monitor:
        next_report(monitor, repo)
    (before,) = monitor.report().repos
    (restored,) = Monitor(Flags(repos=(str(repo),))).report().repos
    assert restored.findings == before.findings
    assert 0 < restored.scanned_at <= before.scanned_at
    assert not restored.ok


def test_a_git_that_hangs_fails_one_repository_and_leaves_no_process(
    repo, other, tmp_path, monkeypatch
):
    repo.branch("work")
    flag, pids = tmp_path / "hang", tmp_path / "pids"
    sleep = f"sleep 600 & echo $$ $! >>{pids}; wait"
    hang = f'case "$*" in *{repo}*) if [ -e {flag} ]; then {sleep}; fi;; esac'
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, hang))
    with monitoring(repo, other, timeout="4s") as monitor:
        next_report(monitor, repo)
        flag.touch()
        hung = next_report(monitor, repo, failed)
        assert "timed out after 4s" in hung.error
        assert [finding.subject for finding in hung.findings] == ["work"]
        assert next_report(monitor, repo, failed).scanned_at == hung.scanned_at
        meanwhile = [
            scan
            for scan in stored_history(monitor.config.state_dir, str(other))
            if scan.time > hung.attempted_at
        ]
        assert len(meanwhile) >= 2
        flag.unlink()
        assert next_report(monitor, repo).scanned_at > hung.scanned_at
        flag.touch()
        count = len(pids.read_text().split())
        eventually(lambda: len(pids.read_text().split()) > count)
    eventually(lambda: not any(map(is_running, pids.read_text().split())))


def test_a_scan_stuck_in_a_system_call_is_given_up_and_not_piled_upon(repo, other, monkeypatch):
    disk_is_back, entered = threading.Event(), []
    real_scan = RepoScanner.scan

    def on_a_dead_disk(self, target, *rest, **more):
        if target.path == str(repo):
            entered.append(target)
            disk_is_back.wait()
        return real_scan(self, target, *rest, **more)

    monkeypatch.setattr(RepoScanner, "scan", on_a_dead_disk)
    with monitoring(repo, other, timeout="3s") as monitor:
        for _ in range(3):
            assert "is its disk mounted?" in next_report(monitor, repo, failed).error
            next_report(monitor, other)
        assert len(entered) == 1
        disk_is_back.set()
        next_report(monitor, repo)


def test_a_glob_gains_repositories_and_keeps_those_on_an_unmounted_disk(tmp_path):
    first = Repo.create(tmp_path / "disk/first")
    first.branch("work")
    with monitoring(tmp_path / "disk/*") as monitor:
        next_report(monitor, first)
        next_report(monitor, Repo.create(tmp_path / "disk/second"))
        (tmp_path / "disk").rename(tmp_path / "away")
        assert len(next_report(monitor, first, failed).findings) == 1
    with monitoring(tmp_path / "disk/*") as monitor:
        assert len(next_report(monitor, first, failed).findings) == 1
        (tmp_path / "away").rename(tmp_path / "disk")
        next_report(monitor, first)


@pytest.mark.parametrize("jump", [400 * DAY, -400 * DAY])
def test_scans_go_on_when_the_clock_jumps_and_no_finding_stays_in_the_future(
    repo, monkeypatch, jump
):
    repo.branch("work")
    real_time = time.time
    with monitoring(repo) as monitor:
        next_report(monitor, repo)
        for offset in (jump, 0):
            monkeypatch.setattr(time, "time", lambda offset=offset: real_time() + offset)
            report = next_report(
                monitor, repo, lambda r: r.ok and abs(r.scanned_at - time.time()) < DAY
            )
            assert all(finding.since <= report.scanned_at for finding in report.findings)
    assert [finding.subject for finding in report.late(real_time())] == ["work"]


def test_a_reload_applies_a_good_config_and_keeps_the_old_one_after_a_bad(repo, other, tmp_path):
    config = write_config(tmp_path, f"repos: [{repo}]")
    with monitoring(config_file=config) as monitor:
        write_config(tmp_path, f"repoz: [{other}]")
        monitor.reload()
        assert "did you mean 'repos'" in monitor.report().config_error
        next_report(monitor, repo)
        write_config(tmp_path, f"repos: [{{path: {other}, name: new}}]")
        monitor.reload()
        next_report(monitor, "new")
        assert [each.name for each in monitor.report().repos] == ["new"]
        assert monitor.report().config_error is None


def test_a_scan_beside_the_server_reads_its_memory_and_records_nothing(repo):
    repo.branch("work")
    with monitoring(repo, interval="1h") as monitor:
        eventually(lambda: stored_history(default_state_dir()))
        repo.git("branch", "-D", "work")
        assert late(repo, limits=("lost_work=0",)) == ["lost_work:work"]
        assert len(stored_history(monitor.config.state_dir, str(repo))) == 1


def test_deleting_the_state_folder_under_the_server_loses_no_finding(repo):
    repo.branch("work")
    with monitoring(repo) as monitor:
        next_report(monitor, repo)
        repo.git("branch", "-D", "work")
        lost = next_report(monitor, repo, lambda r: r.ok and r.findings[0].check == "lost_work")
        default_state_dir().rename(repo.path.parent / "trash")
        next_report(monitor, repo)
        next_report(monitor, repo)
        assert "memory was lost" in monitor.report().state_error
        for notice in default_state_dir().glob("*.lost-*"):
            notice.unlink()
        next_report(monitor, repo, lambda r: r.ok and not monitor.report().state_error)
    assert Monitor(Flags(repos=(str(repo),))).report().repos[0].findings == lost.findings


def test_disk_use_is_measured_beside_the_scans(repo):
    repo.worktree("agent").write({"big.bin": os.urandom(300_000)})
    with monitoring(repo) as monitor:
        (usage,) = next_report(monitor, repo, lambda r: r.ok and r.worktrees[0].size).worktrees
    assert 300_000 < usage.size < 400_000
