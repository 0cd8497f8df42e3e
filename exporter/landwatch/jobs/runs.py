"""Runs a recurring job once, and records how it went."""

import time
from collections.abc import Callable

from msgspec import Struct

from landwatch.harnesses.processes import boot_id
from landwatch.jobs.locks import job_lock
from landwatch.jobs.process import Exit, Processes
from landwatch.ledger.append import append_event, host_name
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import JobRuns, Outcome
from landwatch.model.errors import LandwatchError

PERIODS = {"hour": "%Y-%m-%d %H", "day": "%Y-%m-%d", "week": "%G-%V"}


class RunRequest(Struct, frozen=True, kw_only=True):
    """What `landwatch run` was asked to do."""

    job: str
    command: tuple[str, ...]
    timeout: float | None = None
    once_per: str | None = None
    gate: str | None = None
    degraded: tuple[int, ...] = ()


def run_job(ledger: Ledger, request: RunRequest, tell: Callable[[str], None]) -> int:
    """Return the status to exit with. The job runs even if the ledger cannot be written."""
    ledger_dir = ledger.directory

    def record(type: str, **fields: object) -> bool:
        try:
            append_event(ledger_dir, type, job=request.job, **fields)
        except LandwatchError as error:
            tell(str(error))
            return False
        return True

    with job_lock(ledger_dir, request.job) as lock:
        if request.once_per and _has_run(ledger, request.job, PERIODS[request.once_per]):
            tell(f"{request.job} has already run this {request.once_per}, so it was not started")
            return 0
        processes = Processes(request.timeout, lock)
        with processes.forwarding_signals():
            record("job.started", host=host_name(), boot=boot_id())
            began = time.monotonic()
            outcome, status, note = _perform(processes, request, tell)
            recorded = record(
                "job.finished",
                outcome=outcome,
                duration_seconds=round(time.monotonic() - began, 3),
                exit_code=status,
                note=note,
            )
    return status or (0 if recorded else LandwatchError.exit_code)


def _has_run(ledger: Ledger, job: str, period: str) -> bool:
    ledger.refresh()
    run = ledger.jobs.get(job, JobRuns()).latest_good
    now = time.strftime(period)
    return run is not None and time.strftime(period, time.localtime(run.started_at)) == now


def _perform(
    processes: Processes, request: RunRequest, tell: Callable[[str], None]
) -> tuple[Outcome, int, str]:
    ended = processes.run(request.command)
    outcome, note = _outcome(ended, request.degraded), f"it {ended.description}"
    if not ended.chosen:
        tell(f"{request.job}: {request.command[0]} {ended.description}")
    if request.gate and outcome in ("success", "degraded"):
        gate = processes.run(("/bin/sh", "-c", request.gate))
        if gate.status:
            tell(f"{request.job} has failed: its gate {gate.description}")
            return "failed", gate.status, f"its gate {gate.description}"
    return outcome, ended.status, note


def _outcome(ended: Exit, degraded: tuple[int, ...]) -> Outcome:
    if ended.killed:
        return "crashed"
    if ended.chosen and ended.status in degraded:
        return "degraded"
    return "failed" if ended.status else "success"
