"""Reports late work that was thrown away without ever being a branch's whole work."""

import hashlib
from collections.abc import Iterator

from landwatch.checks.context import Context
from landwatch.model.facts import DiscardedWork
from landwatch.model.report import Finding
from landwatch.model.text import counted
from landwatch.model.times import DAY

_REPORTED_FOR = DAY
_MAX_NAMED = 3


def check_discarded_work(context: Context) -> Iterator[Finding]:
    by_subject: dict[str, dict[str, DiscardedWork]] = {}
    for key, work in still_reported(context).items():
        by_subject.setdefault(work.subject, {})[key] = work
    for subject, works in by_subject.items():
        keys = sorted(works, key=lambda key: -_noticed_at(context, key))
        newest = works[keys[0]]
        details = [_describe(context, works[key]) for key in keys[:_MAX_NAMED]]
        details += [f"and {len(keys) - _MAX_NAMED} more"] * (len(keys) > _MAX_NAMED)
        yield context.finding(
            "discarded_work",
            subject,
            since=_noticed_at(context, keys[0]),
            detail="; ".join(details),
            command=_recovery(context, newest),
            fingerprint=keys[0],
            branch=newest.branch,
            worktree=subject if subject.startswith("/") else None,
        )


def still_reported(context: Context) -> dict[str, DiscardedWork]:
    """People discard things on purpose, so each is forgotten after a day."""
    works = {_key(work): work for work in context.facts.discarded}
    return {k: w for k, w in works.items() if context.now - _noticed_at(context, k) < _REPORTED_FOR}


def _key(work: DiscardedWork) -> str:
    identity = ascii((work.subject, work.title, work.paths, sorted(work.blobs.items())))
    return hashlib.sha256(identity.encode()).hexdigest()[:24]


def _noticed_at(context: Context, key: str) -> float:
    return context.clock(f"discarded {key}", "")


def _describe(context: Context, work: DiscardedWork) -> str:
    names = ", ".join(work.paths[:_MAX_NAMED]) + ", …" * (len(work.paths) > _MAX_NAMED)
    if work.of == "edits":
        what = f"{counted(work.files, 'uncommitted file')} discarded ({names})"
    elif work.of == "stash":
        what = f"the stash entry was dropped ({work.title})"
    else:
        what = f"a rebase or a merge left out a commit ({work.title})"
    if command := _recovery(context, work):
        part = work.in_git[0] if work.in_git and not work.commit else "it"
        return f"{what}; recover {part} with: {command}"
    return f"{what}; git has no copy"


def _recovery(context: Context, work: DiscardedWork) -> str:
    if work.commit and work.of == "stash":
        return context.git("stash", "store", "--message", work.title, work.commit)
    if work.commit:
        return context.git("branch", f"recovered/{work.commit[:12]}", work.commit)
    return context.git("show", work.blobs[work.in_git[0]]) if work.in_git else ""
