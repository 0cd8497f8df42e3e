"""One poll of one project: brings what is known of its pull requests up to date."""

import time
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from landwatch.forges.interface import MAX_OPEN, Forge, ForgeError, Usage
from landwatch.model.agent_marks import CODING_AGENTS, AgentMarks
from landwatch.model.agents import UNKNOWN, Marks, attribute
from landwatch.model.forges import Details, LastPoll, PullRequest, Summary
from landwatch.model.times import DAY, MINUTE

LOOKBACK = 30 * DAY
"""A pull request that ended earlier is read only if its branch still has unlanded work."""
MAX_UPDATED = 300
"""Pull requests that one poll reads from the list of those that changed."""
_OVERLAP = MINUTE
"""A change may show in the list a little after the time that it is given."""
_DEEPEST_STACK = 10


class Listing(Struct, frozen=True):
    """What is known of one project."""

    poll: LastPoll
    pull_requests: dict[int, PullRequest] = {}


class Interest(Struct, frozen=True, kw_only=True):
    """What a scan needs to know about a project."""

    remote: str
    url: str
    trunk: str
    branches: dict[str, bool]
    """Those with unlanded work, by their names on the forge, and whether each is pushed."""
    follows: Callable[[Summary], bool]
    is_landing_branch: Callable[[str], bool]
    """Whether a name is trunk's or a release line's."""
    agents: Mapping[str, AgentMarks]


def poll(forge: Forge, known: Listing, interest: Interest, usage: Usage) -> Listing:
    """All of it or nothing: a list that was read in part would look like closed pull requests."""
    started_at = time.time()
    if known.poll.url != interest.url:
        known = Listing(LastPoll(url=interest.url))
    summaries, is_complete = _changes(forge, known, interest, started_at)
    looked_up = dict(known.poll.looked_up) if is_complete else {}
    for _ in range(_DEEPEST_STACK):
        wanted = dict.fromkeys(_bases(summaries.values(), interest), True) | interest.branches
        if not (unknown := wanted.keys() - looked_up.keys()):
            break
        has_open = {each.branch for each in summaries.values() if each.state == "open"}
        found = forge.find(sorted(unknown - has_open), interest.trunk)
        summaries = {each.number: each for each in found} | summaries
        looked_up |= wanted

    ended = [each for each in summaries.values() if each.ended_at > started_at - LOOKBACK]
    recent = {each.number for each in sorted(ended, key=lambda s: -s.ended_at)[:MAX_UPDATED]}
    kept = [
        _with_marks_only(each, interest.agents)
        for each in summaries.values()
        if each.head and (each.state == "open" or each.number in recent or each.branch in wanted)
    ]
    return Listing(
        LastPoll(
            url=interest.url,
            read_at=time.time(),
            cursor=started_at + usage.clock_offset - _OVERLAP,
            looked_up=wanted,
        ),
        _with_details(forge, kept, known, interest),
    )


def _changes(
    forge: Forge, known: Listing, interest: Interest, now: float
) -> tuple[dict[int, Summary], bool]:
    """Every known or changed pull request, and whether no change can have been missed."""
    summaries = {number: each.summary for number, each in known.pull_requests.items()}
    since = known.poll.cursor or now - LOOKBACK
    # The open ones go first, so that one which ends meanwhile is in the second list.
    listed = forge.list_open() if forge.list_shows_checks or not known.poll.cursor else None
    updated = list(islice(forge.list_updated(since), MAX_UPDATED))
    is_complete = len(updated) < MAX_UPDATED
    if listed is None and not is_complete:
        listed = forge.list_open()
    if listed and len(listed) > MAX_OPEN:
        raise ForgeError(f"it has over {MAX_OPEN:,} open pull requests; set `forge: false`")
    fresh: dict[int, Summary] = {}
    for each in sorted([*(listed or ()), *updated], key=lambda each: each.updated_at):
        fresh[each.number] = each
    unseen = [
        number
        for number, each in summaries.items()
        if each.state == "open"
        and number not in fresh
        and (listed is not None or interest.follows(each))
    ]
    for number in unseen:
        del summaries[number]
    return summaries | fresh | {each.number: each for each in forge.read(unseen)}, is_complete


def _bases(summaries: Iterable[Summary], interest: Interest) -> set[str]:
    """The branches that followed work was merged into, since it lands when they do."""
    merged = [each for each in summaries if each.state == "merged"]
    bases = {each.base for each in merged if interest.follows(each)}
    for _ in range(_DEEPEST_STACK):
        bases = {base for base in bases if not interest.is_landing_branch(base)}
        bases |= {each.base for each in merged if each.branch in bases and each.fork is None}
    return {base for base in bases if not interest.is_landing_branch(base)}


def _with_marks_only(summary: Summary, agents: Mapping[str, AgentMarks]) -> Summary:
    """A description can be long, and can hold anything."""
    body = summary.body.lower()
    links = (link for each in (*agents.values(), *CODING_AGENTS.values()) for link in each.links)
    return replace(summary, body=" ".join(link for link in links if link.lower() in body))


def _with_details(
    forge: Forge, summaries: list[Summary], known: Listing, interest: Interest
) -> dict[int, PullRequest]:
    found, due = {}, []
    for summary in summaries:
        before = known.pull_requests.get(summary.number)
        same_head = before if before and before.summary.head == summary.head else None
        if summary.conflict is None and same_head and same_head.summary.conflict:
            summary = replace(summary, conflict=True)  # "Unknown" clears no alert.
        details = same_head.details if same_head else None
        if summary.state == "open":
            is_stale = not forge.list_shows_checks or (details and details.is_provisional)
            # Times are in whole seconds, so a change just after the last poll may not show in them.
            is_stale = is_stale or summary.updated_at + 1 > (known.poll.cursor or 0) + _OVERLAP
            is_due = is_stale or not before or before.summary != summary
        else:
            ending = (summary.state, summary.ended_at)
            is_due = not before or (before.summary.state, before.summary.ended_at) != ending
            # Who closed it may be on record only a moment later.
            is_due |= bool(details and details.is_provisional)
        # A closed one matters only while its work is somewhere.
        was_followed = before is not None and before.details is not None
        matters = summary.state != "closed" or summary.branch in interest.branches or was_followed
        if (is_due or not details) and matters and interest.follows(summary):
            due.append(summary)
        elif is_due:
            details = None
        found[summary.number] = PullRequest(
            interest.remote, forge.url_of(summary.number), summary, details
        )
    for number, details in forge.details(due).items():
        if attribute(Marks(login=details.closed_by), interest.agents).agent != UNKNOWN:
            details = replace(details, closed_by_bot=True)
        found[number] = replace(found[number], details=_keeping_checks(details, found[number]))
    return found


def _keeping_checks(details: Details, before: PullRequest) -> Details:
    """Checks that cannot be seen now are as they were for the same head."""
    if details.checks != "unknown" or not (last := before.details):
        return details
    return replace(
        details, checks=last.checks, check_names=last.check_names, checks_at=last.checks_at
    )
