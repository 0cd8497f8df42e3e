"""Work that looks landed and is not. Calling any of these landed would hide a loss."""

import pytest

from support.scanning import findings, late

LATE = ["unmerged_branch:work"]


def test_commit_after_the_squash_is_all_that_is_counted(repo):
    repo.start("work")
    repo.edit_line(3, "three")
    repo.edit_line(20, "twenty")
    repo.squash("work")
    repo.switch("work")
    repo.commit({"more.txt": "more"})
    assert findings(repo)["unmerged_branch:work"].detail == "1 commit, 1 file"


@pytest.mark.parametrize(
    "undo",
    [
        lambda repo: repo.commit({"extra.txt": None}),
        lambda repo: repo.edit_line(20, "20"),
        lambda repo: repo.git("revert", "--no-edit", "work~1", "work"),
        lambda repo: (repo.path / "file.txt").chmod(0o644) or repo.commit(),
    ],
    ids=["a file", "a line", "everything", "a mode"],
)
@pytest.mark.parametrize("trunk_moves_on", [False, True])
def test_branch_undoes_what_trunk_already_took(repo, undo, trunk_moves_on):
    repo.start("work")
    repo.edit_line(3, "three")
    (repo.path / "file.txt").chmod(0o755)
    repo.write({"extra.txt": "extra\n"})
    repo.edit_line(20, "twenty")
    repo.squash("work")
    if trunk_moves_on:
        repo.write({"extra.txt": "extra\nand more\n"})
        repo.edit_line(21, "next door")
    repo.switch("work")
    undo(repo)
    assert late(repo) == LATE


def test_squash_of_a_stacked_branch_silently_drops_its_deletion(repo):
    repo.branch("parent", {"keep.txt": "keep", "obsolete.txt": "obsolete"})
    repo.start("work", "parent")
    repo.commit({"obsolete.txt": None, "new.txt": "new"})
    repo.squash("parent")
    repo.squash("work")
    assert (repo.path / "obsolete.txt").exists()
    assert late(repo) == LATE
    repo.commit({"obsolete.txt": None})
    assert late(repo) == []


def test_work_undone_inside_a_merge_commit(repo):
    repo.branch("work", {"keep.txt": "keep", "obsolete.txt": "obsolete"})
    other = repo.commit({"other.txt": "other"})
    repo.squash("work")
    repo.switch("work")
    repo.git("merge", "--no-commit", other)
    repo.commit({"obsolete.txt": None})
    assert late(repo) == LATE


@pytest.mark.parametrize(
    ("on_branch", "in_trunk"),
    [
        ("a\n  new\nb\nc\nd\n", "a\nnew\nb\nc\nd\n"),
        ("a\nnew\nb\nc\nd\n", "a\nb\nc\nnew\nd\n"),
        ("a\nnew\nb\nc\nd\n", "a\nnew\r\nb\nc\nd\n"),
        ("a\nnew\nb\nc\nd\nend\n", "a\nnew\nb\nc\nd\n"),
        ("a\nb\nc\nd", "a\nb\nc\nd\n\n"),
        (b"\0one", b"\0two"),
    ],
    ids=["indentation", "place", "line ending", "half", "final newline", "binary"],
)
def test_trunk_has_nearly_the_same_change(repo, on_branch, in_trunk):
    repo.commit({"code": "a\nb\nc\nd\n"})
    repo.branch("work", {"code": on_branch})
    repo.commit({"code": in_trunk})
    assert late(repo) == LATE


@pytest.mark.parametrize(
    "resolved", ["first\ntrunk\nend\n1\n2\n", "first\ntrunk\nend\n1\nbranch\n2\n"]
)
def test_conflict_resolved_without_the_branchs_line_in_its_place(repo, resolved):
    repo.commit({"CHANGES": "first\nend\n1\n2\n"})
    repo.branch("work", {"CHANGES": "first\nbranch\nend\n1\n2\n", "code.py": "pass\n"})
    repo.commit({"CHANGES": "first\ntrunk\nend\n1\n2\n"})
    repo.commit({"CHANGES": resolved, "code.py": "pass\n"})
    assert late(repo) == LATE


def test_trunk_took_the_content_but_not_the_mode(repo):
    repo.start("work")
    (repo.path / "file.txt").chmod(0o755)
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.edit_line(3, "three", age=100)
    assert late(repo) == LATE


def test_revert_is_not_proved_by_the_older_commit_that_it_returns_to(repo):
    repo.branch("older")
    repo.edit_line(3, "good")
    repo.edit_line(3, "bad")
    repo.start("work")
    repo.git("revert", "--no-edit", "HEAD")
    assert late(repo) == ["unmerged_branch:older", *LATE]


def test_work_that_is_only_in_a_merge_commit(repo):
    first = repo.branch("work")
    repo.commit({"other.txt": "other"})
    repo.switch("work")
    repo.git("merge", "--no-commit", "main")
    repo.commit({"smuggled.txt": "only here"})
    repo.switch("main")
    repo.git("cherry-pick", first)
    assert late(repo) == LATE


def test_descendant_with_no_net_change_proves_nothing(repo):
    repo.branch("work")
    repo.start("undo", "work")
    repo.git("revert", "--no-edit", "HEAD")
    assert late(repo) == LATE


def test_trunk_rewound_past_the_squash(repo):
    repo.branch("work")
    repo.squash("work")
    assert late(repo) == []
    repo.git("reset", "--hard", "HEAD~1")
    assert late(repo) == LATE


def test_tags_replacements_and_grafts_do_not_stand_in_for_trunk(repo):
    tip = repo.branch("work")
    trunk = repo.commit({"other.txt": "other"})
    repo.git("tag", "main", tip)
    repo.git("replace", "--graft", trunk, tip)
    repo.write({".git/info/grafts": f"{trunk} {tip}\n"})
    assert late(repo) == LATE


def test_merge_attributes_cannot_drop_the_edit(repo):
    repo.commit({".gitattributes": "* merge=ours\n"})
    repo.git("config", "merge.ours.driver", "true")
    repo.start("work")
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.edit_line(25, "three")
    assert late(repo) == LATE


def test_unrelated_history_is_reported_and_hides_no_other_branch(repo):
    repo.branch("squashed")
    repo.squash("squashed")
    repo.git("switch", "--orphan", "work")
    repo.commit({"index.html": "page"})
    found = findings(repo)
    assert list(found) == LATE
    assert "shares no history" in found[LATE[0]].detail


@pytest.mark.parametrize("second", [{"extra.txt": "extra"}, {"file.txt": "0\n"}, {"a.bin": b"\0"}])
def test_branch_reverts_the_last_of_the_commits_that_trunk_picked(repo, second):
    repo.branch("work")
    repo.switch("work")
    repo.commit(second)
    repo.git("revert", "--no-edit", "HEAD")
    repo.switch("main")
    repo.git("cherry-pick", "-x", "work~2", age=60)
    assert late(repo) == []
    repo.git("cherry-pick", "-x", "work~1", age=60)
    assert late(repo) == LATE
    repo.git("cherry-pick", "work")
    assert late(repo) == []


def test_trunk_moved_the_file_that_the_branch_deletes(repo):
    repo.branch("work", {"file.txt": None})
    repo.git("mv", "file.txt", "moved.txt")
    repo.commit()
    assert late(repo) == LATE
    repo.commit({"moved.txt": None})
    assert late(repo) == []


@pytest.mark.parametrize("reverted", ["main", "main~1"])
def test_squashed_branch_merges_trunk_and_reverts_one_of_its_commits(repo, reverted):
    repo.branch("work")
    repo.squash("work")
    repo.edit_line(9, "bad")
    if reverted != "main":
        repo.edit_line(20, "good")
    repo.switch("work")
    repo.git("merge", "main")
    repo.git("revert", "--no-edit", reverted)
    assert late(repo) == LATE


def test_copy_that_only_a_side_branch_ever_held(repo):
    repo.branch("work")
    repo.branch("side")
    repo.switch("side")
    repo.git("cherry-pick", "work")
    repo.switch("main")
    repo.git("merge", "--strategy=ours", "side")
    assert late(repo) == LATE


def test_branch_deletes_a_file_that_trunk_took_with_a_reviewers_edit(repo):
    repo.branch("work")
    repo.switch("work")
    repo.commit({"obsolete.txt": "draft"})
    repo.start("reviewed")
    repo.commit({"obsolete.txt": "better"})
    repo.squash("reviewed")
    repo.switch("work")
    repo.commit({"obsolete.txt": None})
    assert late(repo) == LATE


def test_conflict_resolved_with_the_lines_in_another_order(repo):
    repo.commit({"steps": "open\n"})
    repo.branch("work", {"steps": "open\nlock\nwrite\n"})
    repo.commit({"steps": "open\nlog\n"})
    repo.commit({"steps": "open\nlog\nwrite\nlock\n"})
    assert late(repo) == LATE
