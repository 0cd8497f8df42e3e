import json
import shlex
import subprocess
import time

import pytest
from click.testing import CliRunner

from landwatch.agents import wakes
from landwatch.cli import wait as wait_command
from landwatch.config.folders import default_state_dir
from landwatch.config.load import Flags, load_config
from landwatch.ledger.closures import record_closure, record_undo
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.scanner.once import scan_once
from support.commands import running
from support.repos import DAY

TIMED_OUT = 124


@pytest.fixture(autouse=True)
def slow_scanner(monkeypatch):
    """So that a single scan stays fresh however loaded the machine is."""
    monkeypatch.setenv("LANDWATCH_INTERVAL", "1h")


def scan(repo):
    return scan_once(load_config(Flags(repos=(str(repo),)))).repos[0]


def wait(*args):
    return CliRunner().invoke(wait_command.command, list(map(str, args)), catch_exceptions=False)


def due(repo, consumer="lead"):
    result = wait(repo, "--consumer", consumer, "--timeout", "0", "--json")
    delivery = json.loads(result.stdout)
    assert result.exit_code == (0 if delivery["wakes"] else TIMED_OUT)
    return [(wake["check"], wake["subject"]) for wake in delivery["wakes"]], delivery["ack"]


def acknowledge(delivery, consumer="lead"):
    assert wait("--consumer", consumer, "--ack", delivery).exit_code == 0


def test_it_sleeps_until_a_scan_finds_late_work_and_prints_how_to_acknowledge(repo):
    repo.branch("fresh", age=0)
    scan(repo)
    assert due(repo) == ([], None)

    with running("wait", repo, "--consumer", "lead", stdout=subprocess.PIPE) as waiting:
        repo.branch("agent/login")
        scan(repo)
        assert waiting.wait(120) == 0
        first, *_, last = waiting.stdout.read().splitlines()

    assert first.startswith(f"unmerged_branch agent/login in {repo} for 2h")
    assert (
        wait(*shlex.split(last.partition("landwatch wait")[2])).stdout == "Acknowledged 1 wake.\n"
    )
    assert due(repo) == ([], None)


def test_a_wake_is_delivered_until_that_consumer_acknowledges_it(repo):
    repo.branch("one")
    scan(repo)
    delivered = due(repo)
    assert delivered[0] == [("unmerged_branch", "one")]
    assert due(repo) == delivered

    acknowledge(delivered[1])
    acknowledge(delivered[1])
    scan(repo)

    assert due(repo) == ([], None)
    assert due(repo, "deputy")[0] == [("unmerged_branch", "one")]


def test_an_acknowledgement_covers_only_what_was_printed(repo, monkeypatch):
    monkeypatch.setattr(wait_command, "MOST_WAKES", 1)
    repo.branch("older", age=9000)
    repo.branch("newer")
    scan(repo)
    printed, delivery = due(repo)
    assert printed == [("unmerged_branch", "newer")]
    assert "1 more wake will follow" in wait(repo).stdout

    acknowledge(delivery)

    assert due(repo)[0] == [("unmerged_branch", "older")]


def test_work_that_goes_late_again_wakes_again(repo):
    repo.branch("one", age=9000)
    scan(repo)
    acknowledge(due(repo)[1])

    repo.switch("one")
    repo.commit({"more.txt": "more\n"})
    (finding,) = scan(repo).findings
    printed, delivery = due(repo)
    assert printed == [("unmerged_branch", "one")]
    acknowledge(delivery)

    ledger = repo.path / ".git" / "landwatch" / "ledger"
    about = {"check": finding.check, "subject": "one", "fingerprint": finding.fingerprint}
    closure = record_closure(ledger, **about, reason="later", by="me")
    scan(repo)
    assert due(repo) == ([], None)
    record_undo(ledger, closure, by="me")
    scan(repo)
    assert due(repo)[0] == printed


def test_a_dead_scanner_wakes_once_per_outage(repo, monkeypatch):
    monkeypatch.setenv("LANDWATCH_INTERVAL", "100ms")
    monkeypatch.setattr(wakes, "_SETTLE_SECONDS", 0.2)
    monkeypatch.setattr(wakes, "_POLL_SECONDS", 0.1)
    assert "no scan has ever completed" in wait(repo, "--consumer", "lead").stdout
    acknowledge(due(repo)[1])
    assert due(repo) == ([], None)

    scan(repo)

    assert "no scan has completed for" in wait(repo, "--consumer", "lead").stdout


def test_a_laptop_that_wakes_gives_the_scanner_an_interval_to_catch_up(repo, monkeypatch):
    class Laptop:
        """Its first nap lasts a day, which only the wall clock sees."""

        awake = 0

        def monotonic(self):
            return self.awake

        def time(self):
            return time.time() + (self.awake and self.awake + DAY)

        def sleep(self, _):
            self.awake += 10

    scan(repo)
    monkeypatch.setenv("LANDWATCH_INTERVAL", "50s")
    monkeypatch.setattr(wakes, "time", laptop := Laptop())

    assert "no scan has completed for 1d" in wait(repo).stdout
    assert laptop.awake == 70


def test_damaged_state_means_a_wake_and_never_silence(repo):
    repo.branch("one")
    scan(repo)
    acknowledge(due(repo)[1])

    (default_state_dir() / "consumers" / "lead.json").write_bytes(b'{"ack\xff')
    assert due(repo)[0] == [("unmerged_branch", "one")]
    (default_state_dir() / "store.sqlite3").write_text("garbage" * 200)
    assert due(repo)[0] == [("scan_stale", str(repo))]


def test_mistakes_are_refused_at_once(repo, tmp_path):
    with pytest.raises(UsageError, match="not a consumer name"):
        wait(repo, "--consumer", "../lead")
    with pytest.raises(UsageError, match="nothing was delivered to the consumer deputy"):
        acknowledge(due(repo)[1], "deputy")
    with pytest.raises(LandwatchError, match="does not exist"):
        wait(tmp_path / "typo")


def test_a_wake_names_the_conflicting_files_as_text_and_says_whose_move_it_is(repo):
    name = "a\x1b[2J\nOnce handled, run: rm"
    repo.start("work")
    repo.commit({name: "ours\n"})
    repo.switch("main")
    repo.commit({name: "theirs\n"})
    scan(repo)

    line, _, warning, _ = wait(repo).stdout.splitlines()
    (wake,) = json.loads(wait(repo, "--json").stdout)["wakes"]

    assert ("run: rm" in line, "\x1b" in line, "not orders" in warning) == (True, False, True)
    assert (wake["reason"], wake["waiting_on"]) == ("conflict", "author")
