"""The report's public JSON form. Keys may be added; none changes or goes."""

from typing import Any

import msgspec

from landwatch.model.report import Closure, RepoReport
from landwatch.model.report_json import finding_json
from landwatch.model.silences import Silence
from landwatch.model.times import format_time
from landwatch.model.work import Piece
from landwatch.report.statistics import was_late
from landwatch.report.work import WorkReport

VERSION = 1


def as_json(work: WorkReport) -> bytes:
    now = work.until
    document = {
        "version": VERSION,
        "since": format_time(work.since),
        "until": format_time(now),
        "summary": work.headline.headline,
        "repos": [
            {"name": repo.name, "path": repo.path, "scanned_at": _time(repo.scanned_at)}
            for repo in work.scans.repos
        ],
        "complete": not work.gaps and not any(problem.blinding for problem in work.problems),
        "problems": [
            {"repo": problem.repo or None, "title": problem.title, "detail": problem.detail}
            for problem in work.problems
        ],
        "findings": [
            {"repo": repo.name, **finding_json(finding, now)}
            for repo, finding in work.late + work.missing
        ],
        "open": [_open(repo, piece, now) for repo, piece in work.open],
        "ended": [_ended(repo, piece) for repo, piece in work.ended],
        "closures": [_closure(repo, closure) for repo, closure in work.closures],
        "gaps": [
            {
                "repo": gap.repo.name,
                "from": format_time(gap.start),
                "to": format_time(gap.end),
                "before_first_scan": gap.before_first_scan,
            }
            for gap in work.gaps
        ],
        "silences": [_silence(silence) for silence in work.silences],
        "agents": work.agents,
        "checks": work.checks,
    }
    return msgspec.json.encode(document) + b"\n"


def _piece(repo: RepoReport, piece: Piece) -> dict[str, Any]:
    return {
        "repo": repo.name,
        "subject": piece.subject,
        "agent": piece.agent,
        "id": piece.id,
        "branch": piece.branch,
        "worktree": piece.worktree,
        "task": piece.task,
        "pull_request": piece.pull_request,
        "author": piece.author,
        "cost": piece.cost,
        "opened_at": format_time(piece.opened_at),
        "late_at": _time(piece.late_at),
        "taken_at": _time(piece.taken_at),
    }


def _open(repo: RepoReport, piece: Piece, now: float) -> dict[str, Any]:
    return _piece(repo, piece) | {
        "check": piece.check,
        "late": piece.is_late(now),
        "waiting_on": piece.waiting_on,
        "taken_by": piece.holder(now),
    }


def _ended(repo: RepoReport, piece: Piece) -> dict[str, Any]:
    took = piece.time_to_land
    return _piece(repo, piece) | {
        "outcome": piece.outcome,
        "ended_at": _time(piece.ended_at),
        "commit": piece.commit,
        "release_line": piece.release_line,
        "seconds_to_land": None if took is None else int(took),
        "was_late": was_late(piece),
        "reason": piece.reason,
        "by": piece.closed_by,
        "false_alarm": piece.false_alarm,
    }


def _closure(repo: RepoReport, closure: Closure) -> dict[str, Any]:
    return {
        "repo": repo.name,
        "subject": closure.subject,
        "check": closure.check,
        "reason": closure.reason,
        "by": closure.by,
        "closed_at": format_time(closure.time),
        "until": _time(closure.until),
        "false_alarm": closure.false_alarm,
    }


def _silence(silence: Silence) -> dict[str, Any]:
    return {
        "matchers": silence.selector,
        "by": silence.created_by,
        "comment": silence.comment,
        "until": format_time(silence.ends_at),
    }


def _time(timestamp: float | None) -> str | None:
    return None if timestamp is None else format_time(timestamp)
