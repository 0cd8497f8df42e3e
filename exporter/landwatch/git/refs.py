"""A repository's config and refs."""

import os
import stat
import time
from pathlib import Path

from msgspec import Struct, field

from landwatch.git.runner import Git, GitError
from landwatch.model.text import to_text
from landwatch.system.files import FileVersion, version_of

GitConfig = dict[str, str]

_HEADS = "refs/heads/"
_REMOTES = "refs/remotes/"
_COARSEST_FILE_TIME = 2 * 10**9
# Tools put commits under these by themselves, so they show nobody's wish to keep the work.
_NO_ARCHIVE = ("refs/stash", "refs/prefetch/", "refs/jj/", "refs/branchless/", "refs/rewritten/")


def read_config(git: Git, *options: str) -> GitConfig:
    listing = os.fsdecode(git.run("config", *options, "--list", "-z"))
    entries = (entry.partition("\n") for entry in listing.split("\0")[:-1])
    return {key: value if has_value else "true" for key, has_value, value in entries}


def is_true(config: GitConfig, key: str) -> bool:
    return config.get(key, "").lower() in ("true", "yes", "on", "1")


def remote_names(config: GitConfig) -> list[str]:
    keys = (key for key in config if key.startswith("remote.") and key.endswith(".url"))
    return [to_text(key.removeprefix("remote.").removesuffix(".url")) for key in keys]


def remotes_in_use(config: GitConfig) -> set[str]:
    """Those that a local branch tracks or pushes to."""
    return {
        to_text(value)
        for key, value in config.items()
        if key == "remote.pushdefault"
        or (key.startswith("branch.") and key.endswith((".remote", ".pushremote")))
    }


def tracking_prefixes(config: GitConfig) -> tuple[str, ...]:
    """How the names of the configured remotes' tracking branches start."""
    refspecs = (value for key, value in config.items() if key.endswith(".fetch"))
    mapped = (to_text(each).partition(f":{_REMOTES}")[2].partition("*")[0] for each in refspecs)
    return (*(f"{name}/" for name in remote_names(config)), *filter(None, mapped))


def ref_storage(config: GitConfig) -> str:
    """`files` or `reftable`, or either with `://` and another folder."""
    return config.get("extensions.refstorage", "files")


def is_partial_clone(config: GitConfig) -> bool:
    return any(key == "extensions.partialclone" or key.endswith(".promisor") for key in config)


class Refs(Struct):
    """The branches of a clone and of its remotes, each with its commit."""

    branches: dict[str, str] = field(default_factory=dict)
    tracking: dict[str, str] = field(default_factory=dict)
    """Remote-tracking branches, by names such as `origin/main`."""
    remote_heads: dict[str, str] = field(default_factory=dict)
    """Each remote's default branch."""
    has_stash: bool = False


class RefReader:
    """Kept between scans. It asks git again only when a file that holds refs has changed."""

    def __init__(self) -> None:
        self._refs = Refs()
        self._versions: dict[str, FileVersion] | None = None

    def read(self, git: Git, common_dir: Path, config: GitConfig) -> Refs:
        settled_before = time.time_ns() - _COARSEST_FILE_TIME
        is_elsewhere = "://" in ref_storage(config)
        versions = None if is_elsewhere else _ref_files(common_dir)
        if versions is None or versions != self._versions:
            self._versions, self._refs = None, _list_refs(git)
            # A file written just now could be written again and keep its time.
            if versions and max(each.changed_at for each in versions.values()) < settled_before:
                self._versions = versions
        return self._refs


def _list_refs(git: Git) -> Refs:
    prefixes = (_HEADS, _REMOTES, "refs/stash")
    output = git.attempt("for-each-ref", "--format=%(objectname) %(symref) %(refname)", *prefixes)
    if output.status != 0 or output.truncated:
        raise GitError(f"git for-each-ref: {output.complaint}")
    # Git leaves a corrupt ref out, exits 0, and only warns.
    for warning in output.stderr.split("\n"):
        if "broken" in warning and (_HEADS in warning or warning.endswith("refs/stash")):
            name = warning[warning.index("refs/") :]
            raise GitError(f"{name} is corrupt; restore it from its reflog, or delete its file")

    refs = Refs()
    for line in to_text(output.stdout).split("\n")[:-1]:
        commit, target, name = line.split(" ", 2)
        if name.startswith(_HEADS):
            if not target:
                refs.branches[name.removeprefix(_HEADS)] = commit
        elif not name.startswith(_REMOTES):
            refs.has_stash = True
        elif not target:
            refs.tracking[name.removeprefix(_REMOTES)] = commit
        elif name.endswith("/HEAD"):
            folder = name.removesuffix("HEAD")
            refs.remote_heads[folder[len(_REMOTES) : -1]] = target.removeprefix(folder)
    return refs


class Archives(Struct, frozen=True):
    """What the refs that are not branches point at."""

    tags: list[str] = []
    others: list[str] = []


def read_archives(git: Git) -> Archives:
    archives = Archives()
    for line in filter(
        None, git.text("for-each-ref", "--format=%(objectname) %(refname)").split("\n")
    ):
        commit, name = line.split(" ", 1)
        if not name.startswith((_HEADS, _REMOTES, *_NO_ARCHIVE)):
            (archives.tags if name.startswith("refs/tags/") else archives.others).append(commit)
    return archives


def _ref_files(common_dir: Path) -> dict[str, FileVersion] | None:
    """None if the refs could change while these stay the same."""
    versions, is_complete = {}, True
    names = (_HEADS, _REMOTES, "refs/stash", "packed-refs", "reftable/tables.list")
    waiting = [f"{common_dir}/{name}" for name in names]
    while waiting:
        path = waiting.pop()
        try:
            seen = os.lstat(path)
            if stat.S_ISDIR(seen.st_mode):
                folder = path.removesuffix("/")
                waiting += [f"{folder}/{name}" for name in os.listdir(path)]
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            # Git takes a folder of branches that it may not open for an empty one.
            if isinstance(error, PermissionError) and path.startswith(f"{common_dir}/{_HEADS}"):
                raise GitError(f"cannot read {to_text(path)}: {error.strerror}") from error
            is_complete = False
        else:
            versions[path] = version_of(seen)
            is_complete &= not stat.S_ISLNK(seen.st_mode)
    return versions if is_complete else None
