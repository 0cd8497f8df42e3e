"""The same days on a real Gitea, and on stand-ins for GitHub and GitLab."""

import time

import pytest

from forges.servers.team import states
from support.commands import eventually


def test_each_open_branch_says_why_it_waits_and_whose_move_it_is(team):
    repo, forge = team.repo, team.forge
    names = ("draft", "red", "rejected", "ready", "running", "unreviewed")
    for name in (*names, "forgotten", "claude/elsewhere", "someone-else"):
        repo.branch(name)
    repo.branch("clash", {"file.txt": "theirs\n"})
    repo.edit_line(1, "ours")
    team.push("--all")
    team.forget("claude/elsewhere", "someone-else")
    pulls = {name: forge.open(name, draft=name == "draft") for name in (*names, "clash")}
    # More checks than one page holds, and the failed one is neither first nor last.
    for number in range(7):
        forge.check(pulls["red"], f"test {number}", "failed" if number in (0, 6) else "passed")
    forge.review(pulls["rejected"], approve=False)
    forge.check(pulls["ready"], "lint", "failed")
    forge.check(pulls["ready"], "lint", "passed")
    forge.review(pulls["ready"], approve=True)
    forge.check(pulls["running"], "build", "running")

    found = team.findings()

    expected = {
        "forgotten": "no_pull_request no_pull_request author",
        "claude/elsewhere": "no_pull_request no_pull_request author",
        "clash": "blocked_pull_request conflict author",
        "red": "blocked_pull_request checks_failed author",
        "rejected": "blocked_pull_request changes_requested author",
        "ready": "ready_to_merge ready maintainer",
        "draft": "awaiting_merge draft author",
        "running": "awaiting_merge checks_running checks",
        "unreviewed": "awaiting_merge unreviewed reviewer",
    }
    assert states(found.values()) == expected
    assert "conflicts with main in file.txt" in found["clash"].detail
    assert "failed checks (test 0, test 6)" in found["red"].detail
    assert "review by rita that requests changes" in found["rejected"].detail
    assert found["claude/elsewhere"].agent == "claude-code"
    link = found["red"].pull_request
    assert link.number == pulls["red"]
    assert link.url.startswith(f"{forge.url}/{forge.path}/")
    # The commits are two hours old, and the pull requests are new.
    late = {name for name, finding in found.items() if finding.is_late(time.time())}
    assert late == {"forgotten", "claude/elsewhere"}

    # A check that ends does not move the pull request up the list of those that changed.
    forge.check(pulls["running"], "build", "failed")
    forge.ask_again(pulls["rejected"])
    team.configure("pull_requests: all")
    assert team.states() == expected | {
        "running": "blocked_pull_request checks_failed author",
        "rejected": "awaiting_merge unreviewed reviewer",
        "someone-else": "no_pull_request no_pull_request author",
    }


def test_merged_is_a_claim_until_trunk_has_the_work(team):
    repo, forge = team.repo, team.forge
    repo.branch("base")
    repo.start("child", "base")
    repo.commit({"child.txt": "child\n"})
    repo.branch("afterthought")
    team.push("--all")
    base, child, early = forge.open("base"), forge.open("child", "base"), forge.open("afterthought")
    forge.merge(base)
    forge.merge(child, delete=True)
    forge.merge(early, "merge")
    repo.switch("afterthought")
    repo.commit({"more.txt": "more\n"})
    repo.switch("main")
    team.push("afterthought")

    found = team.findings()

    assert states(found.values()) == {
        "child": "stranded_work merged_into_dead_base maintainer",
        "afterthought": "stranded_work commits_after_merge maintainer",
    }
    assert found["child"].pull_request.number == child
    assert f"#{child} was merged into base; main lacks this work" in found["child"].detail

    # It outlives every branch, and ends when a new pull request has taken it to trunk.
    commit = repo.tip("child")
    team.forget("base", "child")
    forge.delete_branch("base")
    assert team.states() == states(found.values())
    repo.git("pull", "-q", "origin", "main")
    repo.start("rescue")
    repo.git("cherry-pick", commit)
    team.push("rescue")
    rescue = forge.open("rescue")
    assert team.states()["child"] == "awaiting_merge unreviewed reviewer"
    forge.merge(rescue)
    assert team.states().keys() == {"afterthought"}


@pytest.mark.slow
def test_work_that_changed_on_the_forge_before_it_was_merged_has_landed(team):
    repo, forge = team.repo, team.forge
    repo.git("branch", "release/1.0")
    repo.branch("fixed-up", {"fixed.txt": "draft\n"})
    repo.branch("rebased", {"rebased.txt": "draft\n"})
    repo.branch("ahead")
    repo.branch("backport")
    repo.commit({"trunk.txt": "moved on\n"})
    team.push("--all")
    pulls = {name: forge.open(name) for name in ("fixed-up", "rebased", "ahead")}
    pulls["backport"] = forge.open("backport", "release/1.0")
    forge.rebase(pulls["rebased"])
    assert set(team.states().values()) == {"awaiting_merge unreviewed reviewer"}

    # A reviewer rewrites the work elsewhere, so trunk never has the clone's version of it.
    reviewer = repo.path.parent / "reviewer"
    url = repo.git("remote", "get-url", "origin")
    repo.git("clone", "-q", "--branch=main", url, str(reviewer))
    reviewer = type(repo)(reviewer)
    for name, file in (("fixed-up", "fixed.txt"), ("rebased", "rebased.txt")):
        reviewer.switch(name)
        commit = reviewer.commit({file: "as it should be\n"})
        reviewer.git("push", "-q")
        forge.wait_for_push(pulls[name], commit)
    for number in pulls.values():
        forge.merge(number, delete=True)
    repo.switch("ahead")
    repo.commit({"unpushed.txt": "not in the pull request\n"})
    repo.switch("main")

    assert team.states() == {"ahead": "unmerged_branch"}
    team.forget(*pulls)
    assert team.states() == {"ahead": "lost_work"}


@pytest.mark.slow
def test_only_a_person_can_decline_work(team):
    repo, forge = team.repo, team.forge
    names = ("declined", "tidied", "stale", "deleted", "claude/deleted", "claude/declined")
    for name in names:
        repo.branch(name)
    team.push("--all")
    team.forget("claude/deleted", "claude/declined")
    pulls = {name: forge.open(name) for name in names}
    assert team.states().keys() == set(names)
    for name in ("declined", "tidied", "claude/declined"):
        forge.close(pulls[name])
    forge.close(pulls["stale"], by="stale-bot")
    if forge.kind == "github":
        time.sleep(2.1)  # It does not say which of two things in one second came first.
    for name in ("deleted", "claude/deleted"):
        forge.delete_branch(name, closes=pulls[name])
    for name in ("tidied", "claude/declined"):
        forge.delete_branch(name)
    team.forget("tidied")

    report = eventually(lambda: (r := team.scan()) and len(r.closed) == 3 and r, 20)

    assert states(report.findings) == {
        "stale": "no_pull_request no_pull_request author",
        "deleted": "unmerged_branch",
        "claude/deleted": "lost_work",
    }
    closers = {each.finding.subject: each.closure.by for each in report.closed}
    assert closers == dict.fromkeys(("declined", "tidied", "claude/declined"), "rita")
    found = eventually(lambda: "was deleted" in (f := team.findings())["deleted"].detail and f, 20)
    assert "by stale-bot" in found["stale"].detail

    repo.switch("declined")
    repo.commit({"again.txt": "another try\n"})
    team.push("declined")
    assert team.states()["declined"] == "no_pull_request no_pull_request author"


@pytest.mark.slow
def test_a_branch_in_a_fork_is_matched_with_its_pull_request_upstream(team):
    repo, forge = team.repo, team.forge
    team.push("main")
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", forge.fork())
    repo.branch("mine")
    team.push("mine")
    number = forge.open("rita:mine")
    forge.review(number, approve=True)

    assert team.states() == {"mine": "ready_to_merge ready maintainer"}
    forge.merge(number)
    assert team.states() == {}
