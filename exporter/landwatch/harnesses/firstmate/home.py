"""Reads the files of a FirstMate home. It writes nothing, and runs nothing."""

import errno
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from landwatch.harnesses.firstmate.status import Status, parse_epoch, parse_status
from landwatch.model.text import to_text

MAX_FILE_BYTES = 16 << 20


class Worker(Struct, frozen=True, kw_only=True):
    """One task, from its `<id>.meta` and `<id>.status`."""

    id: str
    kind: str
    project: Path | None
    worktree: Path | None
    branch: str | None
    own_home: Path | None
    """A secondmate's."""
    spawned_at: float | None
    written_at: float
    """Of the meta file, which is rewritten now and then."""
    status: Status
    reported_at: float
    """When the status log last grew."""

    @property
    def is_paused(self) -> bool:
        latest = self.status.latest
        waits = latest is not None and latest.verb in ("paused", "captain-held")
        return waits and not self.status.decisions


class Home(Struct, kw_only=True):
    """The folder that one FirstMate supervisor works from."""

    path: Path
    root: Path
    """The configured home that it was reached from."""
    workers: list[Worker] = []
    beat_at: float | None = None
    wakes: list[float | None] = []
    handling_since: float | None = None
    handled_at: float | None = None
    problems: list[str] = []


def read_homes(configured: Iterable[Path]) -> list[Home]:
    """Each once, with the homes of their secondmates on this machine. Never raises."""
    homes: dict[Path, Home] = {}
    pending = [(path, path) for path in configured]
    for path, root in pending:
        real = Path(os.path.realpath(path))
        if real not in homes:
            homes[real] = home = _read_home(real, root)
            pending += [
                (worker.own_home, root)
                for worker in home.workers
                if worker.own_home and os.path.isdir(worker.own_home / "state")
            ]
    return list(homes.values())


def _read_home(path: Path, root: Path) -> Home:
    home, state = Home(path=path, root=root), path / "state"
    try:
        # FirstMate makes the state folder when it first runs.
        unused = not os.path.lexists(state) and os.path.isfile(path / "bin" / "fm-spawn.sh")
        for name in [] if unused else sorted(os.listdir(state)):
            if name.endswith(".meta") and not name.startswith("."):
                _add_worker(home, state / name)
        if beacon := _read(state / ".last-watcher-beat"):
            home.beat_at = beacon[1]
        if queue := _read(state / ".wake-queue"):
            rows = filter(None, map(str.strip, queue[0].split("\n")))
            home.wakes = [parse_epoch(row.partition("\t")[0]) for row in rows]
        _read_handling(home, state)
    except OSError as error:
        home.problems.append(_cannot_read(error))
    return home


def _read_handling(home: Home, state: Path) -> None:
    """A wake stays in the queue, and the watcher may be down, until the wake is acknowledged."""
    begun = []
    if marker := _read(state / ".watcher-down"):
        if marker[0].startswith(("pending:handling:", "announced:handling:")):
            begun.append(marker[1])
        elif marker[0].startswith("acked:"):
            home.handled_at = marker[1]
    # A wake that comes meanwhile resets that marker, but not these lists of the wakes in hand.
    for name in (".main-eligible-rows", ".branch-eligible-rows") if home.wakes else ():
        if (in_hand := _read(state / name)) and in_hand[0].strip():
            begun.append(in_hand[1])
    home.handling_since = max(begun, default=None)


def _add_worker(home: Home, file: Path) -> None:
    try:
        meta, status = _read(file), _read(file.with_suffix(".status"))
    except OSError as error:
        home.problems.append(_cannot_read(error))
        return
    if meta is None or not os.path.lexists(file):  # torn down meanwhile
        return
    fields = parse_meta(meta[0])
    kind = to_text(fields.get("kind", "ship").lower())
    worker = Worker(
        id=to_text(file.stem),
        kind=kind,
        project=_path(fields.get("project"), home.path / "projects"),
        worktree=_path(fields.get("worktree"), home.path),
        branch=fields.get("branch"),
        own_home=_path(fields.get("home"), home.path) if kind == "secondmate" else None,
        spawned_at=parse_epoch(fields.get("spawn_gen", "").removeprefix("s").partition(".")[0]),
        written_at=meta[1],
        status=parse_status(to_text(status[0]), long_lived=kind == "secondmate")
        if status
        else Status(),
        reported_at=(status or meta)[1],
    )
    if worker.project or kind == "secondmate":
        home.workers.append(worker)
    else:
        home.problems.append(f"{to_text(file)} names no project, so its task is not watched")


def parse_meta(text: str) -> dict[str, str]:
    """The last line for a key wins, and an empty value is none."""
    pairs = (line.partition("=") for line in text.split("\n") if "\0" not in line)
    fields = {key.strip().lower(): value.strip() for key, equals, value in pairs if equals}
    return {key: value for key, value in fields.items() if value}


def _path(written: str | None, relative_to: Path) -> Path | None:
    return Path(os.path.realpath(relative_to / written)) if written else None


def _read(file: Path) -> tuple[str, float] | None:
    """Its text and when it last changed, or None if it is not there."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file", file)
        if status.st_size > MAX_FILE_BYTES:
            raise OSError(errno.EFBIG, f"it is over {MAX_FILE_BYTES >> 20} MiB", file)
        text = os.read(descriptor, status.st_size).decode("utf-8-sig", errors="surrogateescape")
    finally:
        os.close(descriptor)
    return text, max(status.st_mtime, 0)


def _cannot_read(error: OSError) -> str:
    return f"cannot read {to_text(error.filename or 'a file')}: {error.strerror}"
