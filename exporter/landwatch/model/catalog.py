"""Every check, declared once. Tests hold the rules, the dashboard and the docs against this."""

from typing import Literal

from msgspec import Struct

from landwatch.model.times import DAY, HOUR, MINUTE

Severity = Literal["critical", "warning", "info"]
Topic = Literal[
    "commits", "edits", "progress", "worktree", "repository", "task", "job", "supervisor"
]


class Check(Struct, frozen=True):
    """One kind of finding, with its default limit in seconds and the words of its alert."""

    name: str
    limit: float
    severity: Severity
    summary: str
    advice: str
    about: Topic
    """What it looks at. Work moves between the checks about `commits` as it is pushed or lost."""
    escalates: bool = True
    """Whether a warning pages when it piles up or is left unattended."""
    is_gone: bool = False
    """Whether its work has disappeared. A late task never stands in for such a finding."""
    is_pushed: bool = False
    """Whether it is about a pushed branch, which every clone of the remote may report."""
    needs_forge: bool = False
    """Whether it runs only on a repository whose forge is read."""
    age_gauge: tuple[str, str] | None = None
    """A gauge of its own that also has its age, and the label that holds the subject there."""

    @property
    def alert(self) -> str:
        return "Landwatch" + self.name.title().replace("_", "")


_BRANCH_AGE = ("unmerged_branch_age_seconds", "branch")
_DECLARED = (
    Check(
        "unmerged_branch",
        HOUR,
        "warning",
        "A branch has work that is not in trunk",
        "Merge it, push it for review, or close it with a reason.",
        about="commits",
        age_gauge=_BRANCH_AGE,
    ),
    Check(
        "awaiting_merge",
        DAY,
        "warning",
        "A pushed branch is waiting to be merged",
        "Review and merge it, or close it with a reason.",
        about="commits",
        age_gauge=_BRANCH_AGE,
        escalates=False,
        is_pushed=True,
    ),
    Check(
        "no_pull_request",
        HOUR,
        "warning",
        "A pushed branch has no pull request",
        "Open a pull request, or close it with a reason.",
        about="commits",
        age_gauge=_BRANCH_AGE,
        escalates=False,
        is_pushed=True,
        needs_forge=True,
    ),
    Check(
        "blocked_pull_request",
        HOUR,
        "warning",
        "A pull request cannot be merged as it is",
        "Mend what blocks it, or close the pull request.",
        about="commits",
        age_gauge=_BRANCH_AGE,
        escalates=False,
        is_pushed=True,
        needs_forge=True,
    ),
    Check(
        "ready_to_merge",
        4 * HOUR,
        "warning",
        "A pull request is approved and nobody merges it",
        "Merge it.",
        about="commits",
        age_gauge=_BRANCH_AGE,
        escalates=False,
        is_pushed=True,
        needs_forge=True,
    ),
    Check(
        "stranded_work",
        HOUR,
        "warning",
        "A pull request was merged and its work is not in trunk",
        "Open a new pull request that takes the work to trunk.",
        about="commits",
        age_gauge=_BRANCH_AGE,
        is_pushed=True,
        needs_forge=True,
    ),
    Check(
        "detached_commits",
        HOUR,
        "warning",
        "A worktree has commits that are on no branch",
        "Put them on a branch before the worktree is removed.",
        about="commits",
    ),
    Check(
        "dirty_worktree",
        HOUR,
        "warning",
        "A worktree has uncommitted changes that nobody is editing",
        "Commit or discard them.",
        about="edits",
        age_gauge=("dirty_worktree_idle_seconds", "worktree"),
    ),
    Check(
        "long_running_work",
        DAY,
        "warning",
        "Work keeps changing and never lands",
        "See whether the agent is going in circles, and land what is ready.",
        about="progress",
    ),
    Check(
        "stuck_operation",
        HOUR,
        "warning",
        "A git operation was left half done",
        "Continue it or abort it.",
        about="worktree",
    ),
    Check(
        "broken_worktree",
        HOUR,
        "warning",
        "A worktree is missing or unreadable",
        "Repair it, or prune it if it is gone for good.",
        about="worktree",
    ),
    Check(
        "unpushed_trunk",
        HOUR,
        "warning",
        "Trunk has commits that its remote lacks",
        "Push trunk.",
        about="repository",
    ),
    Check(
        "lost_work",
        HOUR,
        "warning",
        "Work was deleted before it landed",
        "Recover it before git prunes it, or close it with a reason.",
        about="commits",
        is_gone=True,
    ),
    Check(
        "discarded_work",
        0,
        "info",
        "Late work was discarded",
        "Recover it if that was a mistake. Otherwise this ends by itself after a day.",
        about="edits",
        is_gone=True,
    ),
    Check(
        "dirty_checkout",
        DAY,
        "info",
        "The main checkout has uncommitted changes",
        "Commit or discard them; an agent may have written outside its worktree.",
        about="edits",
    ),
    Check(
        "empty_worktree",
        4 * HOUR,
        "info",
        "A worktree never got a commit or an edit",
        "See whether its agent ever started.",
        about="worktree",
    ),
    Check(
        "old_stash",
        DAY,
        "info",
        "Work is parked in the stash",
        "Apply it or drop it.",
        about="repository",
    ),
    Check(
        "unlanded_task",
        HOUR,
        "critical",
        "A task was reported done and its work is not in trunk",
        "Merge its work, or close it with a reason.",
        about="task",
    ),
    Check(
        "silent_task",
        HOUR,
        "warning",
        "A task has stopped producing output",
        "See whether its agent is alive.",
        about="task",
    ),
    Check(
        "blocked_task",
        30 * MINUTE,
        "warning",
        "A task is blocked or has failed",
        "Answer it, start it again, or close it with a reason.",
        about="task",
    ),
    Check(
        "runaway_task",
        0,
        "critical",
        "A task has passed its deadline or a budget",
        "Stop its agent, or raise the budget.",
        about="task",
    ),
    Check(
        "unclaimed_work",
        HOUR,
        "warning",
        "A worktree has work that no task accounts for",
        "Start a task for it, or close it with a reason.",
        about="worktree",
    ),
    Check(
        "overdue_job",
        0,  # each job's own `every` and `grace` set the limit
        "critical",
        "A recurring job has not succeeded in time",
        "See whether its scheduler started it, and run it.",
        about="job",
    ),
    Check(
        "failed_job",
        0,
        "warning",
        "A recurring job has failed",
        "Read its output, and run it again.",
        about="job",
    ),
    Check(
        "stalled_supervisor",
        5 * MINUTE,
        "critical",
        "A supervisor has stopped watching its agents",
        "Start its watcher, and read its waiting wakes.",
        about="supervisor",
    ),
)

CHECKS: dict[str, Check] = {check.name: check for check in _DECLARED}


def checks_about(*topics: Topic) -> frozenset[str]:
    """The names of the checks on any of these topics."""
    return frozenset(check.name for check in _DECLARED if check.about in topics)
