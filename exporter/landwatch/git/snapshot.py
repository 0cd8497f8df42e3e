"""The refs that one scan works from: of a clone and its remote, or of a remote alone."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.git.fetch import Fetcher, FetchRequest, RemoteView
from landwatch.git.location import Location
from landwatch.git.refs import (
    GitConfig,
    Refs,
    is_partial_clone,
    is_true,
    remote_names,
    remotes_in_use,
    tracking_prefixes,
)
from landwatch.git.runner import Git
from landwatch.git.trunk import (
    Trunk,
    choose_name,
    find_trunk,
    new_default_branch,
    tracks_a_default_branch,
)
from landwatch.git.worktrees.listing import has_checkout
from landwatch.model.errors import LandwatchError
from landwatch.model.facts import Remote
from landwatch.model.report import FetchStatus
from landwatch.model.text import to_os, to_text
from landwatch.system.deadline import Deadline
from landwatch.system.files import read_file

_NOT_A_PATH = re.compile(r"[^/]+:")


class Snapshot(Struct, frozen=True, kw_only=True):
    """The refs as one scan listed them, and where their objects are."""

    trunk: str
    local_trunk: str | None = None
    remote_trunks: tuple[str, ...] = ()
    """The freshest first."""
    branches: dict[str, str]
    """All but trunk."""
    release_lines: dict[str, tuple[str, ...]] = {}
    """The tips of each, local and on the remotes that trunk is on."""
    pushed: dict[str, str]
    """The remotes' branches, by names such as `origin/main`."""
    pushed_tips: frozenset[str]
    remote: Remote | None = None
    remote_urls: dict[str, str] = {}
    fetch: FetchStatus | None = None
    fetches: dict[str, tuple[Path, FetchRequest]] = {}
    """For each remote that this scan fetched: into which folder, and how."""
    has_stash: bool = False
    object_format: str
    object_dirs: tuple[Path, ...]
    shallow: frozenset[str] = frozenset()
    partial: bool = False

    @property
    def trunk_tips(self) -> tuple[str, ...]:
        return tuple(sorted({*self.remote_trunks, *filter(None, [self.local_trunk])}))


def of_remote(
    settings: RepoSettings, fetcher: Fetcher, folder: Path, deadline: Deadline
) -> Snapshot:
    assert settings.url
    request = FetchRequest(url=settings.url, timeout=settings.fetch_timeout)
    view = fetcher.refresh(folder, request, deadline)
    if view.status.error:
        raise LandwatchError(view.status.error)
    trunk = choose_name(settings.trunk, view.branches, view.head)
    branches = dict(view.branches)
    return Snapshot(
        trunk=trunk,
        remote_trunks=(branches.pop(trunk),) if trunk in branches else (),
        branches=branches,
        release_lines=_release_lines(settings, trunk, branches.items()),
        pushed={f"origin/{name}": commit for name, commit in view.branches.items()},
        pushed_tips=frozenset(view.branches.values()),
        remote=Remote("origin", view.status.succeeded_at, fresh=True),
        remote_urls={"origin": settings.url},
        fetch=view.status,
        fetches={"origin": (folder, request)},
        object_format=view.object_format,
        object_dirs=(folder / "objects",),
    )


def of_clone(
    git: Git,
    location: Location,
    config: GitConfig,
    refs: Refs,
    settings: RepoSettings,
    fetcher: Fetcher,
    folder: Path,
) -> Snapshot:
    bare_head = None
    if is_true(config, "core.bare") and not has_checkout(git, location):
        head = git.attempt("symbolic-ref", "HEAD").stdout
        bare_head = to_text(head.strip().removeprefix(b"refs/heads/"))
    trunk = find_trunk(settings.trunk, refs, config, bare_head)
    shallow = frozenset(to_text(read_file(location.common_dir / "shallow")).split())
    partial = is_partial_clone(config)

    objects = location.common_dir / "objects"
    remotes = remote_names(config)
    # In a fork, work lands on the remote called upstream.
    landing_on = [name for name in (trunk.remote, "upstream") if name in remotes]
    sources = {
        name: folder if name == trunk.remote else _folder_for(name, folder)
        for name in remotes
        if name in landing_on or name in remotes_in_use(config)
    }
    views, fetches = {}, {}
    for name, place in sources.items() if settings.fetch else ():
        url = to_os(git.text("ls-remote", "--get-url", "--", to_os(name)))
        request = FetchRequest(
            url=url
            if _NOT_A_PATH.match(url)
            else os.fspath(location.root / os.path.expanduser(url)),
            timeout=settings.fetch_timeout,
            object_format=location.object_format,
            # A fetch assumes that whoever has a commit has all that came before it.
            borrowed=None if shallow or partial else objects,
        )
        views[name] = fetcher.refresh(place, request, git.deadline)
        lacks_trunk = name == trunk.remote and trunk.name_on_remote not in views[name].branches
        if lacks_trunk and not views[name].status.error and tracks_a_default_branch(trunk, config):
            views[name] = fetcher.refresh(place, replace(request, object_format=None), git.deadline)
        if not views[name].status.error:
            fetches[name] = (place, request)

    fresh = tuple(f"{name}/" for name, view in views.items() if not view.status.error)
    # A remote that has left the config may have left its refs behind, and keeps nothing safe.
    configured = tracking_prefixes(config)
    tracking = {
        name: commit
        for name, commit in refs.tracking.items()
        if not name.startswith(fresh) and name.startswith((*configured, f"{trunk.remote}/"))
    }
    fetched = {f"{r}/{name}": c for r, view in views.items() for name, c in view.branches.items()}
    # After a failed fetch both views count, but a branch that was seen to go does not come back.
    for name in tracking.keys() - fetched.keys():
        last = views.get(name.partition("/")[0])
        if last and (fetched_at := last.status.succeeded_at):
            written_at = _written_at(location.common_dir / "refs/remotes" / to_os(name))
            if (written_at or 0) < fetched_at:
                del tracking[name]
    own = f"{trunk.remote}/{trunk.name_on_remote}"
    pushed, view = tracking | fetched, views.get(trunk.remote or "")
    if own not in pushed and tracks_a_default_branch(trunk, config):
        heads = (view.head if view else None, refs.remote_heads.get(trunk.remote or ""))
        own = new_default_branch(trunk, pushed, *heads) or own
    trunks = (
        each.get(name) for name in (own, f"upstream/{trunk.name}") for each in (fetched, tracking)
    )
    branches = dict(refs.branches)
    on_remotes = [
        (name.removeprefix(f"{remote}/"), commit)
        for remote in landing_on
        for name, commit in (*tracking.items(), *fetched.items())
        if name.startswith(f"{remote}/") and name != own
    ]
    return Snapshot(
        trunk=trunk.name,
        local_trunk=branches.pop(trunk.name, None),
        remote_trunks=tuple(dict.fromkeys(filter(None, trunks))),
        branches=branches,
        release_lines=_release_lines(settings, trunk.name, [*branches.items(), *on_remotes]),
        pushed=pushed,
        pushed_tips=frozenset((*tracking.values(), *fetched.values())),
        remote=_remote(trunk, config, location, view, has_trunk=own in pushed),
        remote_urls={name: to_text(config[f"remote.{to_os(name)}.url"]) for name in remotes},
        fetches=fetches,
        fetch=max((v.status for v in views.values()), key=lambda s: bool(s.error), default=None),
        has_stash=refs.has_stash,
        object_format=location.object_format,
        object_dirs=(objects, *(sources[r] / "objects" for r in views if views[r].branches)),
        shallow=shallow,
        partial=partial,
    )


def fetched_folders(folder: Path) -> list[Path]:
    """The one for trunk's remote, and those of the other remotes beside it."""
    return [folder, *folder.parent.glob(f"{folder.stem}.*.git")]


def _folder_for(remote: str, folder: Path) -> Path:
    return folder.with_suffix(f".{quote(to_os(remote), safe='', errors='surrogateescape')}.git")


def _release_lines(
    settings: RepoSettings, trunk: str, branches: Iterable[tuple[str, str]]
) -> dict[str, tuple[str, ...]]:
    found: dict[str, set[str]] = {}
    for name, commit in branches:
        if name != trunk and settings.is_release_branch(name):
            found.setdefault(name, set()).add(commit)
    return {name: tuple(sorted(tips)) for name, tips in sorted(found.items())}


def _remote(
    trunk: Trunk, config: GitConfig, location: Location, view: RemoteView | None, *, has_trunk: bool
) -> Remote | None:
    if trunk.remote is None:
        return None
    if view and not view.status.error:
        return Remote(trunk.remote, view.status.succeeded_at, fresh=True, has_trunk=has_trunk)
    name = to_os(trunk.remote)
    if not has_trunk and "refs/remotes/" not in config.get(f"remote.{name}.fetch", ""):
        return None  # A bare clone keeps no view of its remote.
    common = location.common_dir
    files = [common / "FETCH_HEAD", *common.glob("worktrees/*/FETCH_HEAD")]
    files += [common / "refs/remotes" / name / ref for ref in ("HEAD", to_os(trunk.name_on_remote))]
    times = [_written_at(file) for file in files] + [view.status.succeeded_at if view else None]
    return Remote(trunk.remote, max(filter(None, times), default=None), has_trunk=has_trunk)


def _written_at(file: Path) -> float | None:
    try:
        seen = file.stat()
    except OSError:
        return None
    return seen.st_mtime if seen.st_size else None  # A failed fetch leaves FETCH_HEAD empty.
