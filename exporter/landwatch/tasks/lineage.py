"""Reads from a reflog which commits a task made, as opposed to those that it only moved to."""

import re
from itertools import takewhile

from msgspec import Struct

from landwatch.git.reflog import Move
from landwatch.model.declared import TaskStart

_MAKES = re.compile(
    r"commit( \((amend|initial|cherry-pick)\))?:|cherry-pick: (?!fast-f)|revert:|am:"
)
_MERGES = re.compile(r"commit \(merge\):|(merge|pull)\b.*: Merge made")
_REBASES = re.compile(r"(?:rebase|pull)\b[^:]*\((\w+)\): (.*)")
_LEAVES = ("checkout:", "reset:", "branch:")


class Step(Struct, frozen=True):
    """One reflog entry that a task's own work went through."""

    before: str
    """Where the ref stood just before, as a revision."""
    commit: str
    made: bool
    """Otherwise it only rebased or merged what was made before."""


def since_start(moves: list[Move], origin: TaskStart, *, is_new: bool) -> int:
    """The place of the first move after the task began. `is_new`: it had no such log then."""
    if is_new:
        return 0
    for place in reversed(range(len(moves))):
        if moves[place].commit == origin.base and moves[place].time <= origin.time:
            return place + 1
    return next((n for n, move in enumerate(moves) if move.time >= int(origin.time)), len(moves))


def leaves(move: Move) -> bool:
    """Whether what comes after it need not build on what came before."""
    return move.message.startswith(_LEAVES) and move.message != "reset: moving to HEAD"


def was_made(commit: str, moves: list[Move]) -> bool:
    return any(step.commit == commit for step in own_steps(moves, 0, len(moves)))


def own_steps(moves: list[Move], start: int, end: int, *, has_work: bool = False) -> list[Step]:
    steps: list[Step] = []
    before_rebase = 0
    for place in range(start, end):
        move = moves[place]
        before = moves[place - 1].commit if place else f"{move.commit}^"
        rebase = _REBASES.match(move.message)
        if _MAKES.match(move.message):
            steps.append(Step(before, move.commit, made=True))
            has_work = True
        elif leaves(move):
            has_work = has_work and move.commit == before
        elif rebase and rebase[1] == "start":
            before_rebase = len(steps)
        elif rebase and rebase[1] == "abort":
            del steps[before_rebase:]
        elif has_work and (_replays(rebase, move) if rebase else _MERGES.match(move.message)):
            steps.append(Step(before, move.commit, made=False))
    return steps


def successor(commit: str, moves: list[Move]) -> str | None:
    """What the commit has become by being amended, rebased or built on."""
    start = next((n + 1 for n, move in enumerate(moves) if move.commit == commit), len(moves))
    end = start + len(list(takewhile(lambda move: not leaves(move), moves[start:])))
    steps = own_steps(moves, start, end, has_work=True)
    return steps[-1].commit if steps else None


def _replays(rebase: re.Match[str], move: Move) -> bool:
    """A rebase that ends on the very commit it was onto has kept nothing of its own."""
    if rebase[1] == "finish":
        return " onto " in rebase[2] and not rebase[2].endswith(move.commit)
    return rebase[2] != "fast-forward"
