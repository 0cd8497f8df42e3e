"""The "since yesterday" page: the report on a period, with a picture of it."""

import socket
from collections.abc import Iterator

from msgspec.structs import replace
from werkzeug import Response

from landwatch.config.commands import CommandOptions
from landwatch.model.agents import UNKNOWN
from landwatch.model.times import format_duration
from landwatch.model.work import Piece, WorkOutcome
from landwatch.report import wording
from landwatch.report.statistics import was_late
from landwatch.report.work import MOVES, SharedGap, WorkReport, names_of
from landwatch.web.page.query import Query
from landwatch.web.page.render import render_page
from landwatch.web.page.rows import Row, Section, Tag, Tone, select
from landwatch.web.page.silence_rows import silence_section
from landwatch.web.page.status_rows import StatusRows, closure_row, pull_request_links
from landwatch.web.page.timeline import draw_timeline

PAGE_PERIOD = "24h"
_PERIODS = ("12h", PAGE_PERIOD, "3d", "7d", "30d")
_TONES: dict[WorkOutcome | None, Tone] = {"landed": "good", "lost": "critical"}


def work_page(work: WorkReport, query: Query, options: CommandOptions, repo: str) -> Response:
    """`repo` is the name of the one repository that was asked for, if any."""
    rows = StatusRows(work.scans, query, options, work.silences, work.until)
    agents = [(each.bot, wording.agent_cells(each)) for each in work.agents]
    return render_page(
        "work.html",
        query,
        host=socket.gethostname(),
        work=work,
        repo=repo,
        verdict=work.headline,
        periods=_PERIODS,
        period=query.since or PAGE_PERIOD,
        timeline=draw_timeline(work),
        sections=list(_sections(work, rows)),
        tables=(
            ("Agents", wording.AGENT_COLUMNS, [cells for bot, cells in agents if not bot]),
            ("Dependency bots", wording.AGENT_COLUMNS, [cells for bot, cells in agents if bot]),
            ("False alarms", wording.CHECK_COLUMNS, list(map(wording.check_cells, work.checks))),
        ),
    )


def _sections(work: WorkReport, rows: StatusRows) -> Iterator[Section]:
    query, now, name = rows.query, work.until, rows.repo_name

    def section(anchor: str, title: str, hint: str, listed: list[Row]) -> Section:
        return Section(anchor, title, hint, *select(listed, lambda row: row, query))

    for move, late in work.late_by_move().items():
        yield Section(move, MOVES[move], "", *select(late, lambda pair: rows.late(*pair), query))
    lost = [replace(rows.late(*pair), badge="gone") for pair in work.missing]
    lost += (_piece_row(name(repo), piece, now) for repo, piece in work.other_losses)
    yield section("lost", "Lost or discarded", "", lost)
    landed = select(work.landed[::-1], lambda p: _piece_row(name(p[0]), p[1], now), query)
    yield Section("landed", "Landed", "Newest first, each with its time to land", *landed)
    closed = [closure_row(name(repo), closure, now) for repo, closure in work.closures[::-1]]
    closed += (_piece_row(name(repo), piece, now) for repo, piece in work.other_closed[::-1])
    yield section("closed", "Closed", "", closed)
    in_flight = select(work.in_flight, lambda p: _piece_row(name(p[0]), p[1], now), query)
    yield Section("in-flight", "In flight", "Not landed yet, and not late", *in_flight)
    hint = "Work that began and ended in a gap may be missing"
    yield Section("gaps", "Not watched", hint, *select(work.shared_gaps(), _gap_row, query))
    yield silence_section(work.silences, query, now)


def _piece_row(repo_name: str, piece: Piece, now: float) -> Row:
    took = piece.time_to_land
    why = piece.reason or ""
    return Row(
        key=(repo_name, piece.id),
        title=wording.short_subject(piece.subject),
        repo=repo_name,
        tone=_TONES.get(piece.outcome, ""),
        badge=piece.outcome or "",
        known_as=names_of(piece),
        note=f"{piece.closed_by}: “{why}”" if piece.closed_by and why else why,
        tags=tuple(_facts(piece, now)),
        figure=format_duration((piece.ended_at or now) - piece.opened_at),
        caption="to land" if took is not None else "open",
        times=((piece.outcome, piece.ended_at),)
        if piece.outcome and piece.ended_at
        else (("since", piece.opened_at),),
        links=pull_request_links(piece.pull_request),
    )


def _facts(piece: Piece, now: float) -> Iterator[Tag]:
    if piece.outcome is None:
        if holder := piece.holder(now):
            yield Tag(f"taken by {holder}", "good")
        if piece.waiting_on:
            yield Tag(f"waiting on {piece.waiting_on}", "info")
    elif was_late(piece):
        yield Tag("was late", "warning")
    if piece.agent != UNKNOWN:
        yield Tag(piece.agent)
    if piece.task and piece.task != piece.subject:
        yield Tag(f"task {piece.task}")
    if piece.release_line:
        yield Tag(f"in {piece.release_line}")
    if piece.commit:
        yield Tag(piece.commit[:10])


def _gap_row(gap: SharedGap) -> Row:
    return Row(
        key=(gap.where, gap.before_first_scan or gap.start),
        title="Before the first scan" if gap.before_first_scan else "No scan completed",
        repo=gap.where,
        tone="warning",
        figure=format_duration(gap.end - gap.start),
        times=(("from", gap.start), ("to", gap.end)),
    )
