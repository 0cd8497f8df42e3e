"""A stand-in git folder for one worktree, through which `git status` is safe and quick.

It holds a copy of the index and only the settings that decide what counts as changed. So no
filter or fsmonitor runs, no lock is taken in the repository, and git may refresh the copy: a file
that was merely touched is read once, not on every scan.
"""

import contextlib
import glob
import hashlib
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from landwatch.git.private import alternates, lay_out
from landwatch.git.refs import GitConfig, is_true, read_config
from landwatch.git.runner import NO_USER_CONFIG, Git
from landwatch.system.files import keep_file, read_file, version_of

_PASSED_ON = (
    "core.attributesfile",
    "core.autocrlf",
    "core.checkstat",
    "core.eol",
    "core.excludesfile",
    "core.filemode",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.trustctime",
    "index.sparse",
)
_FIXED = b"[core]\npreloadIndex = false\nsplitIndex = false\nfsync = none\n[index]\nthreads = 1\n"


class Source(Struct, frozen=True, kw_only=True):
    """A worktree or a submodule, and where git keeps its files about it."""

    folder: Path
    git_dir: Path
    common_dir: Path
    object_format: str
    head: str | None
    config: GitConfig


class CacheError(Exception):
    """Landwatch's own folder cannot be written, which says nothing about the worktree."""


class Shadows:
    """One scan's use of the folder in which the stand-ins are kept."""

    def __init__(self, folder: Path, git: Git) -> None:
        self._folder = folder
        self._git = git
        self._used: set[str] = set()
        self._common_dirs: dict[Path, tuple[str, bytes]] = {}
        self._lock = threading.Lock()

    def git_for(self, source: Source, ignored: tuple[str, ...] = ()) -> Git:
        shadow = self._place(source)
        config = source.config
        if os.path.exists(own := f"{source.git_dir}/config.worktree"):
            config = config | read_config(self._git, "--file", own)
        common_dir, attributes = self._common_dir(source, ignored)
        files = {
            "HEAD": f"{source.head or 'ref: refs/heads/none'}\n".encode(),
            "commondir": f"../{common_dir}\n".encode(),
        }
        if is_true(config, "core.sparsecheckout"):
            files["info/sparse-checkout"] = read_file(source.git_dir / "info/sparse-checkout")
        _update(shadow, source, files, attributes)

        return self._git.using(
            *("-C", os.fspath(source.folder)),
            *(word for setting in status_settings(config) for word in ("-c", setting)),
            GIT_DIR=os.fspath(shadow),
            GIT_WORK_TREE=os.fspath(source.folder),
            GIT_OPTIONAL_LOCKS="1",
            GIT_LITERAL_PATHSPECS="0",
            **NO_USER_CONFIG,
        )

    def keep(self, source: Source) -> None:
        self._used |= {_name(source.git_dir), f"{_name(source.common_dir)}.git"}

    def discard(self, source: Source) -> None:
        self._common_dirs.pop(source.common_dir, None)
        shutil.rmtree(self._place(source), ignore_errors=True)

    def remove_unused(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            for name in set(os.listdir(self._folder)) - self._used:
                shutil.rmtree(self._folder / name, ignore_errors=True)

    def _place(self, source: Source) -> Path:
        self._used.add(name := _name(source.git_dir))
        return self._folder / name

    def _common_dir(self, source: Source, ignored: tuple[str, ...]) -> tuple[str, bytes]:
        """The name of the folder that a repository's stand-ins share, and its attributes."""
        with self._lock:
            if source.common_dir not in self._common_dirs:
                self._used.add(name := f"{_name(source.common_dir)}.git")
                patterns = "".join(f"\n{pattern}" for pattern in ignored).encode()
                files = {
                    "objects/info/alternates": alternates([source.common_dir / "objects"]),
                    "info/exclude": read_file(source.common_dir / "info/exclude") + patterns,
                    "info/attributes": read_file(source.common_dir / "info/attributes"),
                }
                with _in_cache():
                    lay_out(self._folder / name, source.object_format, bare=False, more=_FIXED)
                    for file, content in files.items():
                        keep_file(self._folder / name / file, content)
                self._common_dirs[source.common_dir] = name, files["info/attributes"]
            return self._common_dirs[source.common_dir]


def status_settings(config: GitConfig) -> list[str]:
    """Those that decide what counts as changed."""
    return [f"{key}={config[key]}" for key in _PASSED_ON if key in config]


def _name(git_dir: Path) -> str:
    return hashlib.sha256(os.fsencode(git_dir)).hexdigest()[:16]


@contextlib.contextmanager
def _in_cache() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CacheError(error.strerror) from error


def _update(shadow: Path, source: Source, files: dict[str, bytes], attributes: bytes) -> None:
    with contextlib.ExitStack() as stack:
        try:
            index = stack.enter_context(open(source.git_dir / "index", "rb", opener=_no_waiting))
            seen = os.fstat(index.fileno())
            version = version_of(seen)
        except FileNotFoundError:
            index, version = None, None
        stamp = hashlib.sha256(repr((version, files, attributes)).encode()).digest()
        with _in_cache():
            with contextlib.suppress(FileNotFoundError):
                os.unlink(f"{shadow}/index.lock")  # left by a scan that was killed
            if read_file(f"{shadow}/stamp") == stamp and os.path.exists(f"{shadow}/index"):
                return
            shutil.rmtree(shadow, ignore_errors=True)
            for name, content in files.items():
                (shadow / name).parent.mkdir(exist_ok=True)
                (shadow / name).write_bytes(content)
            if index:
                with open(shadow / "index", "wb") as copy:
                    shutil.copyfileobj(index, copy)
                # Git distrusts entries that are as new as the index, so its time must not move.
                os.utime(shadow / "index", ns=(seen.st_atime_ns, seen.st_mtime_ns))
            for shared in glob.glob("sharedindex.*", root_dir=source.git_dir):
                with contextlib.suppress(FileNotFoundError):
                    shutil.copy2(source.git_dir / shared, shadow)
            (shadow / "stamp").write_bytes(stamp)


def _no_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)
