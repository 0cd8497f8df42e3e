"""Brings the details of one piece of work up to date."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from landwatch.history.current import Current, CurrentTask
from landwatch.history.state import Tracked
from landwatch.model.agents import UNKNOWN
from landwatch.model.declared import TaskStatus
from landwatch.model.report import Finding
from landwatch.model.work import Piece, WorkOutcome

_SEVERITIES = ("critical", "warning", "info")


def described(tracked: Tracked, work: Current, now: float) -> Tracked:
    """With the names, content and findings that it has now. Its outcome is left as it is."""
    piece, every = tracked.piece, work.every_finding
    if work.starts and not tracked.merged and not (work.dropped and piece.branch):
        piece = _with_content(piece, work)
    elif work.tasks and not piece.fingerprint:
        declared = work.tasks[0].facts
        branch = work.branch or piece.branch or declared.task.branch
        worktree = work.worktree or piece.worktree or declared.worktree
        piece = replace(piece, branch=branch, worktree=worktree)
    urgent = min(work.findings, key=lambda finding: _urgency(finding, now), default=None)
    late = [finding for finding in work.findings if finding.is_late(now)]
    piece = replace(
        piece,
        check=urgent.check if urgent else None,
        due_at=urgent.since + urgent.limit if urgent else None,
        waiting_on=next((f.waiting_on for f in (urgent, *every) if f and f.waiting_on), None),
        pull_request=next((f.pull_request for f in every if f.pull_request), piece.pull_request),
        agent=next((f.agent for f in every if f.agent and f.agent != UNKNOWN), piece.agent),
        author=next((f.author for f in every if f.author), piece.author),
        late_at=piece.late_at or min((f.since + f.limit for f in late), default=None),
        late_checks=tuple(dict.fromkeys((*piece.late_checks, *(f.check for f in late)))),
        false_alarm=piece.false_alarm or any(closure.false_alarm for _, closure in work.closed),
    )
    if taken := next((finding for finding in every if finding.taken_by), None):
        piece = replace(
            piece,
            taken_at=piece.taken_at or now,
            taken_by=taken.taken_by,
            taken_until=taken.taken_until,
        )
    elif piece.holder(now):  # It was released.
        piece = replace(piece, taken_until=now)
    subject = piece.branch or piece.task or piece.worktree or work.name
    return replace(tracked, piece=replace(piece, subject=subject))


def with_tasks(tracked: Tracked, tasks: list[CurrentTask]) -> Tracked:
    if not tasks:
        return tracked
    piece = tracked.piece
    declared = [task.facts.task for task in tasks]
    own = max(declared, key=lambda task: (not task.shared, task.origin.time))
    piece = replace(
        piece,
        task=piece.task if own.shared and piece.task else own.id,
        agent=own.agent or piece.agent,
    )
    costs = tracked.tasks | {task.key: task.cost for task in tasks}
    return replace(tracked, piece=piece, tasks=costs)


def with_costs(pieces: dict[str, Tracked], statuses: Iterable[TaskStatus]) -> dict[str, Tracked]:
    """A task's cost is shared evenly among its pieces. It may arrive after they have ended."""
    shares = Counter(task for each in pieces.values() for task in each.tasks)
    latest = {task.partition(" ")[2]: task for task in sorted(shares)}
    reported = {latest[each.id]: each.cost for each in statuses if each.id in latest}
    updated = {}
    for key, tracked in pieces.items():
        if tracked.tasks:
            tasks = {task: reported.get(task, cost) for task, cost in tracked.tasks.items()}
            known = [cost / shares[task] for task, cost in tasks.items() if cost is not None]
            piece = replace(tracked.piece, cost=sum(known) if known else None)
            updated[key] = replace(tracked, piece=piece, tasks=tasks)
    return pieces | updated


def ended(
    piece: Piece,
    outcome: WorkOutcome | None,
    at: float | None,
    *,
    commit: str | None = None,
    release_line: str | None = None,
    reason: str | None = None,
    closed_by: str | None = None,
) -> Piece:
    """With this ending in place of any other. No outcome reopens it."""
    if outcome:
        piece = replace(piece, check=None, due_at=None, waiting_on=None)
    return replace(
        piece,
        outcome=outcome,
        ended_at=at,
        commit=commit,
        release_line=release_line,
        reason=reason,
        closed_by=closed_by,
    )


def _with_content(piece: Piece, work: Current) -> Piece:
    if work.stash:
        return replace(piece, tip=None, stashes=(work.stash,), fingerprint=work.fingerprint)
    return replace(
        piece,
        branch=work.branch,
        worktree=work.worktree or piece.worktree,
        tip=work.tip.commit if work.tip else piece.tip if work.is_gone else None,
        fingerprint=work.fingerprint or piece.fingerprint,
        stashes=(),
    )


def _urgency(finding: Finding, now: float) -> tuple[bool, int, float]:
    late = finding.is_late(now)
    return not late, _SEVERITIES.index(finding.severity) * late, finding.since + finding.limit
