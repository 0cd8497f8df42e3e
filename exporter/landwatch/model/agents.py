"""Tells which agent made a piece of work. Anyone can forge a mark, so it is only a label."""

from collections.abc import Callable, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import lru_cache

from msgspec import Struct

from landwatch.model.agent_marks import CODING_AGENTS, DEPENDENCY_BOTS, LAUNCHERS, AgentMarks

UNKNOWN = "unknown"
_ON_GITHUB = "@users.noreply.github.com"


class Authorship(Struct, frozen=True):
    """Who a branch's own commits say made them, newest first."""

    authors: tuple[str, ...] = ()
    """Each as `Name <address>`."""
    trailers: tuple[str, ...] = ()


class Marks(Struct, frozen=True, kw_only=True):
    """Whatever is known about one piece of work that could name its agent."""

    declared: str | None = None
    """The agent that its task names."""
    login: str | None = None
    """Of its pull request's author."""
    body: str = ""
    labels: tuple[str, ...] = ()
    """Both are of its pull request."""
    commits: Authorship = Authorship()
    worktree: str | None = None
    branch: str | None = None


class Attribution(Struct, frozen=True):
    """An agent's name, and the mark that decided it."""

    agent: str = UNKNOWN
    evidence: str = ""


_Agents = tuple[tuple[str, AgentMarks], ...]
_Test = Callable[[AgentMarks, str], bool]
_Lookup = Callable[[_Test, str], str | None]


def is_coding_agent(agent: str | None) -> bool:
    """False for a dependency bot, and for work with no mark."""
    return bool(agent) and agent != UNKNOWN and agent not in DEPENDENCY_BOTS


def attribute(marks: Marks, configured: Mapping[str, AgentMarks]) -> Attribution:
    """The surest mark decides. Among equals, the agents in the config come first."""
    return _attribute(marks, tuple(configured.items()))


@lru_cache(maxsize=16_384)  # Every scan asks about the same work again.
def _attribute(marks: Marks, configured: _Agents) -> Attribution:
    if marks.declared:
        found = Attribution(marks.declared, "its task names that agent")
    else:
        found = _match(marks, _agent_lookup(configured))
    launcher = _match(marks, _find_launcher)
    if launcher.agent == UNKNOWN:
        return found
    launched = f"launched by {launcher.agent}, since {launcher.evidence}"
    return Attribution(found.agent, "; ".join(filter(None, (found.evidence, launched))))


def _lookup(agents: _Agents) -> _Lookup:
    """Finds the first agent with a mark. It remembers, since most branches share their authors."""
    return lru_cache(1024)(
        lambda test, value: next((name for name, known in agents if test(known, value)), None)
    )


@lru_cache
def _agent_lookup(configured: _Agents) -> _Lookup:
    return _lookup((*configured, *CODING_AGENTS.items(), *DEPENDENCY_BOTS.items()))


_find_launcher = _lookup(tuple(LAUNCHERS.items()))


def _match(marks: Marks, lookup: _Lookup) -> Attribution:
    for words, value, test in _surest_first(marks):
        if name := lookup(test, value):
            return Attribution(name, words.format(value[:200]))
    return Attribution()


def _surest_first(marks: Marks) -> Iterator[tuple[str, str, _Test]]:
    if marks.login:
        yield "its pull request was opened by {}", marks.login, _is_login
    for author in marks.commits.authors:
        yield "a commit's author is {}", author, _is_author
    for trailer in marks.commits.trailers:
        yield "a commit has the trailer {}", trailer, _is_trailer
    if marks.body:
        yield "its pull request links to that agent", marks.body.lower(), _has_link
    for label in marks.labels:
        yield "its pull request has the label {}", label, _is_label
    if marks.worktree:
        yield "its worktree is {}", marks.worktree, _is_worktree
    if marks.branch:
        yield "its branch is named {}", marks.branch, _is_branch


def _is_login(known: AgentMarks, login: str) -> bool:
    return login.lower() in map(str.lower, known.logins)


def _is_label(known: AgentMarks, label: str) -> bool:
    return label.lower() in map(str.lower, known.labels)


def _is_author(known: AgentMarks, author: str) -> bool:
    name, _, address = author.lower().removesuffix(">").rpartition("<")
    return (
        address in map(str.lower, known.emails)
        or (address.endswith(_ON_GITHUB) and _is_login(known, _login_in(address)))
        or any(fnmatchcase(name.strip(), glob.lower()) for glob in known.names)
    )


def _login_in(address: str) -> str:
    """The number before it is left out, since some apps commit under another account's."""
    return address.removesuffix(_ON_GITHUB).rpartition("+")[2]


def _is_trailer(known: AgentMarks, trailer: str) -> bool:
    key, _, value = trailer.lower().partition(": ")
    if key == "co-authored-by" and _is_author(known, value):
        return True
    return not {key, trailer.lower()}.isdisjoint(map(str.lower, known.trailers))


def _has_link(known: AgentMarks, body: str) -> bool:
    return any(link.lower() in body for link in known.links)


def _is_worktree(known: AgentMarks, path: str) -> bool:
    return any(fnmatchcase(path, glob) for glob in known.worktrees)


def _is_branch(known: AgentMarks, name: str) -> bool:
    return any(fnmatchcase(name, glob) for glob in known.branches)
