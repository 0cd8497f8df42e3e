"""Accounts for everything that the last scan saw and this one does not."""

from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.branches.lookups import Lookups
from landwatch.git.missing.branches import MissingCommits
from landwatch.git.missing.places import Places
from landwatch.git.missing.uncommitted import MissingEdits
from landwatch.model.facts import GitFacts, Outcome
from landwatch.model.memory import Memory


def with_missing_work(
    facts: GitFacts, lookups: Lookups, settings: RepoSettings, memory: Memory
) -> GitFacts:
    """Add the endings, the deleted work and the discarded work to the facts of what is there."""
    places = Places(lookups, facts, memory)
    commits = MissingCommits(places, settings)
    edits = MissingEdits(places, lost=(each.tip.commit for each in commits.deleted))

    branches = dict(facts.branches)
    former_names = {each.subject: each.former_names for each in memory.followed.values()}
    for ending in commits.endings:
        tip = branches.get(ending.moved_to or "")
        if tip and ending.outcome == Outcome.MOVED and tip.commit == ending.commit:
            names = (*tip.former_names, *former_names.get(ending.subject, ()), ending.subject)
            names = tuple(name for name in dict.fromkeys(names) if name not in branches)
            branches[ending.moved_to or ""] = replace(tip, former_names=names)

    # What the remote has under a branch's name now replaces what it had before.
    on_remote = {each.subject for each in facts.deleted}
    deleted = {
        (each.subject, each.tip.commit): each
        for each in commits.deleted
        if each.subject not in on_remote or each.tip.commit not in lookups.pushed
    }
    return replace(
        facts,
        branches=branches,
        worktrees=tuple(
            replace(each, edits_were_committed=True) if each.path in edits.committed else each
            for each in facts.worktrees
        ),
        deleted=(*facts.deleted, *deleted.values()),
        discarded=(*edits.discarded, *commits.skipped),
        endings=(*commits.endings, *edits.endings),
        undecided=tuple(commits.undecided),
        witnesses=tuple(sorted({*facts.witnesses, *commits.witnesses})),
    )
