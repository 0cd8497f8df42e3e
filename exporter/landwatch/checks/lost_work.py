"""Follows unlanded work after its branch or worktree is deleted."""

from collections.abc import Iterator

from landwatch.checks.context import Context
from landwatch.checks.work import changed_at, describe, own_commits
from landwatch.model.facts import DeletedWork, Holder, Tip
from landwatch.model.memory import Followed
from landwatch.model.report import Finding
from landwatch.model.text import without_credentials


def check_lost_work(context: Context) -> Iterator[Finding]:
    for deleted in context.facts.deleted:
        tip = deleted.tip
        if tip.holder == Holder.REMOTE:
            check, command = "awaiting_merge", ""
            since = context.clock(f"left {tip.commit}", "", tip.changed_at)
            detail = f"now only on the remote; {describe(context, tip.landing)}"
        else:
            check, command = "lost_work", _recovery(context, deleted)
            since = context.clock(f"lost {tip.commit}", "")
            detail = f"deleted at {tip.commit}; {describe(context, tip.landing)}"
            detail += f"; recover it with: {command}" * bool(command)
        yield context.finding(
            check,
            deleted.subject,
            since=since,
            detail=detail,
            command=command,
            fingerprint=tip.landing.fingerprint,
            branch=deleted.subject if deleted.is_branch else None,
            worktree=None if deleted.is_branch else deleted.subject,
        )


def follow(context: Context) -> dict[str, Followed]:
    facts = context.facts
    followed = [
        _followed(name, tip, changed_at(context, name, tip), is_branch=True)
        for name, tip in facts.branches.items()
        if tip.landing.pending
    ]
    followed += (
        _followed(worktree.path, tip, changed_at(context, worktree.path, tip), is_branch=False)
        for worktree in facts.worktrees
        if (tip := own_commits(worktree))
    )
    followed += (
        _followed(each.subject, each.tip, each.tip.changed_at, is_branch=each.is_branch, gone=True)
        for each in facts.deleted
    )
    return {f"{each.commit} {each.subject}": each for each in followed}


def _followed(
    subject: str, tip: Tip, since: float, *, is_branch: bool, gone: bool = False
) -> Followed:
    pushed = tip.holder == Holder.REMOTE
    return Followed(subject, tip.commit, is_branch, tip.landing.fingerprint, since, pushed, gone)


def _recovery(context: Context, deleted: DeletedWork) -> str:
    commit = deleted.tip.commit
    if not deleted.tip.landing.commits:
        return ""  # Git has pruned it.
    name_is_free = deleted.is_branch and deleted.subject not in context.facts.branches
    name = (
        deleted.subject
        if name_is_free and deleted.subject[0] != "-"
        else f"recovered/{commit[:12]}"
    )
    if context.facts.is_clone:
        return context.git("branch", name, commit)
    return context.git(
        "push", without_credentials(context.settings.url or ""), f"{commit}:refs/heads/{name}"
    )
