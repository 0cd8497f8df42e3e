"""Finds a worktree's uncommitted changes, and when they were made."""

import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path

from msgspec import Struct, field

from landwatch.git.refs import read_config
from landwatch.git.runner import Git, GitError
from landwatch.git.worktrees.filters import content_hash, filters_of, unchanged_lfs_files
from landwatch.git.worktrees.shadow import Shadows, Source
from landwatch.model.caps import MAX_CHANGED_FILES
from landwatch.model.facts import Edits
from landwatch.model.text import to_text
from landwatch.system.files import modified_at, version_at

_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all")
_MAX_STATUS_BYTES = 200 * MAX_CHANGED_FILES
_MAX_SUBMODULE_DEPTH = 8
_MAX_HASHED_FILES = 500
_MAX_HASHED_FILE_BYTES = 1 << 20
_FIELDS_BEFORE_PATH = {"?": 1, "1": 8, "u": 10}
_FILE_MODES = {"100644", "100755"}
_GITLINK = re.compile(rb"(?:^|\0)160000 \w+ \d\t([^\0]*)")


Status = tuple[Edits | None, frozenset[str]]
"""A worktree's uncommitted changes, and their paths."""


class _Version(Struct, frozen=True, gc=False):
    """Of a changed file. All zero if it was deleted."""

    mode: int = 0
    size: int = 0
    changed_at: float = 0


class _Found(Struct):
    versions: dict[str, _Version] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)
    filtered: int = 0
    capped: bool = False


class StatusReader:
    """Asks git about the files in worktrees, for one scan."""

    def __init__(
        self, shadows: Shadows, git: Git, worktrees: Collection[Path], ignored: tuple[str, ...]
    ) -> None:
        self._shadows = shadows
        self._git = git
        self.worktrees = {os.fspath(folder) for folder in worktrees}
        self.ignored = ignored
        self.version = cache(version_at)
        """Of a file that many worktrees share, as this scan first saw it."""
        # The exclude file keeps git out of untracked folders; these cover tracked files too.
        anchored = (p.strip("/") if "/" in p.rstrip("/") else f"**/{p.strip('/')}" for p in ignored)
        self._pathspecs = [f":(exclude,glob){p}{below}" for p in anchored for below in ("", "/**")]

    def edits(self, source: Source) -> Status:
        found = _Found()
        sources = self.with_submodules(source)
        heads = {each.folder: each.head for each in sources}
        for each in sources:
            self._read(each, found, heads)
        if not found.versions:
            return None, frozenset()
        files = sorted(found.versions)
        edits = Edits(
            files=len(files),
            oldest_at=min(found.times),
            newest_at=max(found.times),
            fingerprint=_digest(files, _contents(files, found.versions)),
            version=_digest(files, map(found.versions.get, files)),
            capped=found.capped,
            filtered=found.filtered,
        )
        return edits, frozenset(to_text(file.removeprefix(f"{source.folder}/")) for file in files)

    def ignored_files(self, source: Source) -> list[str]:
        """What `edits` does not report, and removing the worktree would delete."""
        git = self._shadows.git_for(source, self.ignored)
        # These find edits that `skip-worktree` and `assume-unchanged` hide, in the index's copy.
        skipped = re.findall(rb"(?:^|\0)S ([^\0]+)", git.run("ls-files", "-z", "-t"))
        if present := [p for p in skipped if os.path.lexists(source.folder / os.fsdecode(p))]:
            paths = b"\0".join([*present, b""])
            git.run("update-index", "--no-skip-worktree", "-z", "--stdin", stdin=paths)
        git.attempt("update-index", "-q", "--really-refresh")
        edited = git.run("diff-files", "-z", "--name-only", "--ignore-submodules")
        options = ("--ignored", "--exclude-standard", "--directory", "--no-empty-directory")
        return os.fsdecode(edited + git.run("ls-files", "-z", "--others", *options)).split("\0")[
            :-1
        ]

    def with_submodules(self, source: Source, depth: int = 0) -> list[Source]:
        """The worktree, and then its submodules that are checked out."""
        sources = [source]
        if depth < _MAX_SUBMODULE_DEPTH and os.path.exists(f"{source.folder}/.gitmodules"):
            for submodule in self._submodules(source):
                sources += self.with_submodules(submodule, depth + 1)
        return sources

    def ignored_folders(self, source: Source) -> list[str]:
        """Those that git never looks in. One that only happens to hold ignored files is not."""
        git = self._shadows.git_for(source, self.ignored)
        output = git.run(*_STATUS, "--ignore-submodules=all", "--ignored=matching")
        folders = re.findall(rb"(?:^|\0)! ([^\0]+)/(?=\0)", output)
        return [f"{source.folder}/{os.fsdecode(folder)}" for folder in folders]

    def tracked_but_ignored(self, source: Source) -> int:
        """A hash of the names of tracked files that an ignore rule matches."""
        git = self._shadows.git_for(source, self.ignored)
        return hash(git.run("ls-files", "-z", "--cached", "--ignored", "--exclude-standard"))

    def keep_caches(self, sources: Iterable[Source]) -> None:
        """Keep the index copies of worktrees that this scan does not read."""
        for source in sources:
            self._shadows.keep(source)

    def _read(self, source: Source, found: _Found, heads: dict[Path, str | None]) -> None:
        git = self._shadows.git_for(source, self.ignored)
        # Left to itself, git would run a status in each submodule, under that one's own config.
        arguments = (*_STATUS, "--ignore-submodules=dirty", "--", *self._pathspecs)
        output = git.attempt(*arguments, max_bytes=_MAX_STATUS_BYTES)
        if (output.status != 0 and not output.truncated) or "Permission denied" in output.stderr:
            raise GitError(output.complaint)
        records = os.fsdecode(output.stdout).split("\0")[:-1]
        found.capped |= output.truncated or len(records) > MAX_CHANGED_FILES
        never_checked_out = bool(records) and not os.path.exists(source.git_dir / "index")
        changes = {
            fields[-1]: fields
            for record in records[:MAX_CHANGED_FILES]
            if record[0] in _FIELDS_BEFORE_PATH
            and not (never_checked_out and record.startswith("1 D."))
            and (fields := record.split(" ", _FIELDS_BEFORE_PATH[record[0]]))
        }
        for path in changes.keys() - self._only_look_changed(git, source, changes, found):
            file = f"{source.folder}/{path}".removesuffix("/")
            fields, head = changes[path], heads.get(source.folder / path)
            is_unstaged = fields[:2] == ["1", ".M"]
            if is_unstaged and head and _was_pinned_at(git, path, head):
                continue  # A merge or a pull moves the pin, and leaves the submodule where it was.
            if file not in self.worktrees:
                _note(
                    file,
                    found,
                    has_new_mode=fields[0] == "1" and {fields[3], fields[5]} == _FILE_MODES,
                )

    def _only_look_changed(
        self, git: Git, source: Source, changes: dict[str, list[str]], found: _Found
    ) -> set[str]:
        edited = {
            path: fields[7]
            for path, fields in changes.items()
            if fields[:3] == ["1", ".M", "N..."] and fields[4] == fields[5]
        }
        if not edited or not _may_have_filters(source, edited):
            return set()
        filters = filters_of(git, list(edited))
        found.filtered += sum(
            f"filter.{n}.clean" in source.config for n in filters.values() if n != "lfs"
        )
        in_lfs = {path: edited[path] for path, name in filters.items() if name == "lfs"}
        return unchanged_lfs_files(git, source.folder, in_lfs) if in_lfs else set()

    def _submodules(self, source: Source) -> Iterator[Source]:
        git = self._shadows.git_for(source, self.ignored)
        index = git.run("ls-files", "--stage", "-z", "--", *self._pathspecs)
        for path in dict.fromkeys(_GITLINK.findall(index)):
            folder = source.folder / os.fsdecode(path)
            if os.fspath(folder) in self.worktrees or not os.path.exists(folder / ".git"):
                continue
            inside = self._git.using("-C", os.fspath(folder), f"--git-dir={folder / '.git'}")
            asked = ("--show-object-format", "--absolute-git-dir", "--path-format=absolute")
            answers = inside.run("rev-parse", *asked, "--git-common-dir", "--revs-only", "HEAD")
            object_format, git_dir, common_dir, head, *_ = os.fsdecode(answers).split("\n")
            yield Source(
                folder=folder,
                git_dir=Path(git_dir),
                common_dir=Path(common_dir),
                object_format=object_format,
                head=head or None,
                config=read_config(inside),
            )


def _contents(files: list[str], versions: dict[str, _Version]) -> Iterator[object]:
    """Past a size, a file's date stands in for its content."""
    for place, file in enumerate(files):
        version = versions[file]
        small = place < _MAX_HASHED_FILES and version.size <= _MAX_HASHED_FILE_BYTES
        content = content_hash(file, version) if small and stat.S_ISREG(version.mode) else None
        yield (version.mode, content) if content else version


def _digest(files: list[str], states: Iterable[object]) -> str:
    return hashlib.sha256(ascii(list(zip(files, states, strict=True))).encode()).hexdigest()[:24]


def _may_have_filters(source: Source, paths: Collection[str]) -> bool:
    """Saves a process for each of the many worktrees that have no attributes at all."""
    folders = {""}
    for path in paths:
        while (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    files = [f"{source.folder}/{folder}/.gitattributes" for folder in folders]
    files.append(f"{source.common_dir}/info/attributes")
    return "core.attributesfile" in source.config or any(map(os.path.exists, files))


def _was_pinned_at(git: Git, submodule: str, commit: str) -> bool:
    search = ("log", "--max-count=1", "--format=%H", f"--find-object={commit}", "HEAD")
    return bool(git.attempt(*search, "--", f":(literal){submodule}").stdout)


def _note(file: str, found: _Found, *, has_new_mode: bool) -> None:
    try:
        seen = os.lstat(file)
    except (FileNotFoundError, NotADirectoryError):
        # A deletion leaves its time only on the nearest folder that is still there.
        found.versions[file] = _Version()
        found.times.append(next(filter(None, map(modified_at, Path(file).parents)), 0))
        return
    changed_at = seen.st_ctime if has_new_mode else seen.st_mtime  # chmod sets only the first
    if stat.S_ISDIR(seen.st_mode):
        inside = islice(_files_below(file), MAX_CHANGED_FILES)
        changed_at = max(filter(None, map(modified_at, inside)), default=changed_at)
    found.versions[file] = _Version(seen.st_mode, seen.st_size, changed_at)
    found.times.append(changed_at)


def _files_below(folder: str) -> Iterator[str]:
    """In a repository inside the worktree, which git reports as one entry."""
    for parent, folders, files in os.walk(folder):
        folders[:] = (name for name in folders if name != ".git")
        yield from (f"{parent}/{name}" for name in files)
