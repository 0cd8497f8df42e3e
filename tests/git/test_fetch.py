"""Work that lands on a forge, where nobody pulls it from."""

import socket
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from landwatch.git.fetch import Fetcher, FetchRequest
from landwatch.system.deadline import Deadline
from support.commands import landwatch
from support.repos import DAY, Repo
from support.scanning import findings, late, scan, scan_all, write_config


@pytest.fixture
def forge(repo):
    """Someone else's clone of the remote, to which `repo` pushed `work` two days ago."""
    remote = repo.add_remote()
    repo.branch("work", age=2 * DAY)
    repo.git("push", "origin", "work")
    repo.git("clone", str(remote), "../forge")
    return Repo(repo.path.parent / "forge")


def merge_on(forge):
    forge.squash("origin/work")
    forge.git("push", "origin", "main", ":work")


def test_fetch_sees_the_merge_and_leaves_the_clone_untouched(repo, forge):
    merge_on(forge)
    repo.idle(3 * DAY)
    before = {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}
    assert "origin last fetched 3d ago" in findings(repo)["awaiting_merge:work"].detail
    assert late(repo, fetch=True) == []
    assert {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()} == before


def test_branch_that_a_reviewer_changed_and_the_forge_deleted(repo, forge):
    forge.switch("work")
    forge.commit({"work.txt": "better"})
    forge.git("push")
    assert late(repo, fetch=True) == ["awaiting_merge:work"]
    merge_on(forge)
    assert late(repo, fetch=True) == []


def test_pull_request_closed_without_merging_is_unmerged_again(repo, forge):
    forge.git("push", "origin", ":work")
    assert late(repo, fetch=True) == ["unmerged_branch:work"]


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_fetch_for_an_incomplete_clone(repo, forge, tmp_path, option):
    Repo(tmp_path / "origin.git").git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", option, f"file://{tmp_path}/origin.git", "../small")
    small = Repo(tmp_path / "small")
    small.branch("mine")
    forge.commit({"mine.txt": "mine\n"}, "Squash")
    forge.git("push")
    assert late(small) == ["unmerged_branch:mine"]
    assert late(small, fetch=True) == []


def test_it_recovers_when_the_clone_prunes_what_was_borrowed(repo, forge):
    forge.switch("work")
    forge.commit({"more.txt": "more"})
    forge.git("push")
    repo.branch("other")
    assert scan(repo, fetch=True).fetch.error is None
    for command in ("branch -D work", "branch -Dr origin/work", "reflog expire --expire=now --all"):
        repo.git(*command.split())
    repo.git("gc", "--prune=now")
    forge.commit({"more.txt": "and more"})
    forge.git("push")
    report = scan(repo, fetch=True)
    assert (report.error, report.fetch.error) == (None, None)


class AsksForPassword(BaseHTTPRequestHandler):
    requests = 0

    def do_GET(self):
        type(self).requests += 1
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="forge"')
        self.end_headers()


@pytest.fixture
def locked_out():
    with HTTPServer(("127.0.0.1", 0), AsksForPassword) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}/app.git"
        server.shutdown()


@pytest.mark.parametrize("credentials", ["", "agent:hunter2@"])
def test_failing_fetch_is_visible_prompts_nobody_and_stops_no_check(
    repo, locked_out, credentials, tmp_path
):
    repo.add_remote()
    repo.git("remote", "set-url", "origin", f"http://{credentials}{locked_out}")
    repo.branch("work")
    asks = {"SSH_ASKPASS": f"touch {tmp_path}/asked"}
    done = landwatch(
        "scan", "--fetch", "--json", "--textfile", tmp_path / "out.prom", repo, env=asks
    )
    assert done.returncode == 1
    assert "cannot fetch" in done.stderr
    metrics = (tmp_path / "out.prom").read_text()
    assert f'landwatch_last_fetch_success{{repo="{repo}"}} 0.0' in metrics
    assert "hunter2" not in done.stdout + done.stderr + metrics


def test_failing_fetch_backs_off(locked_out, tmp_path):
    fetcher, origin = Fetcher(), FetchRequest(url=f"http://{locked_out}", timeout=60)
    assert fetcher.refresh(tmp_path / "view", origin, Deadline(120)).status.error
    asked = AsksForPassword.requests
    assert fetcher.refresh(tmp_path / "view", origin, Deadline(120)).status.error
    assert AsksForPassword.requests == asked


def test_remote_that_never_answers_times_out(repo, tmp_path):
    repo.add_remote()
    repo.branch("work")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        repo.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/app")
        report = scan(repo, config_file=write_config(tmp_path, "fetch: true\nfetch_timeout: 1s"))
    assert "timed out" in report.fetch.error
    assert [finding.subject for finding in report.late(time.time())] == ["work"]


@pytest.mark.parametrize("url", ["ext::touch {}", "--upload-pack=touch {}"])
def test_only_ordinary_transports(repo, tmp_path, url):
    repo.add_remote()
    repo.git("config", "--global", "protocol.ext.allow", "always")
    repo.git("config", "--", "remote.origin.url", url.format(tmp_path / "ran"))
    assert scan(repo, fetch=True).fetch.error
    assert not (tmp_path / "ran").exists()


def test_url_entry_watches_a_remote_with_no_clone(forge, tmp_path):
    remote = tmp_path / "origin.git"
    config = write_config(tmp_path, f"repos: [{{url: 'file://{remote}', name: cloud}}]")

    def found():
        (report,) = scan_all(config_file=config).repos
        return report.ok, {finding.check: finding for finding in report.findings}

    assert found()[1].keys() == {"awaiting_merge"}
    forge.git("push", "origin", ":work")
    subprocess.run(found()[1]["lost_work"].command, shell=True, check=True, capture_output=True)
    remote.rename(tmp_path / "away")
    ok, kept = found()
    assert (ok, kept.keys()) == (False, {"lost_work"})
    (tmp_path / "away").rename(remote)
    closing = landwatch("close", "--config.file", config, "-C", "cloud", "work", "--reason", "no")
    assert (closing.returncode, found()) == (0, (True, {}))


def test_in_a_fork_upstream_is_fetched_too(repo, forge):
    repo.git("remote", "rename", "origin", "upstream")
    repo.add_remote("fork")
    repo.git("remote", "rename", "fork", "origin")
    merge_on(forge)
    assert late(repo, fetch=True) == []


def test_it_fetches_from_the_url_that_git_would(repo, forge, tmp_path):
    repo.git("config", f"url.{tmp_path}/.insteadOf", "forge:")
    repo.git("config", "remote.origin.url", "forge:origin.git")
    repo.git("config", "--add", "remote.origin.url", str(tmp_path / "only-pushed-to.git"))
    merge_on(forge)
    assert late(repo, fetch=True) == []


def test_a_branch_that_was_seen_to_be_deleted_stays_lost_while_fetching_fails(repo):
    remote = repo.add_remote()
    repo.branch("work")
    repo.git("push", "origin", "work")
    findings(repo, fetch=True)
    for each in (repo, remote):
        each.git("branch", "-D", "work")
    assert list(findings(repo, fetch=True)) == ["lost_work:work"]
    remote.path.rename(f"{remote}.away")
    assert list(findings(repo, fetch=True)) == ["lost_work:work"]
