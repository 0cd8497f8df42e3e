"""The report in words, as sections of rows. The terminal, Markdown and the digest lay them out."""

import time
from collections.abc import Iterator

from msgspec import Struct

from landwatch.model.agents import UNKNOWN
from landwatch.model.report import Closure, Finding, PullRequestLink, RepoReport
from landwatch.model.text import counted
from landwatch.model.times import DAY, format_duration
from landwatch.model.work import Piece
from landwatch.report import wording
from landwatch.report.statistics import was_late
from landwatch.report.wording import detail_of, in_words, short_subject, title_of
from landwatch.report.work import MOVES, WorkReport, holder_of

_REPOS_NAMED = 5


class Untrusted(str):
    """Text that an agent or a stranger may have written, so that markup must keep it inert."""

    __slots__ = ()


class Row(Struct, frozen=True):
    """One item. The cells of a section's rows line up; `more` is too long for that."""

    cells: tuple[str, ...]
    more: tuple[str, ...] = ()
    pull_request: PullRequestLink | None = None
    command: str = ""


class Section(Struct, frozen=True):
    """A list, or a table of figures if it has `columns`."""

    title: str
    rows: list[Row]
    columns: tuple[str, ...] = ()
    is_trouble: bool = False

    @property
    def heading(self) -> str:
        return self.title if self.columns else f"{self.title} ({len(self.rows):,})"


class Outline(Struct, frozen=True):
    """The headline, the period and repositories that it covers, and the sections that have rows."""

    headline: str
    period: str
    repos: str
    sections: list[Section]


def outline(work: WorkReport) -> Outline:
    words, names = _Rows(work), [repo.name for repo in work.scans.repos]
    period = f"{_day_and_time(work.since)} to {_day_and_time(work.until)}"
    return Outline(
        work.headline.headline,
        f"{period} {time.strftime('%Z', time.localtime(work.until))}",
        Untrusted(", ".join(names))
        if 0 < len(names) <= _REPOS_NAMED
        else counted(len(names), "repository", "repositories"),
        [section for section in words.sections() if section.rows],
    )


class _Rows(Struct, frozen=True):
    work: WorkReport

    def sections(self) -> Iterator[Section]:
        work = self.work
        problems = [Row((Untrusted(p.title),), (Untrusted(p.detail),)) for p in work.problems]
        yield Section("Problems", problems, is_trouble=True)
        for move, late in work.late_by_move().items():
            rows = [self._finding(*pair) for pair in late]
            yield Section(MOVES[move], rows, is_trouble=move != "taken")
        lost = [self._finding(*pair) for pair in work.missing]
        lost += (self._ended(*pair) for pair in work.other_losses)
        yield Section("Lost or discarded", lost, is_trouble=True)
        yield Section("Landed", [self._landed(*pair) for pair in work.landed])
        closed = [self._closure(*pair) for pair in work.closures]
        yield Section("Closed", closed + [self._ended(*pair) for pair in work.other_closed])
        yield Section("In flight", [self._in_flight(*pair) for pair in work.in_flight])
        yield Section("Not watched", list(self._gaps()), is_trouble=True)
        yield Section("Silences", list(self._silences()))
        for title, is_bot in (("Agents", False), ("Dependency bots", True)):
            cells = (wording.agent_cells(each) for each in work.agents if each.bot == is_bot)
            rows = [Row((Untrusted(name), *figures)) for name, *figures in cells]
            yield Section(title, rows, wording.AGENT_COLUMNS)
        rows = [Row(wording.check_cells(each)) for each in work.checks]
        yield Section("False alarms", rows, wording.CHECK_COLUMNS)

    def _names(self, repo: RepoReport, subject: str, agent: str | None) -> tuple[str, ...]:
        return (
            Untrusted(repo.name if len(self.work.scans.repos) > 1 else ""),
            Untrusted(short_subject(subject)),
            Untrusted(agent if agent and agent != UNKNOWN else ""),
        )

    def _finding(self, repo: RepoReport, finding: Finding) -> Row:
        now, title = self.work.until, title_of(finding)
        holder = holder_of(finding, now)
        return Row(
            (
                *self._names(repo, title, finding.agent),
                format_duration(finding.age(now)),
                in_words(finding.reason or finding.check),
                Untrusted(f"taken by {holder}" if holder else ""),
            ),
            (Untrusted(detail_of(finding)),),
            finding.pull_request,
            finding.command,
        )

    def _landed(self, repo: RepoReport, piece: Piece) -> Row:
        took = f"took {format_duration(piece.time_to_land or 0)}"
        return Row(
            (
                *self._names(repo, piece.subject, piece.agent),
                self._clock(piece.ended_at or 0),
                took + ", was late" * was_late(piece),
                Untrusted((piece.commit or "")[:10]),
                Untrusted(f"in {piece.release_line}" if piece.release_line else ""),
                f"pull request {piece.pull_request.number}" if piece.pull_request else "",
            )
        )

    def _ended(self, repo: RepoReport, piece: Piece) -> Row:
        names = self._names(repo, piece.subject, piece.agent)
        why = ": ".join(filter(None, (piece.closed_by, piece.reason)))
        cells = (*names, self._clock(piece.ended_at or 0), piece.outcome or "", Untrusted(why))
        return Row(cells, pull_request=piece.pull_request)

    def _closure(self, repo: RepoReport, closure: Closure) -> Row:
        what = "false alarm" if closure.false_alarm else "closed"
        if closure.until:
            what = f"snoozed until {self._clock(closure.until)}"
        return Row(
            (
                *self._names(repo, closure.subject, None),
                self._clock(closure.time),
                Untrusted(f"{in_words(closure.check)}, {what}"),
                Untrusted(f"{closure.by}: {closure.reason}"),
            )
        )

    def _in_flight(self, repo: RepoReport, piece: Piece) -> Row:
        now, holder = self.work.until, piece.holder(self.work.until)
        return Row(
            (
                *self._names(repo, piece.subject, piece.agent),
                f"open for {format_duration(now - piece.opened_at)}",
                f"waiting on {piece.waiting_on}" if piece.waiting_on else "",
                Untrusted(f"taken by {holder}" if holder else ""),
            )
        )

    def _gaps(self) -> Iterator[Row]:
        for gap in self.work.shared_gaps():
            yield Row(
                (
                    f"{self._clock(gap.start)} to {self._clock(gap.end)}",
                    format_duration(gap.end - gap.start),
                    Untrusted(gap.where),
                    "before the first scan" * gap.before_first_scan,
                )
            )

    def _silences(self) -> Iterator[Row]:
        for silence in self.work.silences:
            why = Untrusted(f"{silence.created_by}: {silence.comment}")
            yield Row((Untrusted(silence.selector), f"until {self._clock(silence.ends_at)}", why))

    def _clock(self, moment: float) -> str:
        """The time of day alone, where no other day of the report could be meant."""
        since, until = self.work.since, self.work.until
        if until - since < DAY and since <= moment <= until:
            return time.strftime("%H:%M", time.localtime(moment))
        return _day_and_time(moment)


def _day_and_time(moment: float) -> str:
    return time.strftime("%a %d %b %H:%M", time.localtime(moment))
