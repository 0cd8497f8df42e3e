"""Each piece of work keeps one identity, and is open or has one ending."""

import shutil
import subprocess

import pytest

from support.commands import landwatch
from support.history import outcomes, pieces, recorded
from support.repos import HOUR
from support.scanning import git_wrapper, scan


def run(repo, *words):
    done = landwatch(*words, "-C", repo)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_one_identity_from_the_first_edit_through_a_rename_and_a_push_to_trunk(repo):
    repo.add_remote()
    tree = repo.worktree("tree", "-b", "claude/login")
    tree.write({"login.txt": "draft"})
    tree.idle(3 * HOUR)
    (first,) = pieces(repo)
    for step in (
        lambda: tree.commit({"login.txt": "done"}),
        lambda: tree.git("branch", "-m", "login"),
        lambda: tree.git("push", "-q", "origin", "login"),
        lambda: tree.commit({"more.txt": "more"}),
    ):
        step()
        (piece,) = pieces(repo)
        assert (piece.id, piece.outcome) == (first.id, None)
    squash = repo.squash("login")
    for _ in range(2):
        (piece,) = pieces(repo)
        assert (piece.id, piece.subject, piece.agent) == (first.id, "login", "claude-code")
        assert (piece.outcome, piece.commit) == ("landed", squash)
    assert piece.time_to_land == pytest.approx(3 * HOUR, abs=120)
    assert piece.late_checks == ("dirty_worktree", "unmerged_branch")


@pytest.mark.parametrize("how", ["squash", "merge", "fast-forward"])
def test_work_that_lands_and_is_cleaned_up_between_two_scans(repo, how):
    repo.branch("work")
    (before,) = pieces(repo)
    if how == "squash":
        repo.squash("work")
    else:
        repo.git("merge", "-q", "--no-ff" if how == "merge" else "--ff-only", "work")
    repo.git("branch", "-D", "work")
    (piece,) = pieces(repo)
    assert (piece.id, piece.outcome, piece.commit) == (before.id, "landed", repo.tip())


def test_a_name_that_is_used_again_is_new_work(repo):
    repo.branch("work")
    scan(repo)
    repo.squash("work")
    repo.git("branch", "-D", "work")
    repo.branch("work", {"second.txt": "2"})
    assert outcomes(repo) == [("work", "landed"), ("work", "open")]
    repo.git("branch", "-D", "work")
    repo.branch("work", {"third.txt": "3"})
    assert outcomes(repo) == [("work", "landed"), ("work", "lost"), ("work", "open")]


def test_a_worktree_that_goes_on_to_another_branch_starts_new_work(repo):
    tree = repo.worktree("tree", "-b", "one")
    tree.commit({"one.txt": "1"})
    (one,) = pieces(repo)
    tree.start("two", "main")
    tree.write({"two.txt": "2"})
    assert {each.subject: each.id == one.id for each in pieces(repo)} == {"one": True, "two": False}


@pytest.mark.parametrize("name", ["work", "recovered"])
def test_lost_work_that_is_recovered_reopens_and_then_lands(repo, name):
    tip = repo.branch("work")
    (before,) = pieces(repo)
    repo.git("branch", "-D", "work")
    assert outcomes(repo) == [("work", "lost")]
    repo.git("branch", name, tip)
    (piece,) = pieces(repo)
    assert (piece.id, piece.outcome, piece.ended_at) == (before.id, None, None)
    repo.squash(name)
    assert outcomes(repo) == [(name, "landed")]
    assert scan(repo).history.agents["unknown"].ended == {"lost": 1, "landed": 1}


def test_lost_work_that_lands_after_all(repo):
    tip = repo.branch("work")
    scan(repo)
    repo.git("branch", "-D", "work")
    scan(repo)
    repo.squash(tip)
    assert outcomes(repo) == [("work", "landed")]


def test_a_closure_ends_work_until_it_is_undone_or_the_work_changes(repo):
    repo.branch("work")
    scan(repo)
    run(repo, "close", "work", "--reason", "superseded", "--by", "ann")
    (piece,) = pieces(repo)
    assert (piece.outcome, piece.reason, piece.closed_by) == ("closed", "superseded", "ann")
    assert [closure.reason for closure in recorded().closures] == ["superseded"]
    run(repo, "close", "work", "--undo")
    assert (outcomes(repo), recorded().closures) == ([("work", "open")], ())
    run(repo, "close", "work", "--reason", "again")
    scan(repo)
    repo.switch("work")
    repo.commit({"more.txt": "more"})
    repo.switch("main")
    assert outcomes(repo) == [("work", "open")]
    assert scan(repo).history.agents["unknown"].ended == {"closed": 1}


def test_closed_work_stays_closed_when_its_branch_is_deleted(repo):
    repo.branch("work")
    run(repo, "close", "work", "--reason", "no")
    scan(repo)
    repo.git("branch", "-D", "work")
    assert outcomes(repo) == [("work", "closed")]


def test_a_snooze_ends_nothing(repo):
    repo.branch("work")
    run(repo, "close", "work", "--reason", "later", "--for", "1d")
    (piece,) = pieces(repo)
    assert (piece.outcome, piece.due_at) == (None, None)


def test_a_false_alarm_counts_against_its_check_once(repo):
    repo.branch("work")
    scan(repo)
    run(repo, "close", "work", "--reason", "it is in", "--false-alarm")
    scan(repo)
    assert scan(repo).history.false_alarms == {"unmerged_branch": 1}
    ((piece,), (alarm,)) = recorded().ended, recorded().alarms
    assert (piece.false_alarm, alarm.false_alarm, alarm.check) == (True, True, "unmerged_branch")


def test_a_task_and_its_branch_are_one_piece_with_a_cost(repo):
    tree = repo.worktree("tree", "-b", "work")
    tree.age = repo.age = 0
    run(tree, "task", "start", "T-1")
    (first,) = pieces(repo)
    tree.commit({"work.txt": "1"})
    run(tree, "task", "done", "T-1", "--cost", "1.5")
    run(repo, "take", "T-1", "--by", "ann")
    (piece,) = pieces(repo)
    assert (piece.id, piece.task, piece.subject, piece.taken_by) == (first.id, "T-1", "work", "ann")
    squash = repo.squash("work")
    for _ in range(2):
        (piece,) = pieces(repo)
        assert (piece.id, piece.outcome, piece.commit, piece.cost) == (
            first.id,
            "landed",
            squash,
            1.5,
        )


@pytest.mark.parametrize("declared", [True, False])
def test_work_that_no_scan_saw_open_still_lands_once(repo, declared):
    scan(repo)
    tree = repo.worktree("tree", "-b", "work")
    tree.age = repo.age = 0
    if declared:
        run(tree, "task", "start", "T-1")
    tree.commit({"work.txt": "1"})
    if declared:
        run(tree, "task", "done", "T-1")
    repo.squash("work")
    for _ in range(2):
        assert outcomes(repo) == [("work", "landed")]


def test_a_done_task_whose_branch_is_deleted_is_one_lost_piece(repo):
    repo.age = 0
    run(repo, "task", "start", "T-1", "--branch", "work")
    repo.branch("work")
    run(repo, "task", "done", "T-1")
    scan(repo)
    repo.git("branch", "-D", "work")
    for _ in range(2):
        assert outcomes(repo) == [("work", "lost")]


def test_late_edits_that_are_thrown_away_are_discarded(repo):
    tree = repo.worktree("tree")
    tree.write({"draft.txt": "draft"})
    tree.idle()
    scan(repo)
    tree.git("clean", "-fq")
    for _ in range(2):
        assert outcomes(repo) == [("tree", "discarded")]


def test_edits_keep_their_identity_through_the_stash(repo):
    tree = repo.worktree("tree")
    tree.write({"file.txt": "draft"})
    (first,) = pieces(repo)
    for step in ("push", "pop"):
        tree.git("stash", step, "-q")
        assert [(each.id, each.outcome) for each in pieces(repo)] == [(first.id, None)]


def test_edits_that_are_committed_to_trunk_have_landed(repo):
    repo.write({"file.txt": "changed"})
    scan(repo)
    commit = repo.commit(age=0)
    assert [(each.outcome, each.commit) for each in pieces(repo)] == [("landed", commit)]


def test_a_branch_that_was_merged_into_another_lands_with_it(repo):
    repo.branch("part")
    repo.branch("whole")
    scan(repo)
    repo.switch("whole")
    repo.git("merge", "-q", "part")
    repo.git("branch", "-D", "part")
    repo.switch("main")
    assert outcomes(repo) == [("part", "open"), ("whole", "open")]
    repo.squash("whole")
    assert outcomes(repo) == [("part", "landed"), ("whole", "landed")]


def test_a_scan_that_fails_ends_nothing(repo):
    repo.branch("work")
    before = pieces(repo)
    assert not scan(repo, trunk="absent").ok
    assert (list(recorded().open), recorded().ended) == (before, ())
    assert pieces(repo) == before


@pytest.mark.parametrize("keeps_branch", [False, True])
def test_work_has_not_landed_once_trunk_is_rewound(repo, keeps_branch):
    repo.branch("work")
    (first,) = pieces(repo)
    squash = repo.squash("work")
    if not keeps_branch:
        repo.git("branch", "-D", "work")
    assert outcomes(repo) == [("work", "landed")]
    repo.git("reset", "-q", "--hard", "HEAD~1")
    assert outcomes(repo) == [("work", "open" if keeps_branch else "lost")]
    repo.git("reset", "-q", "--hard", squash)
    assert [(each.id, each.outcome) for each in pieces(repo)] == [(first.id, "landed")]


def test_a_task_that_lands_twice_has_two_pieces_which_share_its_cost(repo):
    tree = repo.worktree("tree", "-b", "work")
    tree.age = repo.age = 0
    run(tree, "task", "start", "T-1")
    for name in ("one.txt", "two.txt"):
        tree.commit({name: name})
        scan(repo)
        repo.git("merge", "-q", "--ff-only", "work")
        scan(repo)
    run(tree, "task", "done", "T-1", "--cost", "3")
    assert [(each.outcome, each.cost) for each in pieces(repo)] == [("landed", 1.5)] * 2


def test_a_worktree_that_is_half_removed_is_no_discarded_work(repo):
    repo.commit({f"file{number}": "trunk" for number in range(2000)})
    tree = repo.worktree("tree", "-b", "work")
    tree.commit({"work": "done"})
    pieces(repo)
    repo.squash("work")
    (tree.path / "work").unlink()
    slowly = "for file in *; do rm $file; sleep 0.01; done"
    with subprocess.Popen(["sh", "-c", slowly], cwd=tree.path) as removal:
        pieces(repo)
        pieces(repo)
        removal.kill()
    repo.git("worktree", "remove", "--force", str(tree.path))
    assert [piece.outcome for piece in pieces(repo)] == ["landed"]


def test_a_file_that_was_just_deleted_is_work(repo):
    repo.commit({"old": "trunk"})
    tree = repo.worktree("tree", "-b", "work")
    assert not pieces(repo)
    (tree.path / "old").unlink()
    assert [(piece.subject, piece.outcome) for piece in pieces(repo)] == [("work", None)]


def test_a_merge_during_a_scan_is_no_work_of_the_main_checkout(repo, tmp_path, monkeypatch):
    repo.branch("work")
    pieces(repo)
    git = shutil.which("git")
    hook = f"""case "$*" in *"worktree list"*)
        {git} "$@"; env -u GIT_DIR {git} -C {repo} merge -q --ff-only work >&2; exit;;
    esac"""
    monkeypatch.setenv("PATH", git_wrapper(tmp_path, hook))
    pieces(repo)
    assert [(piece.subject, piece.outcome) for piece in pieces(repo)] == [("work", "landed")]


def test_work_lands_although_a_second_task_on_its_branch_still_runs(repo):
    tree = repo.worktree("tree", "-b", "work")
    tree.age = 0
    for task in ("T-1", "T-2"):
        run(tree, "task", "start", task)
    tree.commit({"work": "done"})
    run(tree, "task", "done", "T-2")
    pieces(repo)
    repo.squash("work")
    assert [piece.outcome for piece in pieces(repo)] == ["landed"]
