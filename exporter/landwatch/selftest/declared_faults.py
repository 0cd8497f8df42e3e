"""A fault for each check on tasks and jobs."""

import time

from msgspec.structs import replace

from landwatch.config.settings import Job
from landwatch.ledger.append import append_event
from landwatch.model.text import to_text
from landwatch.model.times import HOUR
from landwatch.selftest.scratch import AGE, Scratch


def plant(scratch: Scratch) -> dict[str, str]:
    """Returns the subject that each check should report."""

    def record(type: str, **fields: object) -> None:
        # By the same moving clock as the commits, or a task would be done before its work.
        append_event(scratch.ledger_dir, type, time=time.time() - AGE, **fields)

    repo = scratch.repo
    for name in ("unlanded", "landed"):
        record("task.started", task=name, branch=f"task/{name}", base="0" * 40)
        repo.branch(f"task/{name}")
        record("task.done", task=name)
    repo.git("merge", "--ff-only", "task/landed")
    scratch.healthy["unlanded_task"] = "landed"
    record("task.started", task="silent")
    record("task.blocked", task="blocked")
    record("task.started", task="runaway", max_tokens=1, tokens=2)
    record("job.finished", job="failing", outcome="failed")
    unclaimed = repo.worktree("unclaimed")
    unclaimed.commit("unclaimed")
    scratch.settings = replace(
        scratch.settings, require_task=True, jobs={"overdue": Job(every=HOUR)}
    )
    return {
        "unlanded_task": "unlanded",
        "silent_task": "silent",
        "blocked_task": "blocked",
        "runaway_task": "runaway",
        "unclaimed_work": to_text(unclaimed.path),
        "overdue_job": "overdue",
        "failed_job": "failing",
    }
