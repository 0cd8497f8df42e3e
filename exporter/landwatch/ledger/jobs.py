"""Folds job events into each job's latest runs."""

from msgspec.structs import replace

from landwatch.ledger.events import Event
from landwatch.ledger.tasks import MAX_NOTE_LENGTH
from landwatch.model.declared import JobRuns, Run


def apply_job_event(runs: JobRuns, event: Event) -> JobRuns:
    if event.type == "job.started":
        run = Run(id=str(event.id), started_at=event.at, host=event.host, boot=event.boot)
        return replace(crashed(runs), running=run)
    started_at = runs.running.started_at if runs.running else event.at
    if event.duration_seconds is not None:
        started_at = max(event.at - event.duration_seconds, 0)
    run = Run(
        id=runs.running.id if runs.running else str(event.id),
        started_at=started_at,
        ended_at=event.at,
        outcome=event.outcome,
        note=(event.note or "")[:MAX_NOTE_LENGTH],
    )
    return _ended(runs, run)


def crashed(runs: JobRuns) -> JobRuns:
    """Give up on a run that never reported its end."""
    if not runs.running:
        return runs
    note = "it was killed, or its machine went down"
    return _ended(runs, replace(runs.running, outcome="crashed", note=note))


def _ended(runs: JobRuns, run: Run) -> JobRuns:
    return JobRuns(
        latest=run,
        latest_good=run if run.outcome in ("success", "degraded") else runs.latest_good,
        degraded_in_a_row=runs.degraded_in_a_row + 1 if run.outcome == "degraded" else 0,
    )
