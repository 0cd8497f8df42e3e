"""Decides which branch is trunk, and which remote is its remote."""

from collections.abc import Collection

from msgspec import Struct

from landwatch.git.refs import GitConfig, Refs, remote_names
from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_os, to_text

_FIX = "set `trunk` in the config, or pass --trunk"
_DEFAULT_NAMES = ("main", "master", "trunk", "develop")


class Trunk(Struct, frozen=True):
    """The branch that work lands on, and where it is pushed."""

    name: str
    remote: str | None
    name_on_remote: str


def find_trunk(
    configured: str | None, refs: Refs, config: GitConfig, bare_head: str | None
) -> Trunk:
    remotes = remote_names(config)
    remote = _usual_remote(remotes, refs)
    known = set(refs.branches) | {
        name.removeprefix(f"{remote}/") for name in refs.tracking if name.startswith(f"{remote}/")
    }
    if configured:
        configured = configured.removeprefix("refs/heads/").removeprefix("refs/remotes/")
        if configured not in known and configured in refs.tracking:
            remote, _, name = configured.partition("/")
            return Trunk(name, remote, name)
    if not configured and len(local := refs.branches.keys() & {"main", "master"}) == 1:
        # The other one is a left-over on the remote, unless the remote says that it is the default.
        known -= {"main", "master"} - local - {refs.remote_heads.get(remote or "")}
    name = choose_name(configured, known, refs.remote_heads.get(remote or ""), bare_head)

    upstream = to_text(config.get(f"branch.{to_os(name)}.remote", ""))
    if upstream in remotes:
        merges = config.get(f"branch.{to_os(name)}.merge", name).removeprefix("refs/heads/")
        # A trunk that was branched off another, as develop is off main, may track that one.
        same_name = f"{upstream}/{name}" in refs.tracking or to_text(merges) in refs.branches
        return Trunk(name, upstream, name if same_name else to_text(merges))
    having_it = [each for each in remotes if f"{each}/{name}" in refs.tracking]
    return Trunk(name, remote or next(iter(having_it), None), name)


def tracks_a_default_branch(trunk: Trunk, config: GitConfig) -> bool:
    """If so and that is gone from the remote, it was renamed there."""
    upstream = to_text(config.get(f"branch.{to_os(trunk.name)}.remote", ""))
    return upstream == trunk.remote and trunk.name_on_remote in _DEFAULT_NAMES


def new_default_branch(trunk: Trunk, pushed: Collection[str], *heads: str | None) -> str | None:
    """By a name such as `origin/main`."""
    names = (f"{trunk.remote}/{name}" for name in (*heads, *_DEFAULT_NAMES) if name)
    return next((name for name in names if name in pushed), None)


def choose_name(configured: str | None, branches: Collection[str], *heads: str | None) -> str:
    if not branches:
        return configured or next(filter(None, heads), "main")
    if configured:
        if configured not in branches:
            raise LandwatchError(f"there is no branch {configured!r} to be trunk; {_FIX}")
        return configured
    for head in heads:
        if head and head in branches:
            return head
    usual = [name for name in ("main", "master") if name in branches]
    if len(usual) != 1:
        problem = "both main and master exist" if usual else "there is neither main nor master"
        raise LandwatchError(f"trunk is ambiguous: {problem}; {_FIX}")
    return usual[0]


def _usual_remote(remotes: list[str], refs: Refs) -> str | None:
    if "origin" in remotes:
        return "origin"
    with_head = [name for name in remotes if name in refs.remote_heads]
    return remotes[0] if len(remotes) == 1 else next(iter(with_head), None)
