"""The public JSON form of a report. Keys may be added; none changes or goes."""

from typing import Any

import msgspec

from landwatch.model.report import ClosedFinding, Finding, RepoReport, Report, by_urgency
from landwatch.model.times import format_time

VERSION = 1


def encode_report(report: Report, now: float) -> bytes:
    document = {
        "version": VERSION,
        "repos": [_repo(repo, now) for repo in report.repos],
        "state_error": report.state_error,
    }
    return msgspec.json.encode(document) + b"\n"


def finding_json(finding: Finding, now: float) -> dict[str, Any]:
    return {
        "check": finding.check,
        "subject": finding.subject,
        "severity": finding.severity,
        "since": format_time(finding.since),
        "age_seconds": int(finding.age(now)),
        "limit_seconds": int(finding.limit),
        "late": finding.is_late(now),
        "detail": finding.detail,
        "command": finding.command,
        "labels": finding.labels,
        "reason": finding.reason,
        "waiting_on": finding.waiting_on,
        "pull_request": finding.pull_request and msgspec.structs.asdict(finding.pull_request),
        "agent": finding.agent,
        "author": finding.author,
        "taken_by": finding.taken_by,
        "taken_until": _optional_time(finding.taken_until),
    }


def _repo(repo: RepoReport, now: float) -> dict[str, Any]:
    return {
        "name": repo.name,
        "path": repo.path,
        "trunk": repo.trunk,
        "release_branches": repo.release_branches,
        "scanned_at": _optional_time(repo.scanned_at),
        "ok": repo.ok,
        "error": repo.error,
        "checks": repo.checks,
        "findings": [finding_json(finding, now) for finding in by_urgency(repo.findings, now)],
        "closed": [_closed(closed) for closed in repo.closed],
        "reclaimable": [
            {
                "path": worktree.path,
                "branch": worktree.branch,
                "size_bytes": worktree.size,
                "ignored": worktree.ignored,
                "command": worktree.command,
            }
            for worktree in repo.removable
        ],
        "fetch": repo.fetch
        and {"succeeded_at": _optional_time(repo.fetch.succeeded_at), "error": repo.fetch.error},
        "forge": repo.forge
        and {
            "url": repo.forge.url,
            "read_at": _optional_time(repo.forge.read_at),
            "error": repo.forge.error,
        },
        "caps": repo.caps,
        "skipped_ledger_lines": repo.skipped_ledger_lines,
    }


def _closed(closed: ClosedFinding) -> dict[str, Any]:
    return {
        "check": closed.finding.check,
        "subject": closed.finding.subject,
        "reason": closed.closure.reason,
        "by": closed.closure.by,
        "closed_at": format_time(closed.closure.time),
        "until": _optional_time(closed.closure.until),
        "false_alarm": closed.closure.false_alarm,
    }


def _optional_time(timestamp: float | None) -> str | None:
    return None if timestamp is None else format_time(timestamp)
