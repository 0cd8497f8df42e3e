"""A FirstMate home named in the config, and nothing else, through real scans."""

import shutil
import time

import pytest

from landwatch.config.load import Flags, load_config
from landwatch.scanner.once import scan_once
from landwatch.selftest.run import run_self_test
from support.harnesses import FirstMateHome, set_age
from support.repos import DAY, HOUR, Repo


class Fleet(FirstMateHome):
    def __init__(self, folder):
        super().__init__(folder / "firstmate")
        self.project = Repo.create(self.path / "projects" / "app", age=2.5 * HOUR)
        self.config = folder / "config.yml"
        self.config.write_text(f"firstmate: [{self.path}]\n")

    def slot(self, number):
        """A worktree of the pool, made days ago."""
        path = self.path.parent / "pool" / str(number)
        self.project.git("worktree", "add", "-q", "--detach", str(path), age=2 * DAY)
        self.project.idle(2 * DAY)
        slot = Repo(path, self.project.age)
        slot.idle(2 * DAY)
        return slot

    def ship(self, task, slot):
        self.spawn(task, self.project, slot)
        slot.start(f"fm/{task}")
        slot.commit({f"{task}.txt": f"{task}\n"})

    def recycle(self, task, slot):
        slot.git("switch", "-q", "--detach", "--discard-changes", "main")
        slot.git("clean", "-qfd")
        self.project.git("branch", "-D", f"fm/{task}", check=False)
        self.tear_down(task)

    def scan(self):
        return scan_once(load_config(Flags(config_file=str(self.config)))).repos

    def findings(self):
        reports = self.scan()
        assert [report.error for report in reports if not report.ok] == []
        return [finding for report in reports for finding in report.findings]

    def late(self, after=0):
        found = self.findings()
        return sorted((f.check, f.subject) for f in found if f.is_late(time.time() + after))


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path)


def test_tasks_are_reported_by_their_state_and_once_each(fleet):
    for number, task in enumerate(("finished", "asking", "quiet")):
        fleet.ship(task, fleet.slot(number))
    fleet.spawn("vanished", fleet.project, fleet.slot(3))
    fleet.report("finished", "working: on it", "done: ready in branch fm/finished")
    fleet.report("asking", "needs-decision [key=api]: REST or RPC?", "working: the rest")
    fleet.report("quiet", "working: still here", age=0)

    assert fleet.late() == [
        ("blocked_task", "asking"),
        ("silent_task", "quiet"),
        ("silent_task", "vanished"),
        ("unlanded_task", "finished"),
    ]
    assert not (fleet.project.path / ".git" / "landwatch").exists()


def test_an_open_decision_keeps_its_clock_until_it_is_answered(fleet):
    fleet.spawn("api", fleet.project, fleet.slot(1))
    fleet.report("api", "needs-decision: REST or RPC?")
    assert fleet.late() == [("blocked_task", "api")]

    fleet.report("api", "note: still waiting", age=0)
    assert fleet.late() == [("blocked_task", "api")]

    fleet.report("api", "resolved: REST", age=0)
    assert fleet.late() == []


def test_scouts_secondmates_paused_tasks_and_idle_slots_raise_no_alarm(fleet):
    idle, scratch, waiting, mate = map(fleet.slot, range(4))
    fleet.spawn("scout", fleet.project, scratch, kind="scout", age=60)  # launched again
    scratch.commit({"experiment.txt": "tried\n"})
    scratch.write({"notes.txt": "scratch\n"})
    scratch.idle()
    report = fleet.path / "data" / "scout" / "report.md"
    report.parent.mkdir(parents=True)
    report.write_text("It is the cache.\n")
    set_age(report, 2.1 * HOUR)
    fleet.report("scout", "done: it is the cache")
    fleet.ship("waiting", waiting)
    waiting.write({"half.txt": "half\n"})
    waiting.idle()
    fleet.report("waiting", "paused: until the upstream release")
    fleet.spawn("mate", mate, mate, kind="secondmate", home=mate, age=9 * DAY)
    fleet.report("mate", "done: answered the question")
    assert fleet.findings() == []

    fleet.recycle("scout", scratch)
    fleet.tear_down("mate")

    assert fleet.findings() == []
    assert idle.path.is_dir()


def test_a_scout_with_no_report_and_a_secondmates_open_decision_are_real_alarms(fleet, tmp_path):
    fleet.spawn("scout", fleet.project, fleet.slot(1), kind="scout")
    fleet.report("scout", "done: trust me")
    fleet.spawn("mate", tmp_path / "mate", kind="secondmate", home=tmp_path / "mate")
    fleet.report("mate", "needs-decision [key=budget]: more?", "done: another request")

    assert fleet.late() == [("blocked_task", "mate"), ("unlanded_task", "scout")]


def test_a_task_torn_down_before_it_landed_is_followed_until_it_does(fleet):
    slot = fleet.slot(1)
    fleet.ship("login", slot)
    tip = slot.tip()
    fleet.report("login", "done: ready in branch fm/login")
    fleet.scan()
    fleet.recycle("login", slot)
    assert fleet.late() == [("unlanded_task", "login")]

    fleet.ship("next", slot)
    fleet.report("next", "done: ready in branch fm/next")
    fleet.project.squash("fm/next")
    assert fleet.late() == [("unlanded_task", "login")]

    fleet.project.squash(tip)
    assert fleet.findings() == []


def test_a_task_that_lands_and_is_torn_down_between_two_scans_is_quiet(fleet):
    slot = fleet.slot(1)
    fleet.ship("login", slot)
    fleet.scan()

    slot.commit({"more.txt": "more\n"})
    fleet.project.squash("fm/login")
    fleet.recycle("login", slot)

    assert fleet.findings() == []


def test_a_stale_beacon_counts_only_from_when_work_needed_a_watcher(fleet):
    Repo.create(fleet.path / "projects" / "other")
    fleet.beat(age=HOUR)
    assert fleet.findings() == []

    fleet.spawn("api", fleet.project, age=0)
    assert fleet.late() == []

    fleet.spawn("api", fleet.project, age=600)
    assert fleet.late() == [("stalled_supervisor", str(fleet.path))]

    fleet.beat()
    assert fleet.late() == []

    (fleet.state / ".last-watcher-beat").unlink()
    assert fleet.late() == [("stalled_supervisor", str(fleet.path))]


def test_an_unread_wake_is_a_stall_however_well_the_watcher_beats(fleet):
    fleet.queue_wake(age=600)
    (finding,) = fleet.findings()
    assert (finding.check, finding.detail) == ("stalled_supervisor", "1 unread wake")
    assert finding.is_late(time.time())

    fleet.write(".wake-queue", "")
    assert fleet.findings() == []


@pytest.mark.parametrize(
    ("file", "content"),
    [(".watcher-down", "pending:handling:g1\n"), (".main-eligible-rows", "1\n")],
)
def test_a_wake_that_is_being_handled_is_no_stall_unless_that_never_ends(fleet, file, content):
    def stalls():
        found = (each for each in fleet.findings() if each.check == "stalled_supervisor")
        return [each.detail for each in found if each.is_late(time.time())]

    fleet.spawn("api", fleet.project)
    fleet.beat(age=HOUR)
    fleet.queue_wake(age=HOUR)
    fleet.write(".watcher-down", "pending:downtime:g1\n")
    assert "1 unread wake" in stalls()[0]

    fleet.write(file, content, age=600)
    assert stalls() == []
    fleet.write(file, content, age=HOUR)
    assert stalls() == ["it began to handle a wake, and has not acknowledged it"]

    fleet.write(".wake-queue", "")
    fleet.write(".watcher-down", "acked:handling:g1\n")
    assert stalls() == []


def test_an_unreadable_home_is_an_alarm_and_resolves_none(fleet):
    fleet.spawn("api", fleet.project)
    fleet.report("api", "blocked: no access")
    fleet.scan()

    shutil.rmtree(fleet.state)

    assert fleet.late(after=600) == [
        ("blocked_task", "api"),
        ("stalled_supervisor", str(fleet.path)),
    ]


def test_a_missing_home_is_a_failed_scan(fleet):
    shutil.rmtree(fleet.path)

    (report,) = fleet.scan()

    assert not report.ok
    assert f"{fleet.path} does not exist" in report.error


def test_a_home_that_disappears_leaves_its_alarms_standing(fleet, repo):
    fleet.spawn("api", repo)
    fleet.report("api", "blocked: no access")
    fleet.scan()

    shutil.rmtree(fleet.path)

    found = {(each.check, each.subject) for report in fleet.scan() for each in report.findings}
    assert found == {("blocked_task", "api"), ("stalled_supervisor", str(fleet.path))}


def test_a_working_scout_and_a_task_that_has_just_begun_are_not_late(fleet):
    fleet.spawn("scout", fleet.project, fleet.slot(1), kind="scout", age=60)
    fleet.spawn("ship", fleet.project, fleet.slot(2), age=60)

    assert fleet.late() == []


def test_a_project_outside_the_home_is_still_watched_after_its_last_task_is_gone(fleet, repo):
    slot = repo.worktree("slot", "--detach")
    fleet.project = repo
    fleet.ship("login", slot)
    fleet.report("login", "done: ready in branch fm/login")
    fleet.scan()

    fleet.recycle("login", slot)

    assert fleet.late() == [("unlanded_task", "login")]


def test_the_self_test_notices_a_supervisor_check_that_has_gone_blind(tmp_path, monkeypatch):
    assert run_self_test(tmp_path).passed["stalled_supervisor"]

    monkeypatch.setattr("landwatch.checks.declared.check_supervisors", lambda *_: [])

    assert not run_self_test(tmp_path).passed["stalled_supervisor"]


def test_a_task_is_not_verified_by_a_later_one_that_is_still_detached_in_its_slot(fleet):
    slot = fleet.slot(1)
    fleet.spawn("old", fleet.project, slot, age=4 * HOUR)
    fleet.report("old", "done: nothing to do", age=3.5 * HOUR)
    fleet.spawn("new", fleet.project, slot)
    fleet.project.git("merge", "--ff-only", slot.commit({"new.txt": "new\n"}))
    fleet.report("new", "done: ready")

    (report,) = fleet.scan()

    assert {task.id: task.state for task in report.declared.tasks} == {
        "old": "done",
        "new": "verified",
    }
