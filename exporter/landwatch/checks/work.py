"""Checks on work in flight: commits that have not landed, and edits that are not committed."""

from collections.abc import Iterator

from landwatch.checks.context import Context
from landwatch.model.facts import Edits, Fate, Holder, Landing, Tip, Worktree
from landwatch.model.report import Finding
from landwatch.model.text import counted
from landwatch.model.times import format_duration


def check_work(context: Context) -> Iterator[Finding]:
    facts = context.facts
    homes: dict[str, list[Worktree]] = {}
    for worktree in facts.worktrees:
        if worktree.branch in facts.branches:
            homes.setdefault(worktree.branch or "", []).append(worktree)
        else:
            yield from _piece_of_work(context, None, own_commits(worktree), [worktree])
    for name, tip in facts.branches.items():
        if tip.landing.pending or name in homes:
            pending = tip if tip.landing.pending else None
            yield from _piece_of_work(context, name, pending, homes.get(name, []))


def own_commits(worktree: Worktree) -> Tip | None:
    """A detached HEAD's unlanded commits, unless it only has someone else's checked out."""
    tip = worktree.detached
    if not tip or not tip.landing.pending or tip.holder == Holder.LOCAL:
        return None
    return tip if tip.holder == Holder.NOTHING or worktree.has_committed else None


def edits_of(context: Context, worktree: Worktree) -> Edits | None:
    """A worktree that cannot be read keeps its last changes: not looking resolves nothing."""
    seen = context.memory.worktrees.get(worktree.path)
    if worktree.broken and seen and not worktree.edits_were_committed:
        return seen.edits
    return worktree.edits


def changed_at(context: Context, subject: str, tip: Tip) -> float:
    return context.clock(f"change {subject}", tip.landing.fingerprint, tip.changed_at)


def describe(context: Context, landing: Landing) -> str:
    parts = []
    if landing.commits:
        files = [counted(landing.files, "file")] if landing.files else []
        parts.append(", ".join([counted(landing.commits, "commit"), *files]))
    if landing.reason:
        parts.append(
            f"cannot tell: {landing.reason}" if landing.fate == Fate.UNKNOWN else landing.reason
        )
    return "; ".join([*parts, *view_of_remote(context)])


def view_of_remote(context: Context) -> list[str]:
    remote = context.facts.remote
    if remote is None or remote.fresh:
        return []
    if remote.seen_at is None:
        return [f"{remote.name} was never fetched"]
    # To the minute, so that the stored report does not change with every scan.
    age = (context.now - remote.seen_at) // 60 * 60
    return [
        f"{remote.name} last fetched {f'{format_duration(age)} ago' if age > 0 else 'just now'}"
    ]


def _piece_of_work(
    context: Context, branch: str | None, tip: Tip | None, worktrees: list[Worktree]
) -> Iterator[Finding]:
    dirty = [(each, edits) for each in worktrees if (edits := edits_of(context, each))]
    findings = [_uncommitted(context, worktree, edits, branch) for worktree, edits in dirty]
    home = worktrees[0].path if worktrees else None
    subject = branch or worktrees[0].path
    # A file that is edited again and again shows only its last edit, so the first is remembered.
    # People keep the main checkout dirty for days, which is no agent going in circles.
    starts = [
        context.clock(f"first edit {worktree.path}", worktree.head or "", edits.oldest_at)
        for worktree, edits in dirty
        if not worktree.is_main
    ]
    if tip:
        first_at = tip.landing.first_at
        starts.append(context.clock(f"first commit {subject}", str(first_at), first_at))
        pushed = tip.holder == Holder.REMOTE
        check = "awaiting_merge" if pushed else "unmerged_branch" if branch else "detached_commits"
        findings.append(
            context.finding(
                check,
                subject,
                since=max([changed_at(context, subject, tip), *(each.since for each in findings)]),
                detail=describe(context, tip.landing),
                fingerprint=tip.landing.fingerprint,
                branch=branch,
                worktree=home,
            )
        )
    yield from findings
    if starts:
        yield from _long_running(context, subject, min(starts), findings)


def _uncommitted(context: Context, worktree: Worktree, edits: Edits, branch: str | None) -> Finding:
    detail = counted(edits.files, "uncommitted file")
    if edits.capped:
        detail = f"over {detail}"
    if edits.filtered:
        detail += f"; {edits.filtered} may only look changed, since clean filters are not run"
    if worktree.broken:
        detail += ", when it could last be read"
    return context.finding(
        "dirty_checkout" if worktree.is_main else "dirty_worktree",
        worktree.path,
        since=context.clock(f"edit {worktree.path}", edits.version, edits.newest_at),
        detail=detail,
        command="" if worktree.broken else context.git("status", at=worktree.path),
        fingerprint=edits.fingerprint,
        branch=branch,
        worktree=worktree.path,
    )


def _long_running(
    context: Context, subject: str, since: float, findings: list[Finding]
) -> Iterator[Finding]:
    last = findings[-1]
    # A pushed branch may rest for a day, and resting is not constant activity.
    pause = context.limit("unmerged_branch" if last.check == "awaiting_merge" else last.check)
    reported = (each for each in findings if each.check in context.settings.checks)
    if last.age(context.now) > pause or any(each.is_late(context.now) for each in reported):
        return
    if context.now - since > min(pause, context.limit("long_running_work")):
        yield context.finding(
            "long_running_work",
            subject,
            since=since,
            detail=f"still changing; {last.detail}",
            fingerprint=last.fingerprint,
            branch=last.branch,
            worktree=last.worktree,
        )
