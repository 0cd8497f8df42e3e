"""The dashboard's queries on open work, run in a real Prometheus that scrapes real exporters."""

import pytest

from support.commands import eventually, landwatch
from support.dashboard import FORGE_PANELS, HISTORY_PANELS, PANELS, Dashboard, queries_of, settles
from support.repos import HOUR, Repo
from support.stack import Stack

SCANNED, FAILED, STOPPED, NO_DATA = range(4)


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
    assert board.latest("Late work by check") == {"unmerged_branch": 1, "dirty_worktree": 1}
    assert sum(board.latest("Whose move it is").values()) == 2
    assert board.latest("Why it is late") == {"stuck": hours(3), dirty: hours(2)}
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
    watches, unwatched, since_read, missed = (
        board.latest("File events", index, instance="busy")["app"] for index in range(4)
    )
    assert (watches > 0, unwatched, since_read, missed) == (True, 0, pytest.approx(0, abs=120), 0)
    assert board.latest("Findings", repo="quiet") == {}
    for title in ("Late work", "Exporters down", "Repositories unwatched"):
        assert board.stat(title, instance="calm") == 0


def assert_calm_host_is_not_called_clear(board, state, unwatched, down):
    assert board.latest("Scans") == {"app (busy)": SCANNED, "quiet (calm)": state}
    assert board.stat("Late work", instance="calm") is None
    assert (board.stat("Repositories unwatched"), board.stat("Exporters down")) == (unwatched, down)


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

    assert board.seen == queries_of(PANELS.keys() - HISTORY_PANELS - FORGE_PANELS)
