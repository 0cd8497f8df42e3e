"""A forge that cannot be read is named as the cause, resolves nothing, and holds up nothing."""

import threading
import time
from contextlib import closing

import pytest
from prometheus_client import CollectorRegistry, generate_latest

from forges.servers.team import states
from landwatch.config.folders import default_state_dir
from landwatch.forges import client
from landwatch.metrics.forges import ForgeCollector
from support.commands import eventually, landwatch
from support.receivers import Receiver
from support.scanning import monitoring, next_report

BLOCKED = {"red": "blocked_pull_request checks_failed author"}
PARTIAL = {"data": {"repository": None, "project": None}, "errors": [{"message": "It broke"}]}
FAULTS = [
    ((401, {}, {}), "the token was refused"),
    ((403, {}, {"message": "needs read_api"}), "lacks a permission: needs read_api"),
    ((404, {}, {}), "not found; it was renamed, or the token cannot see it"),
    ((500, {}, b"<html>"), "the forge failed (HTTP 500)"),
    ((502, {}, b"<html>"), "the forge failed (HTTP 502)"),
    ((200, {}, PARTIAL), "answered only in part: It broke"),
    ((200, {}, b"<html>Sign in</html>"), "its answer is not JSON"),
    ((200, {}, [1, 2]), "check `kind` and `url`"),
]


def block(team):
    team.repo.branch("red")
    team.push("--all")
    team.forge.check(team.forge.open("red"), "lint", "failed")


def test_each_failure_is_named_and_the_last_findings_stand(hosted):
    block(hosted)
    before = hosted.findings()["red"]

    for answer, cause in FAULTS:
        hosted.forge.interfere = lambda _, answer=answer: answer
        report = hosted.scan()
        assert cause in report.forge.error
        assert states(report.findings) == BLOCKED
        assert report.findings[0].since == before.since
        assert "when the forge could last be read" in report.findings[0].detail

    hosted.forge.interfere = lambda _: None
    hosted.forge.name = "team/new-name"
    assert "renamed to team/new-name" in hosted.scan().forge.error
    hosted.forge.name = hosted.forge.path
    assert hosted.findings()["red"] == before


def test_a_forge_that_was_never_read_leaves_the_git_findings_as_they_are(github):
    block(github)
    github.forge.interfere = lambda _: (503, {}, {})
    assert states(github.scan().findings) == {"red": "awaiting_merge"}


def test_a_failure_on_a_later_page_drops_nothing(github):
    block(github)
    github.scan()
    github.forge.close(1)
    github.forge.interfere = lambda request: "MERGED" in str(request.body) and (500, {}, {})
    assert states(github.scan().findings) == BLOCKED


@pytest.mark.parametrize(
    "answer",
    [
        (429, {"Retry-After": 3600}, b"Slow down"),
        (403, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time() + 7200)}, {}),
        (200, {}, {"errors": [{"type": "RATE_LIMITED", "message": "Too many"}]}),
    ],
)
def test_a_rate_limit_is_obeyed_also_by_the_next_process(github, answer):
    block(github)
    github.forge.interfere = lambda _: answer
    for _ in range(2):
        assert "its rate limit was reached" in github.scan().forge.error
    assert len(github.forge.requests) == 1


def test_polling_resumes_when_the_wait_is_over(github):
    block(github)
    github.forge.interfere = lambda _: (429, {"Retry-After": 1}, {})
    assert github.scan().forge.error
    github.forge.interfere = lambda _: None
    eventually(lambda: states(github.scan().findings) == BLOCKED)


def test_a_single_scan_gives_up_on_a_forge_that_hangs(github, monkeypatch):
    block(github)
    released = threading.Event()
    github.forge.interfere = lambda _: released.wait(60) and None
    monkeypatch.setattr(client, "TIMEOUT", 0.2)
    assert "timed out" in github.scan().forge.error
    released.set()


def test_the_exporter_scans_on_while_a_poll_hangs(github):
    block(github)
    github.forge.quota = 5_000_000
    released = threading.Event()
    github.forge.interfere = lambda _: released.wait(60) and None
    with monitoring(github.repo, config_file=github.config) as monitor:
        registry = CollectorRegistry()
        registry.register(ForgeCollector(monitor.report))
        github.repo.branch("local")
        next_report(monitor, github.repo, lambda report: "local" in states(report.findings))
        assert len(github.forge.requests) == 1
        assert b"landwatch_last_forge_success" not in generate_latest(registry)

        released.set()
        report = next_report(monitor, github.repo, lambda report: report.forge.read_at)
        assert states(report.findings) == BLOCKED | {"local": "unmerged_branch"}
        labels = {"repo": str(github.repo)}
        assert registry.get_sample_value("landwatch_last_forge_success", labels) == 1
        assert registry.get_sample_value("landwatch_forge_requests_total", labels) >= 3
        assert 0 < registry.get_sample_value("landwatch_forge_quota_remaining", labels) < 5_000_000


@pytest.mark.slow
def test_the_first_poll_is_reported_without_waiting_for_the_interval(github):
    block(github)
    with monitoring(github.repo, config_file=github.config, interval="1h") as monitor:
        eventually(lambda: [states(r.findings) for r in monitor.report().repos] == [BLOCKED])


def test_a_failed_fetch_does_not_resolve_stranded_work_or_invent_it(github):
    repo, forge = github.repo, github.forge
    for name in ("base", "later"):
        repo.branch(name)
    repo.start("child", "base")
    repo.commit({"child.txt": "child\n"})
    github.push("--all")
    later = forge.open("later")
    for number in (forge.open("base"), forge.open("child", "base")):
        forge.merge(number)
    stranded = github.states()["child"]

    forge.merge(later)
    forge.sync = lambda: None
    forge.repo.path.rename(forge.repo.path.with_name("away"))
    report = github.scan()

    assert report.fetch.error
    assert states(report.findings) == {
        "child": stranded,
        "later": "awaiting_merge unknown reviewer",
    }


def test_the_token_goes_nowhere_else(github, tmp_path):
    block(github)
    token = github.forge.token
    output = landwatch("scan", "--config.file", github.config, github.repo).stdout
    with closing(Receiver()) as elsewhere:
        answers = [(307, {"Location": elsewhere.url}, {}), (403, {}, {"message": f"Bad {token}"})]
        for answer in answers:
            github.forge.interfere = lambda _, answer=answer: answer
            output += github.scan().forge.error
        assert not elsewhere.bodies
    assert "checks (lint)" in output
    assert "redirects to" in output
    assert token not in output
    stored = (file.read_bytes() for file in default_state_dir().rglob("*") if file.is_file())
    assert not any(token.encode() in content for content in stored)


def test_names_from_the_forge_stay_one_short_line(github):
    block(github)
    github.forge.check(1, "\x1b[2J\n" + "x" * 100_000, "failed")
    detail = github.findings()["red"].detail
    assert detail.isprintable()
    assert len(detail) < 300
