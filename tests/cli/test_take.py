"""`landwatch take`, and `wait --take`."""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from landwatch.cli.main import landwatch
from landwatch.ledger import leases
from landwatch.ledger.append import append_event
from landwatch.ledger.leases import TakenError
from landwatch.ledger.reader import Ledger
from landwatch.model.errors import UsageError
from support.commands import LANDWATCH, eventually
from support.repos import HOUR
from support.scanning import findings, scan


@pytest.fixture(autouse=True)
def slow_scanner(monkeypatch):
    """So that a single scan stays fresh however loaded the machine is."""
    monkeypatch.setenv("LANDWATCH_INTERVAL", "1h")


def run(*words):
    return CliRunner().invoke(landwatch, list(map(str, words)), catch_exceptions=False).stdout


def take(repo, *args):
    return run("take", "-C", repo, *args)


def wait(repo, consumer, *args):
    return json.loads(run("wait", repo, "--consumer", consumer, "--timeout=0", "--json", *args))


def woken(repo, consumer, *args):
    return [wake["subject"] for wake in wait(repo, consumer, *args)["wakes"]]


def test_a_lease_covers_the_whole_piece_of_work_until_it_is_released(repo):
    agent = repo.worktree("agent")
    agent.commit({"work.txt": "work"})
    agent.write({"draft.txt": "half"})
    repo.branch("other")
    assert "agent is taken by on-call until" in take(repo, "agent", "--by", "on-call")
    found = findings(repo)
    assert {name: each.taken_by for name, each in found.items() if each.taken_by} == {
        name: "on-call" for name in found if name.endswith(":agent")
    }
    assert found["dirty_worktree:agent"].taken_until == pytest.approx(
        time.time() + 2 * HOUR, abs=99
    )
    for args in ([agent], ["agent", "--release"]):
        with pytest.raises(TakenError, match="is taken by on-call"):
            take(repo, *args, "--by", "fixer")

    take(repo, agent, "--by", "on-call", "--for", "5m")
    assert findings(repo)["unmerged_branch:agent"].taken_until < time.time() + 302
    assert "Released" in take(repo, "agent", "--by", "on-call", "--release")
    assert not any(each.taken_by for each in findings(repo).values())
    assert "Nobody holds" in take(repo, "agent", "--by", "on-call", "--release")
    assert "taken by fixer" in take(repo, agent, "--by", "fixer")


def test_a_lease_on_work_that_has_landed_can_be_released(repo):
    repo.branch("work")
    take(repo, "work", "--by", "on-call")
    repo.git("merge", "work")
    assert "Released work" in take(repo, "work", "--by", "on-call", "--release")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["wrok"], "no open finding matches wrok; did you mean work?"),
        (["*"], "matches 2 pieces of work"),
        (["work", "--for", "0"], "more than 0"),
        (["work", "--for", "31d"], "at most 30d"),
        (["work", "--for", "1h", "--release"], "does not go with"),
    ],
)
def test_a_mistake_takes_nothing(repo, args, message):
    repo.branch("work")
    repo.branch("other")
    with pytest.raises(UsageError, match=message):
        take(repo, *args, "--by", "on-call")
    assert not (repo.path / ".git/landwatch/ledger").exists()


def test_of_eight_takers_at_once_exactly_one_wins_and_only_it_is_recorded(tmp_path):
    def attempt(subject, by):
        try:
            return leases.take(Ledger(tmp_path / "ledger"), subject, subject, by, HOUR).by
        except TakenError:
            return None

    with ThreadPoolExecutor(8) as pool:
        for subject in "0123456789":
            assert len(list(filter(None, pool.map(attempt, [subject] * 8, "abcdefgh")))) == 1
    assert sum(len(file.read_text().split()) for file in tmp_path.glob("ledger/*")) == 10


@pytest.mark.slow
@pytest.mark.parametrize("losers_exit", [1, 124], ids=["take", "wait"])
def test_of_eight_processes_at_once_exactly_one_wins(repo, losers_exit):
    repo.branch("work")
    scan(repo)
    words = ["take", "-C", repo, "work", "--by"]
    if losers_exit == 124:
        words = ["wait", repo, "--take", "--timeout=0", "--consumer"]
    takers = [subprocess.Popen([*LANDWATCH, *words, name]) for name in "abcdefgh"]
    assert sorted(each.wait() for each in takers) == [0, *[losers_exit] * 7]


def test_a_later_claim_from_a_host_that_missed_the_lock_does_not_count(tmp_path):
    for by in ("first", "second"):
        append_event(tmp_path, "lease.taken", subject="work", by=by, until=time.time() + HOUR)
    append_event(tmp_path, "lease.released", subject="work", by="second")
    ledger = Ledger(tmp_path)
    ledger.refresh()
    lease = ledger.decisions.lease_on(["work"])
    assert (lease.by, lease.until > time.time()) == ("first", True)


def test_a_taken_wake_goes_to_its_taker_alone_until_that_acknowledges_it(repo):
    repo.branch("work")
    scan(repo)
    first = wait(repo, "one", "--take")
    assert [(each["subject"], each["taken_by"]) for each in first["wakes"]] == [("work", "one")]
    assert woken(repo, "two", "--take") == woken(repo, "three") == []
    assert wait(repo, "one", "--take") == first
    run("wait", "--consumer", "one", "--ack", first["ack"])
    assert woken(repo, "one", "--take") == []


def test_a_lapsed_lease_wakes_even_those_who_had_acknowledged_it(repo):
    repo.branch("work")
    scan(repo)
    run("wait", "--consumer", "two", "--ack", wait(repo, "two")["ack"])
    take(repo, "work", "--by", "one", "--for", "1s")
    assert eventually(lambda: woken(repo, "two")) == ["work"]
    assert findings(repo)["unmerged_branch:work"].taken_by is None
    assert woken(repo, "three", "--take") == ["work"]


@pytest.mark.parametrize("is_detached", [False, True])
def test_a_lease_follows_its_work_to_a_new_branch_name(repo, is_detached):
    tree = repo.worktree("a", *["--detach"] * is_detached)
    tree.commit({"a": "work"})
    findings(repo)
    assert "taken by bob" in run("take", "-C", repo, tree if is_detached else "a", "--by=bob")
    tree.git(*(["switch", "-c"] if is_detached else ["branch", "-m"]), "b")
    assert findings(repo)["unmerged_branch:b"].taken_by == "bob"
    with pytest.raises(TakenError):
        run("take", "-C", repo, "b", "--by=eve")
    assert "Released" in run("take", "-C", repo, "b", "--by=bob", "--release")
    assert findings(repo)["unmerged_branch:b"].taken_by is None
