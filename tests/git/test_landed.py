"""Work that trunk took, in every way that people get it there."""

import pytest

from support.scanning import findings, late, write_config


@pytest.fixture
def work(repo):
    """A branch `work` with two commits, and `main` checked out."""
    repo.start("work")
    repo.edit_line(3, "three")
    repo.edit_line(20, "twenty")
    repo.switch("main")
    return repo


@pytest.mark.parametrize(
    "commands",
    [
        ["merge --ff-only work"],
        ["merge --no-ff work"],
        ["merge --squash work", "commit -m squash"],
        ["cherry-pick -x work~1 work"],
        ["cherry-pick -x work work~1"],
        ["merge --squash work", "commit -m squash", "revert --no-edit HEAD"],
    ],
    ids=" && ".join,
)
def test_it_is_late_until_trunk_takes_it_and_later_edits_do_not_undo_that(work, commands):
    assert late(work) == ["unmerged_branch:work"]
    for command in commands:
        work.git(*command.split())
    work.edit_line(3, "edited again")
    assert late(work) == []


def test_squash_onto_a_trunk_that_changed_nearby_lines(work):
    work.edit_line(5, "near")
    work.squash("work")
    work.edit_line(20, "edited again")
    assert late(work) == []


def test_commits_picked_one_by_one_with_edits_to_them_in_between(work):
    work.edit_line(12, "elsewhere")
    work.git("cherry-pick", "work~1")
    work.edit_line(3, "edited in between")
    assert late(work) == ["unmerged_branch:work"]
    work.git("cherry-pick", "work")
    assert late(work) == []


def test_squash_that_came_in_on_the_second_parent_of_a_pull(work):
    work.start("remote")
    work.git("merge", "--squash", "work")
    work.commit()
    work.edit_line(3, "edited again")
    work.switch("main")
    work.commit({"local.txt": "local"})
    work.git("merge", "remote")
    assert late(work) == []


def test_squash_into_a_file_that_trunk_had_renamed(work):
    work.git("mv", "file.txt", "renamed.txt")
    work.commit()
    work.edit_line(12, "elsewhere", "renamed.txt")
    assert late(work) == ["unmerged_branch:work"]
    work.squash("work")
    assert late(work) == []


def test_rename_squashed_onto_a_trunk_that_had_edited_the_file(repo):
    repo.start("work")
    repo.git("mv", "file.txt", "renamed.txt")
    repo.commit()
    repo.switch("main")
    repo.edit_line(12, "elsewhere")
    repo.squash("work")
    assert late(repo) == []


def test_file_added_to_a_folder_that_trunk_had_moved(repo):
    repo.commit({"old/a.txt": "a\n" * 20})
    repo.branch("work", {"old/b.txt": "b\n"})
    repo.git("mv", "old", "new")
    repo.commit()
    repo.git("-c", "merge.directoryRenames=true", "merge", "--squash", "work")
    repo.commit()
    assert late(repo) == []


def test_changelog_conflict_resolved_by_keeping_both_entries(repo):
    repo.commit({"CHANGES": "first\n"})
    repo.branch("work", {"CHANGES": "first\nfrom the branch\n", "code.py": "pass\n"})
    repo.commit({"CHANGES": "first\nfrom trunk\n"})
    repo.commit({"CHANGES": "first\nfrom trunk\nfrom the branch\n", "code.py": "pass\n"})
    assert late(repo) == []


def test_branch_that_merged_trunk_before_its_squash(work):
    work.edit_line(12, "elsewhere")
    work.switch("work")
    work.git("merge", "main")
    work.edit_line(28, "more")
    work.squash("work")
    assert late(work) == []


def test_branch_that_merged_trunk_after_its_squash(work):
    work.squash("work")
    work.switch("work")
    work.git("merge", "main")
    assert late(work) == []


def test_branch_with_two_merge_bases(repo):
    repo.branch("left")
    repo.branch("right")
    repo.start("work", "left")
    repo.git("merge", "right")
    repo.edit_line(3, "three")
    repo.switch("main")
    repo.git("merge", "--no-ff", "right")
    repo.git("merge", "--no-ff", "left")
    assert late(repo) == ["unmerged_branch:work"]
    repo.squash("work")
    assert late(repo) == []


def test_branch_squashed_twice_as_it_went_on(work):
    work.squash("work")
    work.edit_line(3, "edited again")
    work.switch("work")
    work.edit_line(28, "more")
    work.switch("main")
    assert late(work) == ["unmerged_branch:work"]
    work.git("cherry-pick", "work")
    assert late(work) == []


def test_reviewer_changed_it_on_a_branch_that_was_then_deleted(work):
    work.start("reviewed", "work")
    work.edit_line(3, "better")
    work.squash("reviewed")
    assert late(work) == []
    work.git("branch", "-D", "reviewed")
    assert late(work) == []
    work.git("reflog", "expire", "--expire=now", "--all")
    work.git("gc", "--prune=now")
    work.edit_line(3, "edited again")
    assert late(work) == []


def test_reviewer_changed_it_on_the_remote(work):
    work.add_remote()
    work.start("reviewed", "work")
    work.edit_line(3, "better")
    work.git("push", "origin", "reviewed:work")
    work.squash("reviewed")
    work.git("branch", "-D", "reviewed")
    work.git("push", "origin", "main")
    assert late(work, limits=("awaiting_merge=1h",)) == []


def test_change_that_was_split_off_and_came_back_by_a_merge_from_trunk(repo):
    repo.start("work")
    split_off = repo.edit_line(3, "three")
    repo.git("revert", "--no-edit", "HEAD")
    repo.commit({"feature.txt": "feature"})
    repo.switch("main")
    repo.git("cherry-pick", "-x", split_off)
    repo.edit_line(3, "three, improved")
    repo.switch("work")
    repo.git("merge", "main")
    repo.squash("work")
    assert late(repo) == []


def test_mode_binary_symlink_and_deletion(repo):
    repo.commit({"gone.txt": "gone", "image.bin": b"\0\1"})
    repo.start("work")
    (repo.path / "file.txt").chmod(0o755)
    (repo.path / "link").symlink_to("file.txt")
    repo.commit({"gone.txt": None, "image.bin": b"\0\2"})
    repo.switch("main")
    repo.edit_line(12, "elsewhere")
    repo.squash("work")
    assert late(repo) == []


def test_branch_with_no_net_change_has_nothing_to_land(work):
    work.switch("work")
    work.git("revert", "--no-edit", "work", "work~1")
    assert late(work) == []


def test_trunk_later_comes_back_to_a_draft_by_chance(repo):
    repo.start("work")
    repo.edit_line(3, "draft")
    repo.edit_line(3, "final")
    repo.squash("work")
    repo.edit_line(3, "draft", age=600)
    assert late(repo) == []


@pytest.mark.parametrize(
    ("afterwards", "still_late"),
    [
        ("merge main", []),
        ("cherry-pick extra", ["unmerged_branch:reviewed"]),
        ("branch -m release/1", []),
    ],
)
def test_reviewers_branch_vouches_whatever_happens_to_it_next(
    work, tmp_path, afterwards, still_late
):
    work.git("tag", "extra", work.branch("other"))
    work.git("branch", "-D", "other")
    work.start("reviewed", "work")
    work.edit_line(3, "better")
    work.squash("reviewed")
    work.switch("reviewed")
    work.git(*afterwards.split())
    config = write_config(tmp_path, "ignore_branches: release/*")
    assert late(work, config_file=config) == still_late


@pytest.mark.parametrize("skewed", ["first commit", "later commit"])
def test_commits_dated_before_their_parents_confuse_nothing(repo, skewed):
    if skewed == "later commit":
        repo.commit(age=7000)
        repo.git("branch", "merged")
    repo.branch("open")
    repo.branch("squashed")
    repo.age = 10**8
    repo.squash("squashed")
    for number in range(12):
        repo.commit(age=10**8 - number)
    found = findings(repo)
    assert {name: each.detail for name, each in found.items()} == {
        "unmerged_branch:open": "1 commit, 1 file"
    }
