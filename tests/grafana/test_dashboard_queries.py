"""Every query of the dashboard, run in a real Prometheus that scrapes real exporters."""

import json
import re
import time
from contextlib import suppress
from urllib.parse import urlencode

import pytest

from support.commands import PROJECT, eventually, landwatch
from support.repos import HOUR, Repo
from support.stack import Stack
from support.web import get

DASHBOARD = json.loads((PROJECT / "grafana/dashboards/landwatch.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"]}
SCANNED, FAILED, STOPPED, NO_DATA = range(4)


class Dashboard:
    """Asks Prometheus as Grafana would."""

    def __init__(self, stack):
        self.stack = stack
        self.seen = set()

    def series(self, title, index=0, instance=".+", repo=".+"):
        """Each series' values, by its legend or, in a table, by its first column."""
        panel = PANELS[title]
        target = panel["targets"][index]
        query = target["expr"].replace("$instance", instance).replace("$repo", repo)
        asked = {"query": query.replace("$__range", "300s")}
        if not target.get("instant"):
            asked |= {"start": time.time() - 300, "end": time.time(), "step": 1}
        route = "query" if target.get("instant") else "query_range"
        answer = get(f"{self.stack.prometheus.url}/api/v1/{route}?{urlencode(asked)}")
        assert answer.status == 200, answer.text

        found = {}
        for each in json.loads(answer.body)["data"]["result"]:
            labels, legend = each["metric"], target.get("legendFormat", "")
            if panel["type"] == "table":
                columns = panel["transformations"][1]["options"]["renameByName"]
                assert {*labels, f"Value #{target['refId']}"} <= columns.keys()
                legend = "{{" + next(iter(columns)) + "}}"
            name = re.sub(r"\{\{(\w+)\}\}", lambda match, labels=labels: labels[match[1]], legend)
            assert name not in found
            found[name] = [float(value) for _, value in each.get("values") or [each["value"]]]
            self.seen.add((title, index))
        return found

    def latest(self, title, index=0, **variables):
        return {name: values[-1] for name, values in self.series(title, index, **variables).items()}

    def stat(self, title, **variables):
        return self.latest(title, **variables).get("")

    def choices(self, variable, instance=".+"):
        (query,) = (v["query"] for v in DASHBOARD["templating"]["list"] if v["name"] == variable)
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return {
            each[label] for each, _ in self.stack.query(selector.replace("$instance", instance))
        }


def plant_work(repo):
    """One late branch, one young, a late dirty worktree, a landed one, three tasks and a job."""
    repo.age = 0
    for task in ("landed", "claimed", "running"):
        assert landwatch("task", "start", task, f"--branch=a/{task}", cwd=repo).returncode == 0
    repo.branch("stuck", age=3 * HOUR)
    repo.branch("a/claimed")
    dirty, landed = repo.worktree("dirty"), repo.worktree("landed", "-b", "a/landed")
    dirty.write({"notes.txt": "x" * 300_000})
    dirty.idle()
    landed.commit({"landed.txt": "landed\n"})
    for task in ("landed", "claimed"):
        assert landwatch("task", "done", task, cwd=repo).returncode == 0
    repo.squash("a/landed")
    assert landwatch("run", "digest", "--", "true", cwd=repo).returncode == 0
    return str(dirty), str(landed)


def assert_work_is_shown(board, dirty, landed):
    def hours(count):
        return pytest.approx(count * HOUR, abs=600)

    young = pytest.approx(0, abs=600)
    assert (board.stat("Late work"), board.stat("Oldest unmerged branch")) == (2, hours(3))
    ages, limits, shares = (board.latest("Findings", index) for index in range(3))
    assert (ages["stuck"], ages[dirty], ages["running"]) == (hours(3), hours(2), young)
    assert limits == dict.fromkeys(ages, HOUR) | {"digest": 25 * HOUR}
    assert {subject for subject, share in shares.items() if share >= 1} == {"stuck", dirty}
    assert board.latest("Unmerged branch age") == {
        "stuck (app, busy)": hours(3),
        "a/claimed (app, busy)": young,
    }
    assert board.latest("Dirty worktree idle time") == {f"{dirty} (busy)": hours(2)}
    tasks = [board.latest("Tasks: dispatched, done, landed", index) for index in range(3)]
    assert tasks == [{"Dispatched": 3}, {"Reported done": 2}, {"Landed": 1}]
    jobs = [board.latest("Jobs", index) for index in range(3)]
    assert jobs == [{"digest": 1}, {"digest": young}, {"digest": young}]
    sizes = board.latest("Largest worktrees")
    assert list(sizes) == [f"{dirty} (busy)", f"{landed} (busy)"]
    assert board.latest("Worktree disk use", 0) == {"All (busy)": sum(sizes.values())}
    assert board.latest("Worktree disk use", 1)["Reclaimable (busy)"] == min(sizes.values())


def assert_both_hosts_are_watched(board):
    assert board.choices("instance") == {"busy", "calm"}
    assert board.choices("repo", instance="busy") == {"app"}
    assert board.stat("Since the last scan") == pytest.approx(0, abs=120)
    assert board.stat("Self-test") == 1
    assert board.latest("Findings", repo="quiet") == {}
    for title in ("Late work", "Exporters down", "Repositories unwatched"):
        assert board.stat(title, instance="calm") == 0


def assert_calm_host_is_not_called_clear(board, state, unwatched, down):
    assert board.latest("Scans") == {"app (busy)": SCANNED, "quiet (calm)": state}
    assert board.stat("Late work", instance="calm") is None
    assert (board.stat("Repositories unwatched"), board.stat("Exporters down")) == (unwatched, down)


def settles(assertions, *arguments):
    """On a loaded machine any one scrape may time out, and take its series with it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(AssertionError, KeyError):
            return assertions(*arguments)
        time.sleep(0.5)
    return assertions(*arguments)


def test_the_panels_show_the_work_and_never_call_an_unwatched_host_clear(repo, tmp_path):
    quiet = Repo.create(tmp_path / "quiet")
    busy, calm = tmp_path / "busy.yml", tmp_path / "calm.yml"
    busy.write_text(f"repos: [{{path: {repo}, name: app, jobs: {{digest: {{every: 1d}}}}}}]")
    calm.write_text(f"repos: [{{path: {quiet}, name: quiet}}]")

    with Stack(tmp_path, hosts=("busy", "calm")) as stack:
        stack.start_prometheus()
        board = Dashboard(stack)
        dirty, landed = plant_work(repo)
        eventually(lambda: board.stat("Exporters down") == 2)
        assert [board.stat(title) for title in ("Late work", "Self-test")] == [None, None]

        stack.serve("--config.file", busy, "--interval=1m")
        stack.serve("--config.file", calm, host="calm")
        settles(assert_work_is_shown, board, dirty, landed)
        settles(assert_both_hosts_are_watched, board)

        quiet.path.rename(tmp_path / "unmounted")
        settles(assert_calm_host_is_not_called_clear, board, STOPPED, 1, 0)
        stack.stop("calm")
        settles(assert_calm_host_is_not_called_clear, board, NO_DATA, None, 1)
        assert {SCANNED, FAILED} <= set(board.series("Scans")["quiet (calm)"])

    every = {(title, i) for title, panel in PANELS.items() for i in range(len(panel["targets"]))}
    assert board.seen == every
