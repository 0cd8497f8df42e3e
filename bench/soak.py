"""Runs `landwatch serve` beside busy agents and a real Gitea, and watches what it holds.

File events, the forge and the history are all on. Each task gets a worktree, edits, commits, lands
and cleans up; every fourth goes through a pull request. The metrics and pages are read throughout.
What the server holds after a third of the tasks is compared with what it holds at the end.
Linux only.

Usage: python bench/soak.py [TASKS]
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import httpx
from fleet import Fleet, build, git
from measuring import LANDWATCH, missed, report

from landwatch.diagnose.live.services import Samples
from landwatch.ledger.append import append_event
from landwatch.store.reading import stored_history

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from forges.servers.gitea import GiteaProject, GiteaServer
from support.commands import eventually, free_port
from support.repos import Repo

TASKS = 180
AT_WORK = 4
MOST_MEGABYTES = 150
ROUTES = ("/metrics", "/", "/work", "/api/v1/report")


class Agents:
    """Keeps `AT_WORK` tasks open: as each new one starts, the oldest lands."""

    def __init__(self, fleet: Fleet, project: GiteaProject) -> None:
        self._fleet, self._project = fleet, project
        self._open: deque[tuple[str, Path, int | None]] = deque()
        self.started = self.landed = 0

    def step(self) -> None:
        self._start(f"task{self.started}", on_forge=self.started % 4 == 0)
        self.started += 1
        if len(self._open) > AT_WORK:
            self._land(*self._open.popleft())
            self.landed += 1

    def _start(self, name: str, *, on_forge: bool) -> None:
        worktree, branch = self._fleet.add_worktree(name), f"wip/{name}"
        self._record("task.started", task=name, branch=branch)
        # In one folder, or trunk would rightly need more watches with each task.
        (worktree / "features").mkdir(exist_ok=True)
        (worktree / f"features/{name}.py").write_text(f"{name} = True\n")
        git(worktree, "add", ".")
        git(worktree, "commit", "--quiet", f"--message=Add {name}")
        if on_forge:
            git(worktree, "push", "--quiet", "--set-upstream", "origin", "main", branch)
        self._open.append((name, worktree, self._project.open(branch) if on_forge else None))

    def _land(self, name: str, worktree: Path, pull_request: int | None) -> None:
        repo = self._fleet.repo
        if pull_request:
            git(repo, "push", "--quiet", "origin", "main")
            self._project.merge(pull_request, delete=True)
            git(repo, "pull", "--quiet", "--ff-only", "--prune", "origin", "main")
        else:
            git(repo, "cherry-pick", f"wip/{name}")
        self._record("task.done", task=name)
        git(repo, "worktree", "remove", str(worktree))
        git(repo, "branch", "--quiet", "-D", f"wip/{name}")

    def _record(self, kind: str, **fields: str) -> None:
        append_event(self._fleet.repo / ".git/landwatch/ledger", kind, **fields)


def holdings(pid: int) -> dict[str, float]:
    process = Path(f"/proc/{pid}")
    threads, descriptors = list(process.glob("task/*")), list(process.glob("fdinfo/*"))

    def read(file: Path) -> str:
        with contextlib.suppress(OSError):  # It may have gone since it was listed.
            return file.read_text()
        return ""

    return {
        "resident MB": int(read(process / "status").partition("VmRSS:")[2].split()[0]) / 1e3,
        "descriptors": len(descriptors),
        "watches": sum(read(file).count("inotify wd:") for file in descriptors),
        "threads": len(threads),
        "child processes": sum(len(read(thread / "children").split()) for thread in threads),
    }


def at_rest(pid: int) -> dict[str, float]:
    """A scan is nearly always running, so take the least of many looks.

    Watches are taken last, since the newest worktree may have none yet at the first look.
    """
    looks = []
    for _ in range(200):
        looks.append(holdings(pid))
        time.sleep(0.02)
    least = {name: min(look[name] for look in looks) for name in looks[0]}
    return least | {"watches": looks[-1]["watches"]}


def churn(agents: Agents, exporter: httpx.Client, tasks: int) -> None:
    """A scan starts and ends after each step, so that every task is seen while it is open."""

    def scanned_at() -> float:
        return total(exporter, "last_scan_timestamp_seconds")

    while agents.started < tasks:
        agents.step()
        exporter.get(ROUTES[agents.started % len(ROUTES)]).raise_for_status()
        now = time.time()
        eventually(lambda now=now: scanned_at() > now, what="another scan")


def total(exporter: httpx.Client, metric: str, label: str = "", value: str = "") -> float:
    name = f"landwatch_{metric}"
    return Samples(exporter.get("/metrics").text, name).by(name, label).get(value, 0)


@contextlib.contextmanager
def serving(repo: Path, project: GiteaProject, state: Path):
    """The server's process id, and a client for it."""
    config, address = state.with_name("config.yml"), f"127.0.0.1:{free_port()}"
    forge = {"kind": "gitea", "url": project.url, "token_env": "SOAK_TOKEN"}
    config.write_text(json.dumps({"forges": [forge], "repos": [str(repo)], "interval": "200ms"}))
    options = [f"--config.file={config}", f"--state-dir={state}", f"--web.listen-address={address}"]
    env = os.environ | {"SOAK_TOKEN": project.token}
    with (
        subprocess.Popen([*LANDWATCH, "serve", *options], env=env) as server,
        httpx.Client(base_url=f"http://{address}", timeout=60, trust_env=False) as exporter,
    ):

        def is_ready() -> bool:
            with contextlib.suppress(httpx.TransportError):
                return exporter.get("/-/ready").is_success
            return False

        try:
            eventually(is_ready)
            yield server.pid, exporter
        finally:
            server.terminate()


def main(folder: Path, tasks: int) -> None:
    fleet, state = build(folder, branches=200, worktrees=10, files=400), folder / "state"
    (folder / "gitea").mkdir()
    with GiteaServer.running(folder / "gitea") as gitea:
        project = gitea.create_project(Repo(fleet.repo))
        git(fleet.repo, "push", "--quiet", "--set-upstream", "origin", "main")
        agents = Agents(fleet, project)
        with serving(fleet.repo, project, state) as (pid, exporter):
            churn(agents, exporter, tasks // 3)
            early = at_rest(pid)
            churn(agents, exporter, tasks)
            late = at_rest(pid)
            report_activity(exporter, agents.landed)

    for name, before in early.items():
        allowed = min(before * 1.1, MOST_MEGABYTES) if "MB" in name else before + 2
        figure = f"{before:.0f} after {tasks // 3} tasks, {late[name]:.0f} after {tasks}"
        report(name, figure, met=late[name] <= allowed)
    scans = stored_history(state)
    failed = sum(scan.error is not None for scan in scans)
    report("scans", f"{len(scans)}, of which {failed} failed", met=not failed)


def report_activity(exporter: httpx.Client, expected: int) -> None:
    """Flat figures would prove nothing of a part that was not running."""
    landed, lost = (total(exporter, "work_ended_total", "outcome", o) for o in ("landed", "lost"))
    figure = f"{landed:.0f} of {expected} tasks recorded as landed, {lost:.0f} as lost"
    report("history", figure, met=(landed, lost) == (expected, 0))
    requests = total(exporter, "forge_requests_total")
    report("forge", f"{requests:.0f} requests", met=total(exporter, "last_forge_success") == 1)
    unwatched = total(exporter, "unwatched_worktrees")
    figure = f"{unwatched:.0f} worktrees unwatched"
    report("file events", figure, met=total(exporter, "file_watches") > 0 and not unwatched)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch).resolve(), int(sys.argv[1]) if sys.argv[1:] else TASKS)
    sys.exit(bool(missed))
