"""Adds one scan to a repository's history."""

from msgspec.structs import replace

from landwatch.history import coverage
from landwatch.history.alarms import alarm_endings, pause_taken, track_alarms, track_closures
from landwatch.history.current import Scanned
from landwatch.history.describe import with_costs
from landwatch.history.pieces import track_pieces
from landwatch.history.state import History, Records, Tracked
from landwatch.model.declared import RECENT
from landwatch.model.facts import Ending
from landwatch.model.history import TIME_TO_LAND_BUCKETS, AgentTotals
from landwatch.model.report import RepoReport, ScanRecord
from landwatch.model.times import DAY, HOUR
from landwatch.model.work import Piece

_TRACKED_AFTER_LANDING = 2 * DAY
_TRACKED_AFTER_ENDING = 30 * DAY
"""Work that comes back later than this, with no finding to report it meanwhile, is new work."""


class HistoryWriter:
    """Kept between scans, so that it can skip the pieces of work when nothing has changed."""

    def __init__(self) -> None:
        self._seen: tuple[object, ...] = ()
        self._endings: tuple[object, ...] = ()
        self._has_scanned = False

    def add(
        self, history: History, report: RepoReport, scan: ScanRecord, scanned: Scanned | None
    ) -> tuple[History, Records]:
        """`scanned` is None for a scan that failed, which opens and ends nothing."""
        records: Records = {}
        before, now = history, scan.time
        restarted, self._has_scanned = bool(scan.interval) and not self._has_scanned, True
        covered = coverage.add_scan(history.coverage, scan, records, restarted=restarted)
        history = pause_taken(history, report.findings, covered.watched - history.coverage.watched)
        if scanned is None:
            return replace(history, coverage=covered), records

        # Another host's closure can arrive late, with the time at which it was given there.
        last_at = history.coverage.completed_at
        since = now - RECENT if last_at is None else min(last_at, now) - DAY
        closures = scanned.facts.decisions.closures_between(since, now + DAY)
        history = track_closures(history, closures, since, records)
        late = report.late(now)
        git = scanned.facts.git
        seen = (git.branches, git.worktrees, git.stashes, report.declared, now // HOUR)
        inputs = (*seen, report.findings, report.covered, report.closed, len(late))
        endings = self._new_endings(scanned)
        if endings or self._seen != (history.pieces, inputs):
            pieces = with_costs(track_pieces(history, scanned, endings, now), report.declared.tasks)
            history = _recorded(history, pieces, now, records)
        self._seen = (history.pieces, inputs)
        history = replace(history, coverage=covered)
        alarms = track_alarms(history, late, _renamed(before, history), now, records)
        history = replace(history, alarms=alarms)
        return replace(history, endings=alarm_endings(before, history, now)), records

    def _new_endings(self, scanned: Scanned) -> tuple[Ending, ...]:
        """A source that was not read again still has those that it gave before."""
        given = (scanned.facts.git.endings, scanned.facts.forge.endings)
        earlier, self._endings = self._endings, given
        fresh = (each for each in given if not any(each is old for old in earlier))
        return tuple(ending for each in fresh for ending in each)


def _recorded(
    history: History, pieces: dict[str, Tracked], now: float, records: Records
) -> History:
    """Write down what differs, count new endings, and let go of what can no longer change."""
    agents, kept = history.agents, {}
    for key in history.pieces.keys() - pieces.keys():
        records["piece", key] = None
    for key, tracked in pieces.items():
        piece, old = tracked.piece, history.pieces.get(key)
        if tracked == old:
            kept[key] = old
        else:
            if piece.outcome or (old and old.piece.outcome):
                records["piece", key] = piece if piece.outcome else None
            counted = tracked.counted
            if piece.outcome and piece.outcome not in counted:
                counted = (*counted, piece.outcome)
                agents = agents | {piece.agent: _counting(agents.get(piece.agent), piece)}
            kept[key] = replace(tracked, counted=counted, scan=history.coverage.scans + 1)
        if _is_final(tracked, now):
            del kept[key]
    return replace(history, pieces=kept, agents=agents)


def _is_final(tracked: Tracked, now: float) -> bool:
    piece = tracked.piece
    if piece.ended_at is None or tracked.places or tracked.missing:
        return False
    if piece.outcome != "landed":
        return now - piece.ended_at > _TRACKED_AFTER_ENDING
    return now - piece.ended_at > (RECENT + DAY if tracked.tasks else _TRACKED_AFTER_LANDING)


def _counting(totals: AgentTotals | None, piece: Piece) -> AgentTotals:
    assert piece.outcome
    totals = totals or AgentTotals()
    ended = totals.ended | {piece.outcome: totals.ended.get(piece.outcome, 0) + 1}
    if (took := piece.time_to_land) is None:
        return replace(totals, ended=ended)
    buckets = zip(totals.landed_within, TIME_TO_LAND_BUCKETS, strict=True)
    within = tuple(count + (took <= bound) for count, bound in buckets)
    return AgentTotals(ended, within, totals.seconds_to_land + took)


def _renamed(before: History, after: History) -> dict[str, str]:
    if before.pieces is after.pieces:
        return {}
    return {
        each.piece.subject: old.piece.subject
        for key, each in after.pieces.items()
        if (old := before.pieces.get(key)) and old.piece.subject != each.piece.subject
    }
