"""The night that landwatch exists for, through the real Prometheus and Alertmanager."""

from support.commands import eventually, landwatch
from support.repos import HOUR
from support.stack import Stack
from support.tasks import Board

FINISHED = [f"feature-{number}" for number in range(1, 9)]
DEAD = ["died-mid-edit", "died-at-once"]


def test_eight_unmerged_successes_page_once_and_two_dead_agents_are_named(repo, tmp_path):
    board = Board(repo)
    trees = {name: repo.worktree(f"agent-{name}") for name in FINISHED + DEAD}
    for name, tree in trees.items():
        board.event("task.started", ago=3 * HOUR, task=name, worktree=str(tree))
    for name in FINISHED:
        trees[name].commit({f"{name}.txt": "finished\n"})
        board.event("task.done", ago=1.9 * HOUR, task=name, note="all tests pass")
    trees["died-mid-edit"].write({"half.txt": "half\n"})
    trees["died-mid-edit"].idle()

    def dispatcher_beats():
        for name in trees:
            board.event("task.progress", task=name)
        return True

    with Stack(tmp_path) as stack:
        stack.serve(repo, "--interval=2s")
        stack.start()
        eventually(lambda: dispatcher_beats() and stack.pagerduty.open_incidents(*FINISHED))
        eventually(lambda: dispatcher_beats() and stack.slack.messages("FIRING", *DEAD))

        (incident,) = stack.pagerduty.incidents()
        assert incident["payload"]["class"] == "LandwatchUnlandedTask"
        # Each piece of work is named once: by its task, and not by its branch or worktree too.
        alerts = {labels["alertname"] for labels, _ in stack.query("ALERTS")}
        assert alerts == {"Watchdog", "LandwatchUnlandedTask", "LandwatchSilentTask"}

        repo.age = trees["died-mid-edit"].age = 0
        trees["died-mid-edit"].commit()
        for name in [*FINISHED[:-1], "died-mid-edit"]:
            repo.squash(f"agent-{name}")
            repo.git("worktree", "remove", str(trees[name]))
        repo.git("branch", "-D", *(f"agent-{name}" for name in FINISHED[:-1]))
        closed = landwatch("close", "-C", repo, FINISHED[-1], "died-at-once", "--reason", "dropped")
        assert closed.returncode == 0, closed.stderr

        eventually(lambda: not stack.pagerduty.open_incidents())
        eventually(lambda: stack.slack.messages("[RESOLVED] LandwatchSilentTask"))
        eventually(lambda: len(stack.query("ALERTS")) == 1)
        assert len(stack.pagerduty.incidents()) == 1
        states = {labels["state"]: n for labels, n in stack.query("landwatch_tasks > 0")}
        assert states == {"verified": 8, "closed": 2}
