"""Says why pushed work has not landed, and whose move it is."""

from collections.abc import Sequence

from msgspec import Struct

from landwatch.checks.conflicts import describe_conflicts
from landwatch.model.forges import Details, PullRequest, PushedWork
from landwatch.model.report import WaitingOn
from landwatch.model.times import HOUR, format_duration

STUCK_AFTER = 2 * HOUR
_LISTED_NAMES = 5
_CHECK_AND_MOVE: dict[str, tuple[str, WaitingOn]] = {
    "no_pull_request": ("no_pull_request", "author"),
    "conflict": ("blocked_pull_request", "author"),
    "checks_failed": ("blocked_pull_request", "author"),
    "changes_requested": ("blocked_pull_request", "author"),
    "checks_stuck": ("blocked_pull_request", "checks"),
    "ready": ("ready_to_merge", "maintainer"),
    "draft": ("awaiting_merge", "author"),
    "unreviewed": ("awaiting_merge", "reviewer"),
    "checks_running": ("awaiting_merge", "checks"),
    "queued": ("awaiting_merge", "checks"),
    "unknown": ("awaiting_merge", "reviewer"),
    "merged_into_dead_base": ("stranded_work", "maintainer"),
    "commits_after_merge": ("stranded_work", "maintainer"),
}


class State(Struct, frozen=True):
    """Where one branch stands on its forge."""

    check: str
    waiting_on: WaitingOn
    reason: str
    why: str
    """The same in words, with the names of the checks, files or reviewers."""
    since: float
    """The earliest that it can have come to be so."""
    is_timed: bool
    """Whether `since` is when it did."""


def state_of(work: PushedWork, trunk: str, now: float) -> State:
    pull = work.pull_request
    if pull and pull.summary.state == "open":
        return _open(work, pull, now)
    if pull and pull.summary.state == "merged":
        return _merged(work, pull, trunk)
    if pull and not (work.carried_by and not pull.is_declined):
        return _closed(pull)
    if work.carried_by:
        why = f"it is part of pull request #{work.carried_by.summary.number}"
        return _state("unreviewed", why, work.carried_by.summary.created_at)
    if not work.is_looked_up:
        return _state("unknown", "the forge has not been asked for its pull request yet", 1)
    return _state("no_pull_request", "it is pushed, and has no pull request", 1)


def _state(reason: str, why: str, since: float, *, is_timed: bool = True) -> State:
    return State(*_CHECK_AND_MOVE[reason], reason, why, since, is_timed)


def _merged(work: PushedWork, pull: PullRequest, trunk: str) -> State:
    summary, at = pull.summary, pull.summary.ended_at
    why = f"pull request #{summary.number} was merged into {summary.base}"
    if not work.is_in_head:
        why = f"it has commits that were pushed after {why}"
    if work.carried_by:
        carrier = work.carried_by.summary.number
        return _state("unreviewed", f"{why}, and #{carrier} would take it to {trunk}", at)
    if work.doubt:
        return _state("unknown", f"{why}, and {work.doubt}", at)
    reason = "merged_into_dead_base" if work.is_in_head else "commits_after_merge"
    lacks = f"{trunk} lacks this work, and no open pull request would take it there"
    return _state(reason, f"{why}; {lacks}", at)


def _closed(pull: PullRequest) -> State:
    details = pull.details or Details()
    if details.closed_by_deletion:
        how = "when its branch or its base was deleted"
    elif details.closed_by:
        how = f"by {details.closed_by}" + ", a bot" * details.closed_by_bot
    else:
        how = "by someone whom the forge does not name"
    why = f"pull request #{pull.summary.number} was closed unmerged {how}"
    return _state("no_pull_request", why, pull.summary.ended_at)


def _open(work: PushedWork, pull: PullRequest, now: float) -> State:
    summary, details = pull.summary, pull.details or Details()
    opened_at = max(summary.created_at, details.ready_at)

    def state(reason: str, why: str, *times: float) -> State:
        since = max([opened_at, *times])
        return _state(reason, f"pull request #{summary.number} {why}", since, is_timed=all(times))

    blockers = _blockers(work, pull)
    if summary.draft:
        return state("draft", ", and ".join(["is a draft", *(why for _, why, _ in blockers)]))
    if blockers:
        reason, _, at = blockers[0]
        return state(reason, ", and ".join(why for _, why, _ in blockers), at)
    if details.checks == "running":
        running = _listed(details.check_names)
        started_at = details.checks_at or max(opened_at, work.tip.changed_at)
        if now - started_at > STUCK_AFTER:
            why = f"has checks that did not finish within {format_duration(STUCK_AFTER)}{running}"
            return state("checks_stuck", why, started_at + STUCK_AFTER)
        return state("checks_running", f"is waiting for its checks{running}", started_at)
    obstacle = summary.obstacle
    if work.has_dead_base:
        obstacle = f"its base {summary.base} has been merged already; retarget it first"
    if summary.queued:
        return state("queued", "is queued to be merged" + f", but {obstacle}" * bool(obstacle), 0)
    if details.review != "approved":
        why = "is waiting for a review" + f", and {obstacle}" * work.has_dead_base
        return state("unreviewed" if pull.details else "unknown", why)
    approved = f"is approved by {_names(details.reviewers)}"
    is_sure = summary.conflict is False or work.conflicts == ()
    if details.checks == "unknown" or obstacle or not is_sure:
        doubt = obstacle or "the forge does not say whether it can be merged"
        return state("unknown", f"{approved}, but {doubt}")
    passed_at = [details.checks_at] if details.checks_at else []
    return state("ready", f"{approved}, and nothing blocks it", details.reviewed_at, *passed_at)


def _blockers(work: PushedWork, pull: PullRequest) -> list[tuple[str, str, float]]:
    """What its author must mend: each as a reason, in words, and since when if that is known."""
    summary, details = pull.summary, pull.details or Details()
    found = []
    if work.conflicts:
        found.append(("conflict", describe_conflicts(work.conflicts, summary.base), 0.0))
    elif summary.conflict:
        found.append(("conflict", f"conflicts with {summary.base}", 0.0))
    if details.checks == "failed":
        why = f"has failed checks{_listed(details.check_names)}"
        found.append(("checks_failed", why, details.checks_at))
    if details.review == "changes_requested":
        why = f"has a review by {_names(details.reviewers)} that requests changes"
        found.append(("changes_requested", why, details.reviewed_at))
    return found


def _listed(names: Sequence[str]) -> str:
    return f" ({_names(names)})" if names else ""


def _names(names: Sequence[str]) -> str:
    more = " and more" * (len(names) > _LISTED_NAMES)
    return ", ".join(names[:_LISTED_NAMES]) + more
