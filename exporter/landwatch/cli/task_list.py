"""What `landwatch task list` prints."""

import sys
import time

import msgspec

from landwatch.cli.columns import aligned, say
from landwatch.config.settings import Config
from landwatch.model.declared import JobStatus, TaskStatus
from landwatch.model.report import Finding, RepoReport
from landwatch.model.report_json import VERSION
from landwatch.model.text import counted
from landwatch.model.times import format_duration, format_time
from landwatch.scanner.discovery import find_target
from landwatch.scanner.look import look_at


def show_tasks(config: Config, *, as_json: bool) -> None:
    with look_at(find_target(config), config) as (report, _):
        now = time.time()
    findings: dict[str, list[Finding]] = {}
    for finding in report.findings:
        if finding.about == "task":
            findings.setdefault(finding.subject, []).append(finding)
    tasks = [(task, findings.get(task.id, [])) for task in report.declared.tasks]
    if as_json:
        document = {
            "version": VERSION,
            "repo": report.name,
            "tasks": [_task_json(task, own, now) for task, own in tasks],
            "jobs": [_job_json(job) for job in report.declared.jobs],
            "skipped_ledger_lines": report.skipped_ledger_lines,
        }
        sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
    else:
        _print(report, [_task_row(task, own, now) for task, own in tasks], now)


def _print(report: RepoReport, rows: list[tuple[str, ...]], now: float) -> None:
    header = ("TASK", "STATE", "FOR", "LATE", "WHERE", "")
    lines = aligned([header, *rows]) if rows else ["No task is open, and none ended lately."]
    if unlisted := sum(report.declared.by_state.values()) - len(rows):
        lines.append(f"and {unlisted:,} more that ended earlier")
    if jobs := [_job_row(job, now) for job in report.declared.jobs]:
        lines += ["", *aligned([("JOB", "LAST SUCCESS", "LATEST RUN", ""), *jobs])]
    if report.skipped_ledger_lines:
        lines += ["", f"{counted(report.skipped_ledger_lines, 'ledger line')} could not be read."]
    for line in lines:
        say(line)


def _task_row(task: TaskStatus, findings: list[Finding], now: float) -> tuple[str, ...]:
    late = [finding for finding in findings if finding.is_late(now)]
    return (
        task.id,
        task.state,
        format_duration(now - task.since),
        ", ".join(finding.check for finding in late),
        task.expect_file or task.branch or task.worktree or "",
        "; ".join(finding.detail for finding in late or findings) or task.note,
    )


def _job_row(job: JobStatus, now: float) -> tuple[str, ...]:
    success = f"{format_duration(now - job.succeeded_at)} ago" if job.succeeded_at else "never"
    if job.running or not job.latest:
        return job.name, success, "running" if job.running else "none", ""
    ago = format_duration(now - job.latest.started_at)
    return job.name, success, f"{job.latest.outcome}, {ago} ago", job.latest.note


def _task_json(task: TaskStatus, findings: list[Finding], now: float) -> dict[str, object]:
    return {
        "id": task.id,
        "state": task.state,
        "since": format_time(task.since),
        "late": [finding.check for finding in findings if finding.is_late(now)],
        "branch": task.branch,
        "worktree": task.worktree,
        "expect_file": task.expect_file,
        "commit": task.commit,
        "note": task.note,
        "agent": task.agent,
        "attempts": task.attempts,
        "tokens": task.tokens,
        "cost": task.cost,
    }


def _job_json(job: JobStatus) -> dict[str, object]:
    run = job.latest
    return {
        "name": job.name,
        "succeeded_at": format_time(job.succeeded_at) if job.succeeded_at else None,
        "running": job.running,
        "latest_run": run
        and {
            "started_at": format_time(run.started_at),
            "duration_seconds": run.ended_at and round(run.ended_at - run.started_at, 3),
            "outcome": run.outcome,
            "note": run.note,
        },
    }
