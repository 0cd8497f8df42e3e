"""What the next scan needs in order to tell what became of the work that this one saw."""

from collections.abc import Collection, Iterable

from landwatch.checks.context import Context
from landwatch.checks.discarded_work import still_reported
from landwatch.checks.lost_work import follow
from landwatch.checks.worktrees import remember_worktrees
from landwatch.model.memory import Memory, SeenStash
from landwatch.model.report import Finding


def remember_git(
    context: Context, still_open: Iterable[Finding], scratch: Collection[str]
) -> Memory:
    """Work that was closed is not late, and nothing in a `scratch` worktree is meant to land."""
    facts = context.facts
    late = [
        each
        for each in still_open
        if each.is_late(context.now) and not each.is_gone and each.subject not in scratch
    ]
    edits = {each.subject for each in late if each.about == "edits"}
    others = {each.subject for each in late if each.about not in ("edits", "progress", "worktree")}
    return Memory(
        followed={k: f for k, f in follow(context, others).items() if f.subject not in scratch},
        witnesses=dict.fromkeys(facts.witnesses, True),
        worktrees=remember_worktrees(context, edits),
        stashes={s.commit: SeenStash(s.message[:200], s.commit in others) for s in facts.stashes},
        discarded=still_reported(context),
        trunk=facts.trunk_views,
    )
