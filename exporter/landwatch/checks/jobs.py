"""Checks on one recurring job: has it succeeded in time, and did its latest run fail?"""

from msgspec import Struct

from landwatch.checks.context import Context
from landwatch.checks.work import view_of_remote
from landwatch.config.settings import Job
from landwatch.model.declared import JobFacts, JobMemory, JobStatus, Run
from landwatch.model.report import Finding
from landwatch.model.text import shell_command
from landwatch.model.times import format_duration

DEGRADED_IN_A_ROW = 3


class JobResult(Struct, frozen=True):
    """What the checks made of one job."""

    status: JobStatus
    memory: JobMemory
    findings: list[Finding]


def check_job(context: Context, facts: JobFacts) -> JobResult:
    name, runs = facts.name, facts.runs
    job = context.settings.jobs.get(name)
    succeeded_at, success = _success(context, facts, job)
    memory, findings = JobMemory(), []
    if job:
        earlier = context.memory.jobs.get(name, memory)
        memory = JobMemory(min(earlier.first_seen_at or context.now, context.now))
        findings.append(
            context.finding(
                "overdue_job",
                name,
                since=succeeded_at or memory.first_seen_at,
                limit=job.every + job.grace,
                detail=_overdue_detail(context, facts, job, has_succeeded=bool(success)),
                command=_command(context, job),
                fingerprint=success,
            )
        )
    if (run := runs.latest) and (detail := _failure(run, runs.degraded_in_a_row)):
        # One with `lands` may have been put right without the wrapper.
        mended = facts.delivery and (succeeded_at or 0) > (run.ended_at or context.now)
        if not mended:
            findings.append(
                context.finding(
                    "failed_job",
                    name,
                    since=context.clock(f"job failure {name}", run.id, run.ended_at),
                    detail=detail,
                    command=_command(context, None),
                    fingerprint=run.id,
                )
            )
    status = JobStatus(
        name=name, succeeded_at=succeeded_at, latest=runs.latest, running=bool(runs.running)
    )
    return JobResult(status, memory, findings)


def _success(context: Context, facts: JobFacts, job: Job | None) -> tuple[float | None, str]:
    """When it last succeeded, and the commit or run that shows it. With `lands`, only a commit."""
    run, delivery = facts.runs.latest_good, facts.delivery
    if delivery:
        proof, claimed = delivery.commit, delivery.time
    elif run and not (job and job.lands):
        proof, claimed = run.id, run.ended_at or run.started_at
    else:
        return None, ""
    return context.clock(f"job success {facts.name}", proof, claimed), proof


def _overdue_detail(context: Context, facts: JobFacts, job: Job, *, has_succeeded: bool) -> str:
    parts = [f"due every {format_duration(job.every)}"]
    if job.lands:
        found = (
            f"last touched in {facts.delivery.commit[:12]}" if facts.delivery else "never touched"
        )
        parts += [f"{', '.join(job.lands)} {found}", *view_of_remote(context)]
    elif not has_succeeded:
        parts.append("it has never succeeded")
    if facts.runs.running:
        parts.append("a run is under way")
    elif facts.runs.latest:
        parts.append(f"latest run: {facts.runs.latest.outcome}")
    return "; ".join(parts)


def _failure(run: Run, degraded_in_a_row: int) -> str | None:
    if run.outcome in ("failed", "crashed"):
        return f"{run.outcome}: {run.note}" if run.note else f"its latest run {run.outcome}"
    if degraded_in_a_row >= DEGRADED_IN_A_ROW:
        return f"degraded {degraded_in_a_row} times in a row"
    return None


def _command(context: Context, job: Job | None) -> str:
    facts = context.facts
    if job and job.lands:
        trunk = (
            f"{facts.remote.name}/{facts.trunk}" if facts.remote and facts.is_clone else facts.trunk
        )
        return context.git("log", "-3", trunk, "--", *job.lands)
    return shell_command("landwatch", "task", "list", "-C", facts.path)
