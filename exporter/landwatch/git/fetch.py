"""A private, fresh view of a remote's branches. The watched repository is never written."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from landwatch.git.private import alternates, lay_out
from landwatch.git.runner import Git, GitError, lines
from landwatch.model.report import FetchStatus
from landwatch.model.text import to_text, without_credentials
from landwatch.model.times import MINUTE
from landwatch.system.deadline import Deadline, OutOfTimeError
from landwatch.system.files import keep_file, locked, modified_at, read_file

_FIRST_WAIT = 10.0
_LONGEST_WAIT = 15 * MINUTE
_SETTINGS = {
    "credential.interactive": "false",
    "gc.autoDetach": "false",
    "gc.pruneExpire": "90.days.ago",  # A deleted branch may survive only here.
    "maintenance.autoDetach": "false",
}
_NEVER_PROMPT = {
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:git:file",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_QUIETLY = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
_LOST_OBJECTS = re.compile(r"bad object|necessary objects|unresolved deltas|is corrupt|bad config")


class FetchRequest(Struct, frozen=True, kw_only=True):
    """Which remote to fetch, and how."""

    url: str
    timeout: float
    object_format: str | None = None
    """Unset when there is no clone to tell; the remote is then asked, and for its HEAD too."""
    borrowed: Path | None = None
    """The clone's objects, which need not be fetched again."""


class RemoteView(Struct, frozen=True):
    """A remote's branches and default branch, as they were last fetched."""

    branches: dict[str, str]
    head: str | None
    object_format: str
    status: FetchStatus


class _Failure(Struct, frozen=True):
    request: FetchRequest
    error: str
    wait: float
    retry_at: float


class Fetcher:
    """Fetches remotes. It is kept between scans, so that a failing one is asked less often."""

    def __init__(self) -> None:
        self._failures: dict[Path, _Failure] = {}

    def refresh(self, folder: Path, request: FetchRequest, deadline: Deadline) -> RemoteView:
        """After a failure, the view is the last one that was fetched."""
        last = self._failures.get(folder)
        if last and last.request == request and time.monotonic() < last.retry_at:
            return _view(folder, last.error, deadline)
        try:
            # Half of the scan's time is kept for the local checks.
            _fetch(
                folder, request, Deadline(min(request.timeout, deadline.remaining() / 2), deadline)
            )
        except (GitError, OutOfTimeError, OSError) as cause:
            deadline.remaining()
            error = f"cannot fetch {to_text(without_credentials(request.url))}: {cause}"
            wait = min(2 * last.wait, _LONGEST_WAIT) if last else _FIRST_WAIT
            self._failures[folder] = _Failure(request, error, wait, time.monotonic() + wait)
            return _view(folder, error, deadline)
        self._failures.pop(folder, None)
        return _view(folder, None, deadline)


def fetch_commits(
    folder: Path, request: FetchRequest, commits: Collection[str], deadline: Deadline
) -> None:
    """Add commits that are on no branch to a view that has been fetched. Raises GitError."""
    refspecs = lines(*(f"+{commit}:refs/commits/{commit}" for commit in commits))
    with _locked(folder, deadline):
        git = _git_for(request, deadline).using(f"--git-dir={folder}")
        git.run("fetch", *_QUIETLY, "--stdin", "landwatch", stdin=refspecs)


def discard_if_damaged(folder: Path, deadline: Deadline) -> None:
    """The clone that it borrows from may have pruned commits that its history rests on."""
    if read_file(folder / "objects/info/alternates"):
        with _locked(folder, deadline):
            try:
                Git.inside(folder, deadline).run("rev-list", "--all", "--quiet")
            except GitError:
                shutil.rmtree(folder)


def _fetch(folder: Path, request: FetchRequest, deadline: Deadline) -> None:
    with _locked(folder, deadline):
        try:
            _update(folder, request, deadline)
        except GitError as error:
            # The clone that it borrows from may have pruned objects that it relied on.
            if not request.borrowed or not _LOST_OBJECTS.search(str(error)):
                raise
            shutil.rmtree(folder)
            _update(folder, request, deadline)


def _git_for(request: FetchRequest, deadline: Deadline) -> Git:
    # The user's own config applies, for their credentials. The URL may hold a password, so it
    # travels in a variable and stays out of the process list.
    settings = {**_SETTINGS, "remote.landwatch.url": request.url}
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(settings)), **_NEVER_PROMPT}
    for number, (key, value) in enumerate(settings.items(), first):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return Git(deadline=deadline).using(**env)


def _update(folder: Path, request: FetchRequest, deadline: Deadline) -> None:
    git = _git_for(request, deadline)
    object_format, head = request.object_format, b"refs/heads/none"
    if object_format is None:
        listing = git.run("ls-remote", "--symref", "landwatch", "HEAD", "refs/heads/*")
        object_format = "sha256" if re.search(rb"^\w{64}\t", listing, re.MULTILINE) else "sha1"
        head = found[1] if (found := re.match(rb"ref: (refs/heads/\S+)\tHEAD", listing)) else head
    lay_out(folder, object_format)
    keep_file(folder / "HEAD", b"ref: %s\n" % head)
    keep_file(folder / "objects/info/alternates", alternates([*filter(None, [request.borrowed])]))
    for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*"):
        for left_over in folder.glob(pattern):
            left_over.unlink()
    git.using(f"--git-dir={folder}").run(
        "fetch", *_QUIETLY, "--prune", "landwatch", "+refs/heads/*:refs/heads/*"
    )
    (folder / "fetched").touch()


def _view(folder: Path, error: str | None, deadline: Deadline) -> RemoteView:
    status = FetchStatus(modified_at(folder / "fetched"), error)
    object_format = "sha256" if b"sha256" in read_file(folder / "config") else "sha1"
    if status.succeeded_at is None:
        return RemoteView({}, None, object_format, status)
    git = Git.inside(folder, deadline)
    listing = git.text("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
    branches = dict(line.split(" ") for line in listing.split("\n") if line)
    head = to_text(read_file(folder / "HEAD").strip().removeprefix(b"ref: refs/heads/"))
    return RemoteView(branches, head if head in branches else None, object_format, status)


@contextmanager
def _locked(folder: Path, deadline: Deadline) -> Iterator[None]:
    """A `scan` beside `serve` fetches into the same folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as held:
        while True:
            try:
                held.enter_context(locked(folder.with_suffix(".lock"), wait=False))
                break
            except BlockingIOError:
                time.sleep(min(deadline.remaining(), 0.05))
        yield
