"""Four agents land all of their work at once, while a real `serve` scans as fast as it can."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.agents import Agents
from support.web import get, serving

TASKS_EACH = 45
NEVER_TRUE = ("lost_work", "discarded_work", "broken_worktree")


class CarefulAgents(Agents):
    def choices(self, task):
        careless = {"reuse", "drop_last", "discard_edit", "stash"}
        if task.fate != "landed":
            careless.add("clean_up")
        return {name: n for name, n in super().choices(task).items() if name not in careless}

    def work(self):
        while len(self.tasks) < TASKS_EACH or self.live:
            self.act(at_once=1)
            time.sleep(self.random.uniform(0, 0.3))


@pytest.mark.slow
def test_no_scan_reports_anything_as_missing_or_broken(repo, tmp_path):
    # Their own `git gc` must not make the agents fail.
    for timeout in ("core.filesRefLockTimeout", "core.packedRefsTimeout"):
        repo.git("config", timeout, "30000")
    first = CarefulAgents(repo, 0, "a")
    team = [first, *(CarefulAgents(repo, ord(name), name, beside=first) for name in "bcd")]
    false, scans = {}, {}
    with (
        serving(tmp_path / "log", repo, "--interval", "200ms") as server,
        ThreadPoolExecutor(4) as pool,
    ):
        working = [pool.submit(agents.work) for agents in team]
        scans_left = 3
        while scans_left:
            (report,) = json.loads(get(f"{server.url}/api/v1/report").text)["repos"]
            if report["scanned_at"] not in scans:
                scans_left -= all(each.done() for each in working)
            scans[report["scanned_at"]] = report["error"]
            for each in report["findings"]:
                if each["check"] in NEVER_TRUE:
                    false[each["check"], each["subject"]] = each["detail"]
            time.sleep(0.05)
        for each in working:
            each.result()
    print(f"{sum(len(each.tasks) for each in team)} tasks, {len(scans)} seconds with a scan")
    assert false == {}
    assert report["findings"] == []
    assert set(scans.values()) == {None}
