"""Watches all that decides one worktree's status: its folders, and git's files about it."""

import os

from landwatch.git.worktrees.shadow import Source, status_settings
from landwatch.git.worktrees.status import StatusReader
from landwatch.model.file_events import UnwatchableError
from landwatch.model.text import to_text
from landwatch.system.file_events import FileEvents
from landwatch.system.files import version_at
from landwatch.system.mounts import shared_file_system


class WorktreeWatch:
    """A watch on each folder that git would look in. Files outside the worktree are polled."""

    def __init__(self, events: FileEvents, reader: StatusReader, source: Source) -> None:
        if kind := shared_file_system(source.folder):
            raise UnwatchableError(f"a file system of type {kind} may change without an event")
        self.sources = reader.with_submodules(source)
        self._rules = self._read_rules(reader, source)
        self._tracked = self._read_tracked(source)
        self._tracked_but_ignored = list(map(reader.tracked_but_ignored, self.sources))
        self.subscription = events.subscribe()
        try:
            self._add_folders(events, reader)
        except BaseException:
            events.unsubscribe(self.subscription)
            raise

    def take_change(self, source: Source) -> bool:
        """Whether the status may have changed since this was last asked."""
        changed, self.subscription.files_changed = self.subscription.files_changed, False
        before, self._tracked = self._tracked, self._read_tracked(source)
        return changed or before != self._tracked

    def is_outdated(self, reader: StatusReader, source: Source) -> bool:
        """Whether other folders may need a watch now."""
        if self.subscription.folders_changed or self._rules != self._read_rules(reader, source):
            return True
        if self._tracked == self._read_tracked(source):
            return False
        # `git add --force` makes git look in a folder that it ignored.
        current = map(reader.tracked_but_ignored, [source, *self.sources[1:]])
        return self._tracked_but_ignored != list(current)

    def _add_folders(self, events: FileEvents, reader: StatusReader) -> None:
        roots = {os.fspath(source.folder) for source in self.sources}
        left_out = set(reader.worktrees)
        for source in self.sources:
            left_out.update(reader.ignored_folders(source))
        waiting = [os.fspath(self.sources[0].folder)]
        while waiting:
            folder = waiting.pop()
            try:
                # The watch comes first, so that a folder made after the listing raises an event.
                events.watch(self.subscription, folder)
                with os.scandir(folder) as listing:
                    entries = list(listing)
            except (FileNotFoundError, NotADirectoryError):
                continue
            for entry in entries:
                if entry.name == ".git":
                    if folder not in roots:
                        raise UnwatchableError(f"{to_text(folder)} is a repository of its own")
                elif entry.is_dir(follow_symlinks=False) and entry.path not in left_out:
                    waiting.append(entry.path)

    def _read_rules(self, reader: StatusReader, source: Source) -> object:
        """What decides which files count, and whether the folder is still the same one."""
        files = []
        for each in self.sources:
            files += [_user_file(each, "core.excludesfile", "ignore")]
            files += [_user_file(each, "core.attributesfile", "attributes")]
            files += [f"{each.common_dir}/info/{name}" for name in ("exclude", "attributes")]
            files += [f"{each.git_dir}/config.worktree", f"{each.git_dir}/info/sparse-checkout"]
        files += [f"{each.common_dir}/config" for each in self.sources[1:]]
        below = f"{source.folder}/"
        inside = {path for path in reader.worktrees if path.startswith(below)}
        settings = (source.git_dir, status_settings(source.config), reader.ignored, inside)
        return settings, os.stat(source.folder).st_ino, list(map(reader.version, files))

    def _read_tracked(self, source: Source) -> object:
        """What the files are compared with."""
        files = [f"{each.git_dir}/index" for each in self.sources]
        for submodule in self.sources[1:]:
            files += [f"{submodule.git_dir}/HEAD", f"{submodule.git_dir}/logs/HEAD"]
        return source.head, list(map(version_at, files))


def _user_file(source: Source, key: str, default_name: str) -> str:
    if key in source.config:
        return os.path.join(source.folder, os.path.expanduser(source.config[key]))
    return (
        f"{os.getenv('XDG_CONFIG_HOME') or os.getenv('HOME', '') + '/.config'}/git/{default_name}"
    )
