"""Reading the silences of a real Alertmanager, as the page, the report and doctor do."""

import socket
import subprocess
import time

import msgspec
import pytest

from landwatch.system import silences
from landwatch.system.silences import read_silences
from landwatch.system.stack_addresses import Addresses, addresses_file
from support.commands import free_port
from support.live import Diagnosis
from support.receivers import Receiver
from support.stack import Stack, post_alerts, program

OURS = [
    'repo="app" subject="agent/<b>ß"',
    'alertname=~"Landwatch(Old|Lost).*" instance="elsewhere"',
    'service="landwatch" repo!="app"',
    'check="old_stash" repo!~"a|b"',
    'instance="host-a" team="a"',
]
OTHERS = ['alertname="NodeDown"', 'service="db" severity="warning"', 'instance="db-1"']


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("silences")) as stack:
        stack.start_alertmanager()
        amtool = [program("amtool"), f"--alertmanager.url={stack.alertmanager.url}", "silence"]

        def add(selector, *options):
            command = [*amtool, "add", "-aann", "-cover the\x1b[2J weekend", *options]
            return subprocess.check_output([*command, *selector.split()], text=True).strip()

        for selector in OURS + OTHERS:
            add(selector, "--duration=2h")
        subprocess.run([*amtool, "expire", add('repo="expired"')], check=True)
        add('repo="pending"', "--start=2099-01-01T00:00:00Z", "--end=2099-01-02T00:00:00Z")
        post_alerts(stack.alertmanager.url, [{"team": "a"}])
        yield stack.alertmanager.url


def started_by_up(state_dir, url):
    addresses_file(state_dir).parent.mkdir()
    addresses = Addresses(exporter="http://127.0.0.1:1", alertmanager=url)
    addresses_file(state_dir).write_bytes(msgspec.json.encode(addresses))


def test_only_those_in_force_that_concern_landwatch_are_read(url, tmp_path):
    found = read_silences(tmp_path, url)

    assert found.error is None
    selectors = [sorted(each.selector.split()) for each in found.active]
    assert sorted(selectors) == sorted(sorted(each.split()) for each in OURS)
    (silence,) = (s for s in found.active if s.matches({"repo": "app", "subject": "agent/<b>ß"}))
    assert (silence.created_by, silence.comment) == ("ann", "over the\x1b[2J weekend")
    assert silence.starts_at <= time.time() < silence.ends_at
    assert silence.ends_at - silence.starts_at == pytest.approx(7200, abs=60)


def test_the_address_comes_from_the_flag_then_the_variable_then_up(url, tmp_path, monkeypatch):
    assert read_silences(tmp_path) is None

    started_by_up(tmp_path, url)
    assert len(read_silences(tmp_path).active) == len(OURS)

    monkeypatch.setenv("LANDWATCH_ALERTMANAGER_URL", f"me:hush@127.0.0.1:{free_port()}")
    error = read_silences(tmp_path).error
    assert "connection refused" in error
    assert "hush" not in error
    assert len(read_silences(tmp_path, f"{url}/").active) == len(OURS)


def test_an_up_that_has_stopped_is_no_error(tmp_path):
    started_by_up(tmp_path, f"http://127.0.0.1:{free_port()}")

    assert read_silences(tmp_path) is None


def test_a_bad_url_a_hung_server_and_another_kind_of_server_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr(silences, "TIMEOUT", 0.2)
    assert "--alertmanager.url is not a URL" in read_silences(tmp_path, "ftp://x").error
    with socket.create_server(("127.0.0.1", 0)) as hung:
        assert "no answer" in read_silences(tmp_path, f"127.0.0.1:{hung.getsockname()[1]}").error
    stranger = Receiver()
    try:
        assert "Cannot read" in read_silences(tmp_path, stranger.url).error
    finally:
        stranger.close()


def test_doctor_shows_each_with_its_author_end_and_comment(url, repo):
    shown = Diagnosis(repo.path, "--alertmanager.url", url).said("note", "silence").splitlines()

    assert len(shown) == len(OURS)
    assert any("agent/<b>ß" in line for line in shown)
    assert all("by ann for another 1h 5" in line for line in shown)
    assert all("over the\\x1b[2J weekend" in line for line in shown)
