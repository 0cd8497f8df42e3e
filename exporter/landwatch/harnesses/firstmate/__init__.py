"""FirstMate homes, read as they are."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import Struct

from landwatch.harnesses.checkouts import checkout_around, checkout_at
from landwatch.harnesses.firstmate.events import task_events
from landwatch.harnesses.firstmate.home import Home, read_homes
from landwatch.ledger.events import Event
from landwatch.model.supervisor import Supervisor
from landwatch.model.text import counted, to_text


class FirstMateView(Struct, frozen=True):
    """What the homes say about one repository."""

    events: tuple[Event, ...] = ()
    """A full replay of each live task."""
    supervisors: tuple[Supervisor, ...] = ()
    scratch_worktrees: tuple[str, ...] = ()
    """Those of scouts and secondmates, whose contents are not meant to land."""
    unreadable: bool = False
    """Something could not be read, so a task that is absent may not have been torn down."""


def project_paths(home: Path) -> list[str]:
    """The repositories that a home works on. Never raises.

    Clones with no live task are included, so that a task is followed after its teardown.
    """
    projects: set[Path] = set()
    for each in read_homes([home]):
        projects.update(w.project for w in each.workers if w.project and w.kind != "secondmate")
        projects.update(_clones(each.path / "projects"))
    return sorted(map(os.fspath, projects or [home]))


def read_firstmate(
    homes: Sequence[Path], supervised: Sequence[Path], common_dir: Path
) -> FirstMateView:
    """Never raises: what cannot be read becomes the problem of that home's supervisor."""

    @cache
    def is_here(project: Path | None) -> bool:
        checkout = checkout_around(project) if project and os.path.isdir(project) else None
        return checkout is not None and checkout.common_dir == common_dir

    found = read_homes([*homes, *supervised])
    tasks: dict[str, list[Event]] = {}
    scratch = []
    for home in found:
        for worker in home.workers:
            if worker.kind in ("scout", "secondmate") and worker.worktree:
                scratch.append(to_text(worker.worktree))
            # A secondmate works on no one project, so it is reported beside its supervisor.
            if home.root in supervised if worker.kind == "secondmate" else is_here(worker.project):
                name = f"{worker.id}@{to_text(home.path)}" if worker.id in tasks else worker.id
                tasks[name] = task_events(home, worker, name)
    return FirstMateView(
        events=tuple(event for events in tasks.values() for event in events),
        supervisors=tuple(_supervisor(home) for home in found if home.root in supervised),
        scratch_worktrees=tuple(scratch),
        unreadable=any(home.problems for home in found),
    )


def home_problems(home: Path) -> list[str]:
    """What cannot be read in a home, or in those of its secondmates."""
    return [problem for each in read_homes([home]) for problem in each.problems]


def _clones(folder: Path) -> list[Path]:
    try:
        return [found.path for found in map(checkout_at, folder.iterdir()) if found]
    except OSError:
        return []


def _supervisor(home: Home) -> Supervisor:
    busy = [w for w in home.workers if w.kind != "secondmate" and not w.is_paused]
    dispatches = [worker.spawned_at for worker in busy]
    problem = home.problems[0] if home.problems else None
    if problem and len(home.problems) > 1:
        problem += f" (and {counted(len(home.problems) - 1, 'more problem')})"
    return Supervisor(
        home=to_text(home.path),
        in_flight=len(busy),
        needed_since=min(filter(None, dispatches), default=None) if all(dispatches) else None,
        beat_at=home.beat_at,
        wakes=len(home.wakes),
        oldest_wake_at=min(filter(None, home.wakes), default=None),
        handling_since=home.handling_since,
        handled_at=home.handled_at,
        problem=problem,
    )
