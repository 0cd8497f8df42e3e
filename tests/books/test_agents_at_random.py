"""Agents work at random, with scans at random points: nothing false, and nothing missed."""

import pytest

from support.agents import Agents
from support.scanning import findings


def play(repo, seed, scans):
    agents = Agents(repo, seed)
    for _ in range(scans):
        for _ in range(agents.random.choice((1, 2, 3, 5))):
            agents.act()
        found = findings(repo)
        story = "\n".join(agents.log)
        gone = {name.rstrip("r"): each for name, each in found.items() if each.is_gone}
        assert gone.keys() <= agents.must | agents.may, f"false: {gone}\n{story}"
        assert agents.must <= gone.keys(), f"missed: {agents.must - gone.keys()}\n{story}"
        for loss, commit in agents.newest.items():
            assert gone[loss].command.endswith(commit), f"{loss} is not at {commit}\n{story}"
        unlanded = {task.name for task in agents.live if task.fate == "open" and task.commits}
        assert {f.subject for f in found.values() if f.check == "unmerged_branch"} == unlanded, (
            story
        )
        assert "broken_worktree" not in {each.check for each in found.values()}
        agents.scanned()


@pytest.mark.parametrize(
    "seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (0, *range(2, 10)))]
)
def test_the_books_balance(repo, seed):
    play(repo, seed, scans=15)
