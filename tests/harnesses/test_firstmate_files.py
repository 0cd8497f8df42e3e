import os
import time

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from landwatch.harnesses.firstmate import home_problems, project_paths, read_firstmate
from landwatch.harnesses.firstmate.home import MAX_FILE_BYTES
from landwatch.harnesses.firstmate.status import parse_status
from landwatch.ledger.tasks import TaskFold
from support.harnesses import FirstMateHome
from support.repos import HOUR, Repo


@pytest.fixture
def home(tmp_path):
    return FirstMateHome(tmp_path / "firstmate")


def view_of(repo, *homes):
    paths = [home.path for home in homes]
    return read_firstmate(paths, paths, repo.path / ".git")


def tasks_of(repo, *homes):
    return TaskFold(view_of(repo, *homes).events).tasks


def test_status_lines_give_the_state(home, repo):
    expected = {
        "": "running",
        "working: reading": "running",
        "done: PR https://example.org/pull/7\nnote: thanks\nsome prose, done: not": "done",
        "done: first pass\nworking: validating": "running",
        "failed: no luck": "failed",
        "paused: rate limit until 15:00": "paused",
        "paused: waiting\nresolved: it cleared": "running",
        "needs-decision: which?\nworking: meanwhile\npaused: waiting": "blocked",
        "blocked [key=db]: no access\nresolved: something else": "blocked",
        "blocked [key=db]: no access\nresolved: [key=db] granted": "running",
        "blocked corr=0a1b [key=db]: no access": "blocked",
        "needs-decision [key=a]: ?\ncaptain-held [key=a]: filed": "paused",
        "needs-decision [key=not a slug]: ?": "running",
        "blocked: no access\ndone: found a way\nresolved: granted": "done",
        "\ufeffDone: saved on Windows\r\n": "done",
    }
    for number, log in enumerate(expected):
        home.spawn(f"t{number}", repo)
        home.report(f"t{number}", log)

    tasks = tasks_of(repo, home)

    assert {log: tasks[f"t{number}"].claim for number, log in enumerate(expected)} == expected


@pytest.mark.parametrize(
    ("line", "at"),
    [
        ("done [at=1790000000]: x", 1790000000),
        ("done [key=k] [at=1790000000]: x", 1790000000),
        ("done [at=1] [at=2]: x", None),
        ("done [at=10:30]: x", None),
        ("done [at=1234567890123]: x", None),
        ("done: see [at=5]", None),
    ],
)
def test_a_time_counts_only_if_it_is_single_well_formed_and_before_the_colon(line, at):
    latest = parse_status(line).latest
    assert (latest.verb, latest.at) == ("done", at)


def test_the_oldest_open_decision_starts_the_clock(home, repo):
    asked = int(time.time() - HOUR)
    home.spawn("api", repo)
    home.report("api", f"blocked [key=a] [at={asked}]: first", "blocked [key=b]: second", age=0)

    task = tasks_of(repo, home)["api"]

    assert (task.claimed_at, task.note) == (asked, "first (and 1 more open decision)")


def test_a_relaunch_ends_a_failure(home, repo):
    home.spawn("api", repo, age=60)
    home.report("api", "failed: crashed", age=HOUR)

    assert tasks_of(repo, home)["api"].claim == "running"


def test_the_branch_is_the_named_one_else_the_worktrees_else_the_usual_one(home, repo):
    home.spawn("named", repo, repo.worktree("one"), branch="feature/x")
    home.spawn("switched", repo, repo.worktree("two"))
    home.spawn("fresh", repo, repo.worktree("three", "--detach"))
    slot = repo.worktree("four", "-b", "fm/next")
    home.spawn("earlier", repo, slot)
    home.spawn("next", repo, slot)

    tasks = tasks_of(repo, home)

    assert {name: task.branch for name, task in tasks.items()} == {
        "named": "feature/x",
        "switched": "two",
        "fresh": "fm/fresh",
        "earlier": "fm/earlier",
        "next": "fm/next",
    }
    assert tasks["earlier"].worktree is None


def test_a_meta_file_as_people_save_it_reads_like_a_clean_one(home, repo):
    home.write("api.meta", f"\ufeffproject=/old\r\nProject={repo}\r\nbranch=a=b\r\nnoise\r\n")

    assert tasks_of(repo, home)["api"].branch == "a=b"


def test_a_repository_gets_only_its_own_tasks_from_every_home(home, repo, tmp_path):
    second = FirstMateHome(tmp_path / "second")
    home.spawn("api", repo)
    home.spawn("docs", Repo.create(tmp_path / "other"))
    second.spawn("api", repo)

    assert list(tasks_of(repo, home, second)) == ["api", f"api@{second.path}"]


def test_projects_are_those_of_tasks_of_clones_and_of_secondmates(home, repo, tmp_path):
    assert project_paths(home.path) == [str(home.path)]
    clone = Repo.create(home.path / "projects" / "idle")
    (home.path / "projects" / "notes").mkdir()
    mate = FirstMateHome(tmp_path / "mate")
    home.spawn("mate", mate.path, mate.path, kind="secondmate", home=mate.path)
    mate.spawn("loop", home.path, kind="secondmate", home=home.path)
    mate.spawn("api", repo)

    assert project_paths(home.path) == [str(clone), str(repo)]
    assert [each.home for each in view_of(repo, home).supervisors] == [
        str(home.path),
        str(mate.path),
    ]


def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_read(home, repo):
    for task in ("fine", "huge", "pipe"):
        home.spawn(task, repo)
    home.write("huge.status", "")
    os.truncate(home.state / "huge.status", MAX_FILE_BYTES + 1)
    os.mkfifo(home.state / "pipe.status")
    home.write("blank.meta", "")

    assert list(tasks_of(repo, home)) == ["fine"]
    assert view_of(repo, home).unreadable
    assert [problem.replace(f"{home.state}/", "") for problem in home_problems(home.path)] == [
        "blank.meta names no project, so its task is not watched",
        "cannot read huge.status: it is over 16 MiB",
        "cannot read pipe.status: it is not a regular file",
    ]


PIECES = st.sampled_from(
    [
        *(b"kind=", b"scout", b"secondmate", b"worktree=", b"branch=", b"home=", b"spawn_gen=s"),
        *(b"done", b"blocked", b"resolved", b"paused", b"failed", b"working", b"[key=", b"[at="),
        *(
            b"]",
            b":",
            b" ",
            b"\n",
            b"\n",
            b"\r",
            b"\t",
            b"\0",
            b"\xff",
            b"17",
            b"9" * 12,
            b"x" * 300,
        ),
    ]
)
CONTENT = st.lists(PIECES | st.binary(max_size=3), max_size=25).map(b"".join)


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(meta=CONTENT, status=CONTENT, queue=CONTENT)
def test_no_file_content_loses_a_task_or_gives_text_that_cannot_be_stored(
    home, repo, meta, status, queue
):
    home.write("api.meta", meta + f"\nproject={repo}\n".encode())
    home.write("api.status", status)
    home.write(".wake-queue", queue)

    view = view_of(repo, home)

    assert list(TaskFold(view.events).tasks) == ["api"]
    assert msgspec.json.encode(view)
    assert project_paths(home.path)
