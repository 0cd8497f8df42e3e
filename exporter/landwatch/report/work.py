"""Joins the latest scans with the stored history. Every form of the report is made from this."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from landwatch.model.gaps import Gap
from landwatch.model.report import DRILL_PREFIX, Closure, Finding, RepoReport, Report
from landwatch.model.silences import Silence, Silences
from landwatch.model.text import counted
from landwatch.model.times import format_duration, parse_duration
from landwatch.model.work import Piece, RepoHistory
from landwatch.report.health import Headline, Problem, find_problems, judge
from landwatch.report.statistics import AgentStatistics, CheckStatistics, by_agent, by_check
from landwatch.store.database import StoreError
from landwatch.store.reading import work_history

USUAL_PERIOD = "12h"

Move = Literal["anyone", "maintainer", "reviewer", "author", "checks", "taken"]
MOVES: dict[Move, str] = {
    "anyone": "Needs you",
    "maintainer": "Needs a maintainer",
    "reviewer": "Needs a reviewer",
    "author": "Needs its author",
    "checks": "Waiting on checks",
    "taken": "Late, and taken",
}
"""Whose move a late finding can be, each with its heading."""


class Histories(Struct, frozen=True):
    """Each repository's history by its path, or why the store could not be read."""

    by_path: dict[str, RepoHistory] = {}
    error: str | None = None

    def of(self, repo: RepoReport) -> RepoHistory:
        return self.by_path.get(repo.path) or RepoHistory(name=repo.name, path=repo.path)

    @property
    def problems(self) -> list[Problem]:
        alert = "LandwatchStateFailing"
        if self.error:
            return [Problem("The history could not be read", self.error, True, alert)]
        return [
            Problem(
                f"{each.name}: {counted(each.unreadable_rows, 'record')} could not be read",
                "The work and gaps in them are not shown.",
                True,
                alert,
                each.name,
            )
            for each in self.by_path.values()
            if each.unreadable_rows
        ]


class Unwatched(Struct, frozen=True):
    """A part of the period in which one repository was not scanned."""

    repo: RepoReport
    start: float
    end: float
    before_first_scan: bool = False


class SharedGap(Struct, frozen=True):
    """The gaps that one outage left in several repositories."""

    start: float
    end: float
    where: str
    """Their names, or nothing if it was all of them."""
    before_first_scan: bool


class WorkReport(Struct, frozen=True, kw_only=True):
    """What needs someone now, and what happened between `since` and `until`, oldest first."""

    since: float
    until: float
    scans: Report
    late: list[tuple[RepoReport, Finding]]
    """Without those in `missing`."""
    missing: list[tuple[RepoReport, Finding]]
    """Work that is gone and not yet recovered or closed, whenever it went."""
    open: list[tuple[RepoReport, Piece]]
    ended: list[tuple[RepoReport, Piece]]
    closures: list[tuple[RepoReport, Closure]]
    gaps: list[Unwatched]
    problems: list[Problem]
    silences: tuple[Silence, ...]
    agents: list[AgentStatistics]
    checks: list[CheckStatistics]

    def late_by_move(self) -> dict[Move, list[tuple[RepoReport, Finding]]]:
        return {
            move: [pair for pair in self.late if whose_move(pair[1], self.until) == move]
            for move in MOVES
        }

    @property
    def landed(self) -> list[tuple[RepoReport, Piece]]:
        return [pair for pair in self.ended if pair[1].outcome == "landed"]

    @property
    def in_flight(self) -> list[tuple[RepoReport, Piece]]:
        return [pair for pair in self.open if not pair[1].is_late(self.until)]

    @property
    def other_losses(self) -> list[tuple[RepoReport, Piece]]:
        """Pieces that were lost or discarded in the period, and that `missing` does not list."""
        return self._ended_unlisted(("lost", "discarded"), self.missing)

    @property
    def other_closed(self) -> list[tuple[RepoReport, Piece]]:
        """Pieces that were declined or closed, and that `closures` does not list."""
        return self._ended_unlisted(("declined",), []) + self._ended_unlisted(
            ("closed",), self.closures
        )

    @property
    def unwatched_seconds(self) -> float:
        """For how long at least one repository was not being scanned."""
        return sum(gap.end - gap.start for gap in self.merged_gaps())

    def merged_gaps(self) -> list[Gap]:
        merged: list[Gap] = []
        for gap in self.gaps:
            if merged and gap.start <= merged[-1].end:
                merged[-1] = Gap(merged[-1].start, max(gap.end, merged[-1].end))
            else:
                merged.append(Gap(gap.start, gap.end))
        return merged

    def shared_gaps(self) -> list[SharedGap]:
        """Repositories are not scanned at the same instant, so their gaps differ a little."""
        slack, shared = self.scans.interval, []
        rest = deque(self.gaps)
        while rest:
            first = rest.popleft()
            names, end = {first.repo.name}, first.end
            while rest and max(rest[0].start - first.start, abs(rest[0].end - end)) <= slack:
                if (
                    rest[0].repo.name in names
                    or rest[0].before_first_scan != first.before_first_scan
                ):
                    break
                end = max(end, rest[0].end)
                names.add(rest.popleft().repo.name)
            where = ", ".join(sorted(names)) if len(names) < len(self.scans.repos) else ""
            shared.append(SharedGap(first.start, end, where, first.before_first_scan))
        return shared

    @property
    def headline(self) -> Headline:
        """It holds no names. It reads as well only if the whole period was watched."""
        verdict = judge(self.scans, self.problems, self.until)
        discarded = sum(f.check == "discarded_work" for _, f in self.missing)
        discarded += sum(piece.outcome == "discarded" for _, piece in self.other_losses)
        lost = len(self.missing) + len(self.other_losses) - discarded
        closed = sum(piece.outcome in ("closed", "declined") for _, piece in self.ended)
        counts = {"late": len(self.late), "lost": lost, "discarded": discarded}
        parts = [f"{count:,} {what}" for what, count in counts.items() if count]
        blind = any(problem.blinding for problem in self.problems)
        if not self.late and not lost and not blind:
            parts.insert(0, "Nothing is late now" if self.gaps else "Nothing is late")
        parts.append(f"{len(self.landed):,} landed")
        parts += [f"{closed:,} closed"] * bool(closed)
        text = ", ".join(parts)
        if blind:
            text = f"Incomplete: {text}"
        if self.gaps:
            text += f"; not watched for {format_duration(self.unwatched_seconds)}"
        if verdict.state in ("ok", "unknown") and lost:
            return Headline("late", text)
        return Headline("unknown" if verdict.state == "ok" and self.gaps else verdict.state, text)

    def _ended_unlisted(
        self, outcomes: tuple[str, ...], listed: Sequence[tuple[RepoReport, Finding | Closure]]
    ) -> list[tuple[RepoReport, Piece]]:
        subjects = {(repo.path, item.subject) for repo, item in listed}
        return [
            (repo, piece)
            for repo, piece in self.ended
            if piece.outcome in outcomes
            and subjects.isdisjoint((repo.path, name) for name in names_of(piece))
        ]


def parse_period(written: str) -> float:
    """Read how far back to look. Raises ValueError, with the fix in its message."""
    if (seconds := parse_duration(written)) < 1:
        raise ValueError(f"{written!r} is too short a period; try {USUAL_PERIOD}")
    return seconds


def read_histories(state_dir: Path, scans: Report, since: float, until: float) -> Histories:
    try:
        found = work_history(state_dir, since, until, {repo.path for repo in scans.repos})
    except StoreError as error:
        return Histories(error=str(error))
    return Histories({history.path: history for history in found})


def work_report(
    scans: Report, histories: Histories, silences: Silences | None, since: float, until: float
) -> WorkReport:
    repos = tuple(repo for repo in scans.repos if not repo.name.startswith(DRILL_PREFIX))
    scans = replace(scans, repos=repos)
    pairs = [(repo, histories.of(repo)) for repo in repos]
    findings = [(repo, finding) for repo in repos for finding in repo.findings]
    findings.sort(key=lambda pair: (pair[1].severity != "critical", pair[1].since, pair[1].subject))
    opened = [(repo, piece) for repo, history in pairs for piece in history.open]
    ended = [(repo, piece) for repo, history in pairs for piece in history.ended]
    closures = [(repo, closure) for repo, history in pairs for closure in history.closures]
    gaps = [gap for pair in pairs for gap in _unwatched(*pair, since, until)]
    return WorkReport(
        since=since,
        until=until,
        scans=scans,
        late=[pair for pair in findings if pair[1].is_late(until) and not pair[1].is_gone],
        missing=[pair for pair in findings if pair[1].is_gone],
        open=sorted(opened, key=lambda pair: pair[1].opened_at),
        ended=sorted(ended, key=lambda pair: pair[1].ended_at or 0),
        closures=sorted(closures, key=lambda pair: pair[1].time),
        gaps=[] if histories.error else sorted(gaps, key=lambda gap: (gap.start, gap.end)),
        problems=histories.problems + find_problems(scans, until, silences),
        silences=silences.active if silences else (),
        agents=by_agent(piece for _, piece in opened + ended),
        checks=by_check(alarm for _, history in pairs for alarm in history.alarms),
    )


def holder_of(finding: Finding, now: float) -> str | None:
    """A stored finding may outlast its lease."""
    return finding.taken_by if finding.is_taken(now) else None


def whose_move(finding: Finding, now: float) -> Move:
    return "taken" if holder_of(finding, now) else finding.waiting_on or "anyone"


def names_of(piece: Piece) -> tuple[str, ...]:
    """Every subject under which a finding may have reported the piece."""
    names = (piece.subject, piece.branch, piece.worktree, piece.task, piece.tip, *piece.stashes)
    return tuple(filter(None, names))


def _unwatched(
    repo: RepoReport, history: RepoHistory, since: float, until: float
) -> Iterator[Unwatched]:
    first_scan = until if history.watched_from is None else min(history.watched_from, until)
    if first_scan > since:
        yield Unwatched(repo, since, first_scan, before_first_scan=True)
    for gap in history.gaps:
        if (start := max(gap.start, since)) < (end := min(gap.end, until)):
            yield Unwatched(repo, start, end)
