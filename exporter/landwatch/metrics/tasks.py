"""The metrics of tasks and recurring jobs."""

from collections.abc import Callable, Iterator
from typing import get_args

from prometheus_client import Metric
from prometheus_client.registry import Collector

from landwatch.metrics.families import Families
from landwatch.model.declared import DeclaredSummary, JobStatus, Outcome, TaskState
from landwatch.model.report import Report

GAUGES = {
    "tasks": "Tasks by state: all that are open, and those that ended in the last 7 days.",
    "task_done_to_landed_seconds": "Time from a done report to its landing, over the last 7 days.",
    "task_first_attempt_success_ratio": "The share of first attempts that were verified.",
    "task_tokens_per_verified": "Mean tokens of a verified task, its failed attempts included.",
    "task_cost_per_verified": "Mean cost of a verified task, in the unit that it was reported in.",
    "job_last_success_timestamp_seconds": "When a job last succeeded; 0 before the first time.",
    "job_last_run_timestamp_seconds": "When a job's latest finished run started.",
    "job_last_run_duration_seconds": "How long a job's latest finished run took.",
    "job_last_run_outcome": "Whether a job's latest finished run had this outcome.",
    "job_running": "Whether a run of a job is under way.",
}


class TaskCollector(Collector):
    """The metrics of tasks and recurring jobs."""

    def __init__(self, report: Callable[[], Report]) -> None:
        self._report = report

    def collect(self) -> Iterator[Metric]:
        gauges = Families(GAUGES)
        for repo in self._report().repos:
            if repo.scanned_at is None:
                continue  # Zero tasks would read as an answer, and nobody has looked yet.
            labels = {**repo.labels, "repo": repo.name}
            _add_tasks(gauges, repo.declared, labels)
            for job in repo.declared.jobs:
                # Not `job`, which is Prometheus's own label for the scrape.
                _add_job(gauges, job, {**labels, "job_name": job.name})
        yield from gauges


def _add_tasks(gauges: Families, summary: DeclaredSummary, labels: dict[str, str]) -> None:
    for state in get_args(TaskState):
        gauges.add("tasks", {**labels, "state": state}, summary.by_state.get(state, 0))
    for stat, seconds in summary.done_to_landed.items():
        gauges.add("task_done_to_landed_seconds", {**labels, "stat": stat}, seconds)
    for name, value in (
        ("task_first_attempt_success_ratio", summary.first_attempt_success),
        ("task_tokens_per_verified", summary.tokens_per_verified),
        ("task_cost_per_verified", summary.cost_per_verified),
    ):
        if value is not None:
            gauges.add(name, labels, value)


def _add_job(gauges: Families, job: JobStatus, labels: dict[str, str]) -> None:
    gauges.add("job_last_success_timestamp_seconds", labels, job.succeeded_at or 0)
    gauges.add("job_running", labels, job.running)
    if run := job.latest:
        gauges.add("job_last_run_timestamp_seconds", labels, run.started_at)
        if run.ended_at is not None:
            gauges.add("job_last_run_duration_seconds", labels, run.ended_at - run.started_at)
        for outcome in get_args(Outcome):
            gauges.add(
                "job_last_run_outcome", {**labels, "outcome": outcome}, run.outcome == outcome
            )
