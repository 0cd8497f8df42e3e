"""Reports unlanded commits that no ref holds any more, and remembers the tips to follow."""

from collections.abc import Collection, Iterator

from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.checks.work import changed_at, describe, own_commits
from landwatch.model.facts import DeletedWork, Holder, Tip
from landwatch.model.memory import Followed
from landwatch.model.report import Finding
from landwatch.model.text import counted, without_credentials


def check_lost_work(context: Context) -> Iterator[Finding]:
    for deleted in context.facts.deleted:
        tip = deleted.tip
        is_trunk = deleted.subject == context.facts.trunk
        if tip.holder == Holder.REMOTE:
            check, command = "awaiting_merge", ""
            since = context.clock(f"left {tip.commit}", "", tip.changed_at)
            detail = f"now only on the remote; {describe(context, tip.landing)}"
        else:
            check, command = "lost_work", _recovery(context, deleted)
            since = context.clock(f"lost {tip.commit}", "")
            detail = _what_went(context, deleted)
            detail += f"; recover it with: {command}" * bool(command)
        yield context.finding(
            check,
            deleted.subject,
            since=since,
            detail=detail,
            command=command,
            fingerprint=tip.landing.fingerprint,
            branch=deleted.subject if deleted.is_branch and not is_trunk else None,
            worktree=None if deleted.is_branch else deleted.subject,
        )


def follow(context: Context, late: Collection[str]) -> dict[str, Followed]:
    """`late` has the subjects whose commits are late."""
    facts = context.facts
    seen = {each.subject: each for each in context.memory.followed.values() if not each.gone}
    tips = {name: tip for name, tip in facts.branches.items() if tip.landing.pending}
    tips |= {each.path: tip for each in facts.worktrees if (tip := own_commits(each))}
    followed = [each for key, each in context.memory.followed.items() if key in facts.undecided]
    for subject, tip in tips.items():
        before = next((seen[name] for name in (subject, *tip.former_names) if name in seen), None)
        if not tip.landing.commits and before in followed:
            continue  # Git lacks the new commit, so the work is still the earlier one.
        late_commit = before.late_commit if before else None
        followed.append(
            replace(
                _followed(subject, tip, is_branch=subject in facts.branches),
                changed_at=changed_at(context, subject, tip),
                seen_at=before.seen_at
                if before and before.commit == tip.commit
                else facts.listed_at,
                late_commit=tip.commit if subject in late else late_commit,
            )
        )
    followed += (
        replace(
            _followed(each.subject, each.tip, is_branch=each.is_branch),
            gone=True,
            dropped=each.dropped,
            paths=each.paths,
        )
        for each in facts.deleted
    )
    return {f"{each.commit} {each.subject}": each for each in followed}


def _followed(subject: str, tip: Tip, *, is_branch: bool) -> Followed:
    return Followed(
        subject,
        tip.commit,
        is_branch,
        tip.landing.fingerprint,
        tip.changed_at,
        pushed=tip.holder == Holder.REMOTE,
        content=tip.landing.content,
        base=tip.landing.base,
        former_names=tip.former_names,
    )


def _what_went(context: Context, deleted: DeletedWork) -> str:
    tip = deleted.tip
    if not deleted.dropped or not tip.landing.commits:
        return f"deleted at {tip.commit}; {describe(context, tip.landing)}"
    how = "trunk was rewound" if deleted.subject == context.facts.trunk else "it was reset"
    return f"{how} from {tip.commit}, which dropped {counted(len(deleted.dropped), 'commit')}"


def _recovery(context: Context, deleted: DeletedWork) -> str:
    commit = deleted.tip.commit
    if not deleted.tip.landing.commits:
        return ""  # Git has pruned it.
    facts, wanted = context.facts, f"{deleted.subject}/"
    # Git cannot have both `agent` and `agent/next`.
    taken = (f"{name}/" for name in (*facts.branches, *facts.release_lines, facts.trunk))
    clashes = (name.startswith(wanted) or wanted.startswith(name) for name in taken)
    name_is_free = deleted.is_branch and not any(clashes)
    name = (
        deleted.subject
        if name_is_free and deleted.subject[0] != "-"
        else f"recovered/{commit[:12]}"
    )
    if deleted.kept_in:
        return context.git("fetch", deleted.kept_in, f"{commit}:refs/heads/{name}")
    if context.facts.is_clone:
        return context.git("branch", name, commit)
    return context.git(
        "push", without_credentials(context.settings.url or ""), f"{commit}:refs/heads/{name}"
    )
