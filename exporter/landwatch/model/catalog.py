"""Every check, declared once. Tests hold the rules, the dashboard and the docs against this."""

from typing import Literal

from msgspec import Struct

from landwatch.model.times import DAY, HOUR, MINUTE

Severity = Literal["critical", "warning", "info"]


class Check(Struct, frozen=True):
    name: str
    limit: float
    severity: Severity
    summary: str
    advice: str
    escalates: bool = True
    """Whether a warning pages when it piles up or is left unattended."""

    @property
    def alert(self) -> str:
        return "Landwatch" + self.name.title().replace("_", "")


_DECLARED = (
    Check(
        "unmerged_branch",
        HOUR,
        "warning",
        "A branch has work that is not in trunk",
        "Merge it, push it for review, or close it with a reason.",
    ),
    Check(
        "awaiting_merge",
        DAY,
        "warning",
        "A pushed branch is waiting to be merged",
        "Review and merge it, or close it with a reason.",
        escalates=False,
    ),
    Check(
        "detached_commits",
        HOUR,
        "warning",
        "A worktree has commits that are on no branch",
        "Put them on a branch before the worktree is removed.",
    ),
    Check(
        "dirty_worktree",
        HOUR,
        "warning",
        "A worktree has uncommitted changes that nobody is editing",
        "Commit or discard them.",
    ),
    Check(
        "long_running_work",
        DAY,
        "warning",
        "Work keeps changing and never lands",
        "See whether the agent is going in circles, and land what is ready.",
    ),
    Check(
        "stuck_operation",
        HOUR,
        "warning",
        "A git operation was left half done",
        "Continue it or abort it.",
    ),
    Check(
        "broken_worktree",
        HOUR,
        "warning",
        "A worktree is missing or unreadable",
        "Repair it, or prune it if it is gone for good.",
    ),
    Check(
        "unpushed_trunk",
        HOUR,
        "warning",
        "Trunk has commits that its remote lacks",
        "Push trunk.",
    ),
    Check(
        "lost_work",
        HOUR,
        "warning",
        "Work was deleted before it landed",
        "Recover it before git prunes it, or close it with a reason.",
    ),
    Check(
        "dirty_checkout",
        DAY,
        "info",
        "The main checkout has uncommitted changes",
        "Commit or discard them; an agent may have written outside its worktree.",
    ),
    Check(
        "empty_worktree",
        4 * HOUR,
        "info",
        "A worktree never got a commit or an edit",
        "See whether its agent ever started.",
    ),
    Check(
        "old_stash",
        DAY,
        "info",
        "Work is parked in the stash",
        "Apply it or drop it.",
    ),
    Check(
        "unlanded_task",
        HOUR,
        "critical",
        "A task was reported done and its work is not in trunk",
        "Merge its work, or close it with a reason.",
    ),
    Check(
        "silent_task",
        HOUR,
        "warning",
        "A task has stopped producing output",
        "See whether its agent is alive.",
    ),
    Check(
        "blocked_task",
        30 * MINUTE,
        "warning",
        "A task is blocked or has failed",
        "Answer it, start it again, or close it with a reason.",
    ),
    Check(
        "runaway_task",
        0,
        "critical",
        "A task has passed its deadline or a budget",
        "Stop its agent, or raise the budget.",
    ),
    Check(
        "unclaimed_work",
        HOUR,
        "warning",
        "A worktree has work that no task accounts for",
        "Start a task for it, or close it with a reason.",
    ),
    Check(
        "overdue_job",
        0,  # each job's own `every` and `grace` set the limit
        "critical",
        "A recurring job has not succeeded in time",
        "See whether its scheduler started it, and run it.",
    ),
    Check(
        "failed_job",
        0,
        "warning",
        "A recurring job has failed",
        "Read its output, and run it again.",
    ),
    Check(
        "stalled_supervisor",
        5 * MINUTE,
        "critical",
        "A supervisor has stopped watching its agents",
        "Start its watcher, and read its waiting wakes.",
    ),
)

CHECKS: dict[str, Check] = {check.name: check for check in _DECLARED}
