"""Counts and times for each agent and each check. They are in order of name, never of rank."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean, median

from msgspec import Struct

from landwatch.model.agent_marks import DEPENDENCY_BOTS
from landwatch.model.work import Alarm, Piece


class AgentStatistics(Struct, frozen=True, kw_only=True):
    """One agent's work. A time, share or cost is None when nothing landed to measure it by."""

    agent: str
    bot: bool
    """It updates dependencies, so its figures say nothing about coding agents."""
    open: int
    landed: int
    closed: int
    declined: int
    lost: int
    discarded: int
    median_seconds_to_land: float | None
    p90_seconds_to_land: float | None
    share_landed_in_time: float | None
    cost_per_landed: float | None
    """The mean over the `landed_with_cost` pieces whose cost is known."""
    landed_with_cost: int


class CheckStatistics(Struct, frozen=True, kw_only=True):
    """How often one check reported something late, and how often that was closed as false."""

    check: str
    alarms: int
    false_alarms: int
    share_false: float


def by_agent(pieces: Iterable[Piece]) -> list[AgentStatistics]:
    grouped = defaultdict(list)
    for piece in pieces:
        grouped[piece.agent].append(piece)
    names = sorted(grouped, key=lambda name: (name in DEPENDENCY_BOTS, name))
    return [_of_agent(name, grouped[name]) for name in names]


def by_check(alarms: Iterable[Alarm]) -> list[CheckStatistics]:
    grouped = defaultdict(list)
    for alarm in alarms:
        grouped[alarm.check].append(alarm.false_alarm)
    return [
        CheckStatistics(
            check=check,
            alarms=len(were_false),
            false_alarms=sum(were_false),
            share_false=fmean(were_false),
        )
        for check, were_false in sorted(grouped.items())
    ]


def was_late(piece: Piece) -> bool:
    """A false alarm is not held against the work."""
    return piece.late_at is not None and not piece.false_alarm


def _of_agent(agent: str, pieces: list[Piece]) -> AgentStatistics:
    outcomes = Counter(piece.outcome for piece in pieces)
    landed = [piece for piece in pieces if piece.outcome == "landed"]
    times = sorted(piece.time_to_land or 0 for piece in landed)
    costs = [piece.cost for piece in landed if piece.cost is not None]
    return AgentStatistics(
        agent=agent,
        bot=agent in DEPENDENCY_BOTS,
        open=outcomes[None],
        landed=outcomes["landed"],
        closed=outcomes["closed"],
        declined=outcomes["declined"],
        lost=outcomes["lost"],
        discarded=outcomes["discarded"],
        median_seconds_to_land=round(median(times)) if times else None,
        # By nearest rank, so that it is a time that some piece really took.
        p90_seconds_to_land=round(times[math.ceil(len(times) * 9 / 10) - 1]) if times else None,
        share_landed_in_time=fmean(not was_late(piece) for piece in landed) if landed else None,
        cost_per_landed=fmean(costs) if costs else None,
        landed_with_cost=len(costs),
    )
