"""A wrong clock is named, and leaves no mark. Every scan here follows a restart."""

import json
import time

import pytest

from support.commands import landwatch
from support.history import pieces, recorded
from support.repos import DAY, HOUR
from support.scanning import scan_all


def look(repo):
    """The age of each finding in hours, and what is said of the state."""
    report = scan_all(repo)
    ages = {f.subject: round(f.age(time.time()) / HOUR) for f in report.repos[0].findings}
    return ages, report.state_error


@pytest.mark.parametrize("reboot", [False, True])
@pytest.mark.parametrize("wrong_by", [-DAY, DAY, -400 * DAY, 500 * DAY])
def test_a_clock_that_is_wrong_for_a_while(repo, machine, wrong_by, reboot):
    repo.branch("late")
    repo.branch("fresh", age=0)
    repo.branch("landing", age=0)
    assert look(repo) == ({"late": 2, "fresh": 0, "landing": 0}, None)

    machine.wrong_by = wrong_by
    repo.branch("meanwhile", age=0)  # Git's dates are as wrong as the clock.
    repo.squash("landing")
    for _ in range(2):
        ages, error = look(repo)
        assert ("set back" if wrong_by < 0 else "jumped forward") in error
        assert ages["late"] >= 2

    machine.wrong_by = 0
    machine.boot = "second" if reboot else machine.boot
    for _ in range(2):
        assert look(repo) == ({"late": 2, "fresh": 0, "meanwhile": 0}, None)
    history, now = recorded(), time.time()
    assert (history.gaps, [each.subject for each in history.ended]) == ((), ["landing"])
    assert now - history.ended[0].ended_at < 60
    assert {each.subject for each in history.open if each.late_at} == {"late"}
    assert {each.subject for each in history.alarms} == {"late"}
    assert all(0 <= now - each.opened_at < 3 * HOUR for each in history.open)
    (scans,) = json.loads(landwatch("history", "--json").stdout)["repos"]
    assert (len(scans["scans"]), scans["gaps"]) == (5, [])


def test_a_clock_that_is_behind_from_the_first_scan(repo, machine):
    repo.branch("late")
    repo.branch("fresh", age=0)
    machine.wrong_by = -DAY
    assert "the clock seems to be behind" in look(repo)[1]
    machine.wrong_by = 0
    assert look(repo)[0] == {"late": 2, "fresh": 0}
    assert all(time.time() - each.opened_at < 3 * HOUR for each in pieces(repo))
    machine.wait(300)
    assert look(repo) == ({"late": 2, "fresh": 0}, None)


def test_a_clock_that_was_ahead_all_along_keeps_its_ages_when_it_is_put_right(repo, machine):
    machine.wrong_by = DAY
    repo.branch("late")
    assert look(repo) == ({"late": 2}, None)
    machine.wrong_by = 0
    assert look(repo)[0] == {"late": 2}
    machine.wait(HOUR)
    assert look(repo) == ({"late": 3}, None)


@pytest.mark.parametrize("reboot", [False, True])
def test_a_night_without_scans_is_a_gap_and_no_fault(repo, machine, reboot):
    repo.branch("work", age=0)
    look(repo)
    machine.wait(9 * HOUR)
    machine.boot = "second" if reboot else machine.boot
    assert look(repo) == ({"work": 9}, None)
    assert [round((gap.end - gap.start) / HOUR) for gap in recorded().gaps] == [9]
