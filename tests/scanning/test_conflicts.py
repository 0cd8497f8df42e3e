"""A branch that no longer merges cleanly into trunk says so, from git alone."""

from landwatch.git import conflicts
from support.commands import eventually
from support.scanning import findings, monitoring


def edit_on_branch(repo, name, line):
    repo.start(name, "main")
    repo.edit_line(line, name)
    repo.switch("main")


def test_it_names_the_files_until_the_conflict_is_resolved(repo):
    edit_on_branch(repo, "clash", 3)
    edit_on_branch(repo, "apart", 20)
    repo.edit_line(3, "trunk")
    found = findings(repo)
    clash, apart = found["unmerged_branch:clash"], found["unmerged_branch:apart"]
    assert (clash.reason, clash.waiting_on) == ("conflict", "author")
    assert clash.detail.startswith("conflicts with main in file.txt; 1 commit")
    assert (apart.reason, apart.waiting_on) == (None, None)

    repo.switch("clash")
    repo.git("merge", "--strategy-option=ours", "main")
    assert findings(repo)["unmerged_branch:clash"].reason is None


def test_later_scans_reach_the_branches_that_one_scan_left(repo, monkeypatch):
    monkeypatch.setattr(conflicts, "MERGES_PER_SCAN", 1)
    for name in "abc":
        edit_on_branch(repo, name, 3)
    repo.edit_line(3, "trunk")
    with monitoring(repo) as monitor:

        def reasons():
            return [each.reason for each in monitor.report().repos[0].findings]

        assert eventually(lambda: reasons() == ["conflict"] * 3)
