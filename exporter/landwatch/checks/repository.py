"""Checks on the repository as a whole."""

from collections.abc import Iterator

from landwatch.checks.context import Context
from landwatch.checks.work import view_of_remote
from landwatch.model.report import Finding
from landwatch.model.text import counted


def check_repository(context: Context) -> Iterator[Finding]:
    facts = context.facts
    if facts.unpushed and facts.remote:
        unpushed, remote = facts.unpushed, facts.remote
        detail = f"{counted(unpushed.commits, 'commit')} not on {remote.name}"
        if not remote.has_trunk:
            detail += f", which is not known to have {facts.trunk} at all"
        yield context.finding(
            "unpushed_trunk",
            facts.trunk,
            since=context.clock("unpushed", str(unpushed.oldest_authored_at), unpushed.oldest_at),
            detail="; ".join([detail, *view_of_remote(context)]),
            command=context.git("push", "--", remote.name, f"refs/heads/{facts.trunk}"),
            fingerprint=unpushed.tip,
        )
    for stash in facts.stashes:
        yield context.finding(
            "old_stash",
            stash.commit,
            since=context.clock(f"stash {stash.commit}", "", stash.created_at),
            detail=stash.message[:200],
            command=context.git("stash", "show", "--include-untracked", "--patch", stash.commit),
            fingerprint=stash.commit,
        )
