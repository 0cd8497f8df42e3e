"""Rules that are the same on every forge, so one stand-in will do."""

import time

from forges.servers.team import Team
from landwatch.model.times import DAY, HOUR
from support.commands import landwatch
from support.history import outcomes
from support.scanning import findings


def opened(team, name="work", age=0, **options):
    """The forge's own record of a new pull request."""
    team.repo.branch(name, age=max(age, 2 * HOUR))
    team.push("--all")
    pull = team.forge.pulls[team.forge.open(name, **options)]
    pull.created_at = pull.updated_at = time.time() - age
    return pull


def ran(pull, state, ago):
    pull.checks.append((pull.head, "build", state, time.time() - ago))


def test_checks_that_never_finish_are_late_an_hour_after_two_of_waiting(hosted):
    for name, hours in (("slow", 1.5), ("stuck", 2.5), ("long-stuck", 3.5)):
        ran(opened(hosted, name, age=DAY / 2), "running", hours * HOUR)

    found = hosted.findings()

    assert {n: (f.reason, f.waiting_on, f.is_late(time.time())) for n, f in found.items()} == {
        "slow": ("checks_running", "checks", False),
        "stuck": ("checks_stuck", "checks", False),
        "long-stuck": ("checks_stuck", "checks", True),
    }


def test_a_late_finding_stays_late_when_only_its_reason_changes(github):
    pull = opened(github, age=DAY)
    ran(pull, "failed", 5 * HOUR)
    before = github.findings()["work"]
    assert round(before.age(time.time()) / HOUR) == 5

    ran(pull, "passed", 0)
    github.forge.review(pull.number, approve=False)
    after = github.findings()["work"]
    assert (after.reason, after.since) == ("changes_requested", before.since)

    github.forge.review(pull.number, approve=True)
    ready = github.findings()["work"]
    assert (ready.reason, ready.age(time.time()) < HOUR) == ("ready", True)


def test_a_new_conflict_counts_from_when_it_is_seen_and_unknown_does_not_clear_it(hosted):
    pull = opened(hosted, age=DAY / 2)
    hosted.scan()
    hosted.repo.commit({"work.txt": "trunk's own\n"})
    hosted.push("main")
    conflict = hosted.findings()["work"]
    assert (conflict.reason, conflict.is_late(time.time())) == ("conflict", False)

    pull.is_being_checked = True
    assert hosted.findings()["work"] == conflict


def test_a_queued_pull_request_waits_on_its_checks(hosted):
    opened(hosted).queued = True
    assert hosted.states() == {"work": "awaiting_merge queued checks"}


def test_a_check_that_is_switched_off_leaves_its_work_reported(github):
    ran(opened(github), "failed", 0)
    github.configure("limits: {blocked_pull_request: off}")
    assert github.states() == {"work": "awaiting_merge checks_failed author"}


def test_a_token_that_cannot_read_checks_still_learns_that_one_failed(github):
    ran(opened(github), "failed", 0)
    github.forge.hides_checks = True
    assert github.states() == {"work": "blocked_pull_request checks_failed author"}


def test_a_merge_commit_that_lacks_the_work_proves_nothing(github):
    pull = opened(github, age=DAY)
    unrelated = github.repo.commit({"other.txt": "other\n"})
    github.push("main")
    vars(pull).update(state="merged", merge_commit=unrelated, ended_at=time.time() - HOUR)
    assert github.states() == {"work": "stranded_work merged_into_dead_base maintainer"}


def test_a_stack_that_is_merged_from_the_top_is_never_stranded(github):
    repo, forge = github.repo, github.forge
    base = opened(github, "base")
    repo.start("child", "base")
    repo.commit({"child.txt": "child\n"})
    repo.switch("main")
    repo.commit({"trunk.txt": "moved on\n"})
    github.push("--all")
    forge.merge(forge.open("child", "base"), delete=True)
    forge.rebase(base.number)

    found = github.findings()
    assert {finding.check for finding in found.values()} == {"awaiting_merge"}
    assert f"#{base.number} would take it to main" in found["child"].detail
    forge.merge(base.number, delete=True)
    assert github.states() == {}


def test_a_name_that_is_used_again_is_new_work(github):
    repo = github.repo
    github.forge.merge(opened(github).number, "merge", delete=True)
    repo.git("pull", "-q", "origin", "main")
    github.forget("work")
    repo.branch("work", {"next.txt": "next\n"})
    github.push("work")
    assert github.states() == {"work": "no_pull_request no_pull_request author"}


def test_a_branch_that_was_pushed_under_another_name_has_that_pull_request(github):
    github.repo.branch("local-name")
    github.push("main", "local-name:claude/remote-name")
    github.forge.review(github.forge.open("claude/remote-name"), approve=True)
    assert github.states() == {"local-name": "ready_to_merge ready maintainer"}


def test_a_pull_request_from_long_ago_is_found_by_its_branch(hosted):
    pull = opened(hosted, age=100 * DAY)
    hosted.forge.close(pull.number)
    pull.ended_at = pull.updated_at = time.time() - 90 * DAY
    report = hosted.scan()
    assert (report.findings, [each.closure.by for each in report.closed]) == ((), ["rita"])


def test_an_agent_is_known_by_its_pull_request_alone_and_its_ending_is_recorded(github):
    pulls = [opened(github, name) for name in ("by-login", "by-link", "by-a-person")]
    pulls[0].author = "copilot-swe-agent[bot]"
    pulls[1].body = "Private words. See https://chatgpt.com/codex/tasks/task_1"
    github.forget("by-login", "by-link", "by-a-person")
    agents = {name: finding.agent for name, finding in github.findings().items()}
    assert agents == {"by-login": "copilot", "by-link": "codex"}

    github.forge.merge(pulls[0].number, delete=True)
    github.forge.close(pulls[1].number)
    ended = outcomes(github.repo, config_file=github.config)
    assert ended == [("by-link", "declined"), ("by-login", "landed")]


def test_work_that_only_the_forge_had_is_lost_when_deleted_and_can_be_recovered(github):
    repo = github.repo
    github.push("main")
    github.forge.repo.git("switch", "-qc", "claude/night", "main")
    commit = github.forge.repo.commit({"night.txt": "night\n"})
    github.forge.repo.git("switch", "-q", "--detach")
    github.scan()
    github.forge.delete_branch("claude/night")

    lost = github.findings()["claude/night"]

    assert lost.check == "lost_work"
    repo.git(*lost.command.split()[3:])
    assert repo.tip(f"recovered/{commit[:12]}") == commit
    assert github.states() == {f"recovered/{commit[:12]}": "unmerged_branch"}


def test_a_task_carries_the_reason_of_its_pull_request(github):
    repo, forge = github.repo, github.forge
    worktree = repo.worktree("work")

    def task(*words):
        done = landwatch("task", *words, "-C", worktree, "--config.file", github.config)
        assert done.returncode == 0, done.stderr

    def of_task():
        return [finding for finding in github.scan().findings if finding.subject == "t"]

    task("start", "t")
    worktree.commit({"work.txt": "work\n"}, age=0)
    repo.commit({"trunk.txt": "moved on\n"})
    github.push("--all")
    number = forge.open("work")
    forge.check(number, "lint", "failed")
    (silent,) = of_task()
    assert (silent.reason, silent.pull_request.number) == ("checks_failed", number)
    assert "(lint)" in silent.detail

    # After this, the forge no longer has the task's own commit.
    task("done", "t")
    forge.rebase(number)
    assert of_task() == []
    forge.close(number)
    forge.pulls[number].ended_at += 1  # In whole seconds, it must be after the task began.
    report = github.scan()
    assert (report.findings, report.declared.tasks[0].state) == ((), "closed")


def test_explain_shows_what_trunk_lacks_of_work_that_no_branch_has(github):
    repo, forge = github.repo, github.forge
    base = opened(github, "base")
    repo.start("claude/child", "base")
    repo.commit({"child.txt": "child\n"})
    repo.switch("main")
    github.push("claude/child")
    child = forge.open("claude/child", "base")
    forge.merge(base.number)
    forge.merge(child, delete=True)
    forge.delete_branch("base")
    github.forget("base", "claude/child")

    said = landwatch("explain", "-C", repo, "--config.file", github.config, "claude/child").stdout

    assert "claude/child has not landed in main" in said
    assert "child.txt" in said
    assert f"Pull request: {forge.url}/team/app/pull/{child}" in said
    assert "Waiting on: maintainer (merged_into_dead_base)" in said


def test_without_a_forge_or_with_it_off_nothing_is_asked(github):
    opened(github)
    github.configure("forge: false")
    for flags in ({}, {"config_file": github.config}):
        assert findings(github.repo, **flags).keys() == {"awaiting_merge:work"}
    assert "stranded_work" not in github.scan().checks
    assert github.forge.requests == []


def test_a_pull_request_whose_base_was_squashed_is_not_ready(github):
    base = opened(github, "base")
    github.repo.start("top", "base")
    github.repo.commit({"top": "top"})
    github.repo.switch("main")
    github.push("top")
    top = github.forge.open("top", base="base")
    github.forge.review(top, approve=True)
    assert github.findings()["top"].reason == "ready"
    github.forge.merge(base.number)
    found = github.findings()["top"]
    assert (found.check, "retarget it" in found.detail) == ("awaiting_merge", True)


def test_gitea_is_not_ready_while_a_required_check_has_not_reported(repo, gitea):
    team = Team(repo, gitea.create_project(repo))
    repo.branch("work")
    team.push("--all")
    number = team.forge.open("work")
    rule = {"enable_status_check": True, "status_check_contexts": ["lint*", "tests"]}
    team.forge.call("POST", "/branch_protections", rule_name="main", **rule)
    team.forge.check(number, "lint all", "passed")
    team.forge.review(number, approve=True)
    assert "waiting for its checks (tests)" in team.findings()["work"].detail
