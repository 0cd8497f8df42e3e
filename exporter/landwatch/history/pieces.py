"""Opens, updates, ends and reopens pieces of work, from what one scan saw."""

import hashlib
from itertools import count

from msgspec.structs import replace

from landwatch.history.current import Current, CurrentTask, Scanned, current_work
from landwatch.history.describe import described, ended, with_tasks
from landwatch.history.identity import identify, just_gone, missing_key, pieces_that_ended
from landwatch.history.state import History, Tracked
from landwatch.model.agents import UNKNOWN, Marks, attribute
from landwatch.model.facts import Ending, Fate, Landing, Outcome
from landwatch.model.forges import DECLINED
from landwatch.model.report import Closure
from landwatch.model.times import DAY
from landwatch.model.work import Piece, WorkOutcome


def track_pieces(
    history: History, scanned: Scanned, endings: tuple[Ending, ...], now: float
) -> dict[str, Tracked]:
    """Every tracked piece, as it is after the scan. One that is left out proved to be another."""
    return _Update(history, scanned, now).run(endings)


class _Update:
    def __init__(self, history: History, scanned: Scanned, now: float) -> None:
        self._pieces = dict(history.pieces)
        self._scanned = scanned
        self._now = now
        self._last_seen_at = min(history.coverage.completed_at or 0, now)
        self._ids = (f"{scanned.report.path} {history.coverage.scans} {now} {n}" for n in count())
        self._there, self._missing = current_work(scanned, now)
        self._fates: dict[str, Ending] = {}
        """For pieces that have lost something, but may go on with what is left."""

    def run(self, endings: tuple[Ending, ...]) -> dict[str, Tracked]:
        for ending in endings:
            self._apply(ending)
        homes: dict[str, Current] = {}
        for work, keys in identify(self._there, self._missing, self._pieces):
            for key in self._distinct(keys, work) or self._open(work):
                homes[key] = _joined(homes[key], work) if key in homes else work
        for key, tracked in self._pieces.items():
            home = homes.get(key)
            self._pieces[key] = self._update(tracked, home) if home else self._vanish(tracked)
        self._add_unseen_landings()
        return self._pieces

    def _apply(self, ending: Ending) -> None:
        git = self._scanned.facts.git
        if ending.moved_to == git.trunk:
            ending = replace(ending, outcome=Outcome.LANDED, trunk_commit=git.trunk_tips[0])
        keys = pieces_that_ended(ending, self._pieces, self._missing)
        for key in keys:
            tracked = self._pieces[key]
            if ending.outcome == Outcome.MOVED and ending.moved_to:
                if ending.of == "commits" or not tracked.piece.tip:
                    self._pieces[key] = self._moved(tracked, ending.moved_to)
            elif self._goes_on(tracked, ending):
                self._fates[key] = ending
            else:
                self._pieces[key] = self._end(tracked, ending)
        is_unseen = not (keys or ending.in_part) and ending.outcome == Outcome.LANDED
        if is_unseen and ending.of == "commits" and not self._has_landed(ending):
            tracked = self._new(ending.subject, ending.landed_at or self._now)
            self._pieces[tracked.piece.id] = self._end(tracked, ending)

    def _moved(self, tracked: Tracked, place: str) -> Tracked:
        home = next((work for work in self._there if place in work.places), None)
        others = (each for each in self._pieces.values() if each is not tracked and each.piece.tip)
        known = {each.piece.fingerprint for each in others if place in each.places}
        merged = bool(tracked.piece.tip and known and tracked.piece.fingerprint not in known)
        places = home.places if home else (place,)
        return replace(tracked, places=places, missing=None, merged=tracked.merged or merged)

    def _goes_on(self, tracked: Tracked, ending: Ending) -> bool:
        """Whether the piece may be more than the edits or stash entry that ended."""
        if ending.of == "commits":
            return False
        return ending.outcome != Outcome.LANDED or bool(tracked.piece.tip)

    def _end(self, tracked: Tracked, ending: Ending) -> Tracked:
        piece = tracked.piece
        if ending.of == "commits" and not tracked.merged:
            piece = replace(piece, tip=ending.commit or piece.tip)
        if ending.outcome == Outcome.LANDED:
            piece = self._landed(piece, ending.trunk_commit, ending.landed_at, ending.release_line)
        elif piece.outcome and not (piece.outcome == "lost" and ending.outcome == Outcome.ARCHIVED):
            # Work that was closed stays so when it is thrown away.
            return replace(tracked, piece=piece, places=(), missing=just_gone(ending.subject))
        elif ending.outcome in (Outcome.LOST, Outcome.DISCARDED):
            outcome: WorkOutcome = "lost" if ending.outcome == Outcome.LOST else "discarded"
            piece = ended(piece, outcome, self._now)
            return replace(tracked, piece=piece, places=(), missing=just_gone(ending.subject))
        else:
            piece = ended(piece, "closed", self._now, reason="kept under a ref that is not watched")
        return replace(tracked, piece=piece, places=(), missing=None)

    def _landed(
        self, piece: Piece, commit: str | None, at: float | None, line: str | None = None
    ) -> Piece:
        if piece.outcome == "landed":
            return replace(piece, commit=piece.commit or commit)
        # A commit's date may be long before it reached trunk, and the last scan saw it open.
        at = min(max(at or self._now, self._last_seen_at, piece.opened_at), self._now)
        return ended(piece, "landed", at, commit=commit or piece.tip, release_line=line)

    def _distinct(self, keys: list[str], work: Current) -> list[str]:
        """Pieces that meet are one, unless each brought commits of its own."""
        if len(keys) < 2 or not work.starts:
            return keys
        kept: dict[str, str] = {}
        pieces = self._pieces
        for key in sorted(keys, key=lambda k: (not pieces[k].piece.tip, pieces[k].piece.opened_at)):
            other = pieces[key]
            if kept and not other.piece.tip:
                first = next(iter(kept.values()))
            elif (first := kept.setdefault(other.piece.fingerprint or key, key)) == key:
                continue
            pieces[first] = _absorbing(pieces[first], pieces.pop(key))
        return list(kept.values())

    def _open(self, work: Current) -> list[str]:
        tasks = [task for task in work.tasks if _is_work(task, work, self._now)]
        if not (work.starts or tasks):
            return []
        starts = [*work.starts, *(task.facts.task.origin.time for task in tasks)]
        tracked = self._new(work.name, min(filter(None, starts), default=self._now))
        self._pieces[tracked.piece.id] = tracked
        return [tracked.piece.id]

    def _new(self, subject: str, opened_at: float) -> Tracked:
        key = hashlib.sha256(next(self._ids).encode(errors="replace")).hexdigest()[:16]
        piece = Piece(id=key, subject=subject, opened_at=min(opened_at, self._now))
        return Tracked(piece, claimed_at=opened_at if opened_at > self._now else None)

    def _update(self, tracked: Tracked, work: Current) -> Tracked:
        is_new = not (tracked.places or tracked.tasks or tracked.missing or tracked.counted)
        if tracked.claimed_at and tracked.claimed_at <= self._now:  # The clock was behind.
            piece = replace(tracked.piece, opened_at=tracked.claimed_at)
            tracked = replace(tracked, piece=piece, claimed_at=None)
        tracked = described(with_tasks(tracked, work.tasks), work, self._now)
        piece, closure = tracked.piece, work.closure
        gone = next((each for each in work.every_finding if each.is_gone), None)
        tracked = replace(
            tracked, places=() if gone else work.places, missing=missing_key(work) if gone else None
        )
        if gone:
            closure = next((c for each, c in work.closed if each is gone and not c.until), None)
        verified = next((task for task in work.tasks if task.state == "verified"), None)
        has_ended = piece.outcome in ("landed", "lost", "discarded")
        if gone and not closure:
            outcome: WorkOutcome = "lost" if gone.check == "lost_work" else "discarded"
            if piece.outcome != outcome:
                piece = ended(piece, outcome, gone.since if is_new else self._now)
            piece = replace(piece, check=gone.check)
        elif has_ended and not work.starts and (work.open_tasks or not verified):
            pass  # Only its task is left.
        elif verified and not (work.starts or work.open_tasks):
            if piece.outcome != "landed" and self._is_credited(verified):
                return self._vanish(tracked)
            piece = self._verified(piece, verified, is_new=is_new)
        elif closure:
            piece = self._closed(piece, closure)
        elif work.starts or work.open_tasks:
            piece = ended(piece, None, None)
        else:
            return self._vanish(replace(tracked, piece=piece), work.tasks)
        if piece.outcome and not work.starts:
            tracked = replace(tracked, places=())
        return replace(tracked, piece=piece)

    def _is_credited(self, task: CurrentTask) -> bool:
        """Whether what verified the task is another of its pieces."""
        return any(
            task.key in each.tasks and each.piece.outcome == "landed"
            for each in self._pieces.values()
        )

    def _verified(self, piece: Piece, task: CurrentTask, *, is_new: bool) -> Piece:
        work = task.facts.work
        commit = (work.landing.proof or work.commit) if work else None
        line = work.landing.release_line if work else None
        if is_new:
            at = min(max(task.ended_at or 0, piece.opened_at), self._now)
            return ended(piece, "landed", at, commit=commit, release_line=line)
        return self._landed(piece, commit, task.ended_at, line)

    def _closed(self, piece: Piece, closure: Closure) -> Piece:
        return ended(
            piece,
            "declined" if closure.id == DECLINED else "closed",
            min(max(closure.time, piece.opened_at), self._now),
            reason=closure.reason,
            closed_by=closure.by,
        )

    def _vanish(self, tracked: Tracked, tasks: list[CurrentTask] | None = None) -> Tracked:
        """Nothing of it is to be seen any more, so it must have an ending."""
        piece = tracked.piece
        if fate := self._fates.get(piece.id):
            return self._end(tracked, fate)
        landing = self._landing_of(tracked)
        if piece.outcome in (None, "closed", "declined") and landing:
            piece = self._landed(piece, landing.proof, landing.proof_at, landing.release_line)
        elif piece.outcome:
            pass
        elif any(task.state == "no_change" for task in tasks or ()):
            piece = ended(piece, "closed", self._now, reason="it finished with no change")
        elif piece.fingerprint:
            piece = ended(piece, "discarded", self._now, reason="nothing is left of its changes")
        else:
            piece = ended(piece, "closed", self._now, reason="its task is no longer watched")
        return replace(tracked, piece=piece, places=(), missing=None)

    def _landing_of(self, tracked: Tracked) -> Landing | None:
        """What the facts show of its branch, for a landing that no ending has told of."""
        branch = tracked.piece.branch or ""
        tip = self._scanned.facts.git.branches.get(branch) if branch in tracked.places else None
        if tip and tip.landing.fate == Fate.LANDED and (tracked.piece.tip or tip.landing.proof):
            return replace(tip.landing, proof=tip.landing.proof or tip.commit)
        return None

    def _has_landed(self, ending: Ending) -> bool:
        """A forge may tell of a landing that git has told of."""
        landed = (each.piece for each in self._pieces.values() if each.piece.outcome == "landed")
        return any(p.commit == ending.trunk_commit or p.tip == ending.commit for p in landed)

    def _add_unseen_landings(self) -> None:
        """Branches that were made and squashed since the last scan, and are still there."""
        pieces = [each.piece for each in self._pieces.values()]
        known = {name for piece in pieces for name in (piece.branch, piece.tip, piece.commit)}
        for name, tip in self._scanned.facts.git.branches.items():
            landing, at = tip.landing, tip.landing.proof_at or 0
            is_recent = landing.fate == Fate.LANDED and self._now - at < DAY
            if is_recent and known.isdisjoint((name, tip.commit, landing.proof or name)):
                tracked = self._new(name, landing.first_at or at)
                agent = attribute(Marks(branch=name), {}).agent
                piece = replace(tracked.piece, branch=name, tip=tip.commit, agent=agent)
                at = min(max(at, piece.opened_at), self._now)
                piece = ended(
                    piece, "landed", at, commit=landing.proof, release_line=landing.release_line
                )
                self._pieces[piece.id] = Tracked(piece)
                known.update((tip.commit, landing.proof))


def _is_work(task: CurrentTask, work: Current, now: float) -> bool:
    """A task that may change nothing, as a read-only agent's, is work once it needs someone."""
    if task.state == "no_change":
        return False
    if task.facts.task.change_optional and not task.facts.work:
        return any(finding.is_late(now) for finding in work.findings)
    return True


def _joined(work: Current, tasks: Current) -> Current:
    return replace(
        work,
        tasks=[*work.tasks, *tasks.tasks],
        findings=[*work.findings, *tasks.findings],
        covered=[*work.covered, *tasks.covered],
        closed=[*work.closed, *tasks.closed],
    )


def _absorbing(tracked: Tracked, other: Tracked) -> Tracked:
    a, b = tracked.piece, other.piece
    piece = replace(
        a,
        opened_at=min(a.opened_at, b.opened_at),
        late_at=min(filter(None, (a.late_at, b.late_at)), default=None),
        late_checks=tuple(dict.fromkeys((*a.late_checks, *b.late_checks))),
        agent=b.agent if a.agent == UNKNOWN else a.agent,
        task=a.task or b.task,
    )
    return replace(tracked, piece=piece, tasks=other.tasks | tracked.tasks)
