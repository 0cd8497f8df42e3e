"""Losses that look like work going on, and work going on that looks like a loss."""

import pytest

from support.missing import clean_up, gone, recover, run
from support.scanning import findings, late

FEATURE = "".join(f"feature {number}\n" for number in range(50))


@pytest.mark.parametrize("is_committed", [False, True])
def test_late_edits_that_are_reset_before_another_change_to_that_file(repo, agent, is_committed):
    agent.write({"file.txt": FEATURE})
    agent.idle()
    findings(repo)
    run(agent, "reset --hard")
    agent.write({"file.txt": "the next task\n"})
    if is_committed:
        agent.commit()
        repo.squash("agent")
    assert list(gone(repo)) == ["discarded_work:agent"]


def test_one_line_that_the_next_task_repeats_does_not_hide_a_reset(repo, agent):
    agent.commit({"file.txt": "Unreleased\n"}, "Add a heading")
    last = agent.commit({"file.txt": f"Unreleased\n{FEATURE}"}, "Add the feature")
    findings(repo)
    run(agent, "reset --hard main")
    agent.commit({"file.txt": "Unreleased\nthe next task\n"}, "Next", age=0)
    assert gone(repo)["lost_work:agent"].command.endswith(last)


def test_a_version_named_branch_on_top_of_work_does_not_land_it(repo):
    repo.branch("work")
    run(repo, "branch v2 work")
    assert late(repo) == ["unmerged_branch:work"]
    run(repo, "branch -D v2 work")
    assert list(gone(repo)) == ["lost_work:work"]


@pytest.mark.parametrize("lands", ["merge agent", "merge --squash agent"])
def test_work_that_is_folded_mended_landed_and_cleaned_up_between_scans(repo, agent, lands):
    agent.commit({"a": FEATURE}, "Add a")
    agent.commit({"b": "b\n"}, "Add b")
    findings(repo)
    run(agent, "reset --soft main")
    agent.commit({"a": FEATURE.replace("feature 7\n", "mended\n")}, "Add both", age=0)
    run(repo, lands)
    repo.commit(age=0)
    clean_up(repo, agent)
    assert findings(repo) == {}


def test_an_amend_is_lost_when_trunk_squashes_the_version_before_it(repo, agent):
    agent.commit({"a": FEATURE}, "Add a", age=9000)
    agent.write({"a": f"{FEATURE}the fix\n"})
    run(agent, "commit -a --amend --no-edit")
    findings(repo)
    repo.commit({"a": FEATURE}, "Squash", age=0)
    clean_up(repo, agent)
    assert list(gone(repo)) == ["lost_work:agent"]


def test_a_merge_from_trunk_that_drops_late_work(repo, agent):
    ours = agent.edit_line(3, "ours")
    repo.edit_line(3, "theirs")
    findings(repo)
    run(agent, "merge -X theirs main")
    assert gone(repo)["discarded_work:agent"].command.endswith(ours)


def test_a_branch_that_is_split_in_two_is_not_lost(repo, agent):
    commits = [agent.commit({name: f"{name} part\n"}, name) for name in "ab"]
    findings(repo)
    for name, commit in zip("xy", commits, strict=True):
        repo.start(name, "main")
        repo.git("cherry-pick", commit, age=0)
    clean_up(repo, agent)
    assert gone(repo) == {}


def test_a_name_that_is_lost_twice_tells_of_both_and_recovers_beside_a_longer_name(repo):
    tips = []
    for file in "ab":
        tips.append(repo.branch("work", {file: f"{file} part\n"}))
        findings(repo)
        run(repo, "branch -D work")
        findings(repo)
    run(repo, "branch work/next")
    found = gone(repo)["lost_work:work"]
    assert all(tip in found.detail for tip in tips)
    recover(found)
    assert repo.tip(f"recovered/{tips[0][:12]}") == tips[0]
