"""Notes what git shows at the moment a task starts or is done, which a later scan may not see."""

import os
from pathlib import Path

from landwatch.git.runner import Git
from landwatch.git.target import Target
from landwatch.ledger.append import append_event
from landwatch.ledger.events import Event
from landwatch.ledger.reader import Ledger
from landwatch.model.declared import Task
from landwatch.model.errors import UsageError
from landwatch.model.text import to_os, to_text
from landwatch.tasks.commits import Commits
from landwatch.tasks.refs import RefState
from landwatch.tasks.tracing import Place, Tracer, place_of

_NOTHING_YET = "0" * 40


class TaskReporter:
    """Records `task start` and `task done`. Paths are relative to the folder `here`."""

    def __init__(self, target: Target, here: Path) -> None:
        if target.location is None:
            raise UsageError(f"{target.name} is only a remote; tasks need a clone, named with -C")
        self._ledger = Ledger(target.ledger_dir, target.ledger_index)
        self._here = here
        self._git = Git.inside(target.location.common_dir)
        self._refs = RefState.look(self._git, target.location, target.settings.trunk)

    def start(
        self,
        name: str,
        branch: str | None,
        worktree: str | None,
        expect_file: str | None,
        **fields: object,
    ) -> None:
        place = self._named(branch, worktree)
        file = None if expect_file is None else self._path(expect_file)
        if file and os.path.isdir(to_os(file)):
            raise UsageError(f"{file} is a folder; give --expect-file a file")
        if not (branch or worktree or expect_file) and (current := self._current()) != Place():
            self._ledger.refresh()
            place = place if _stays(self._ledger.tasks.get(name), current) else current
        checkout = self._refs.checkouts.get(place.worktree or "")
        base = self._refs.tip(place.branch) or (checkout.tip if checkout else None)
        append_event(
            self._ledger.directory,
            "task.started",
            task=name,
            branch=place.branch,
            worktree=place.worktree,
            expect_file=file,
            base=base or (_NOTHING_YET if place != Place() else None),
            trunk=self._refs.trunk_tips,
            **fields,
        )

    def done(
        self, name: str, branch: str | None, commit: str | None, **fields: object
    ) -> str | None:
        """Returns a warning, if the report is going to be found wanting."""
        named = None if commit is None else self._resolve(commit)
        self._ledger.refresh()
        known = self._ledger.tasks.get(name)
        is_placed = branch is not None or _has_place(known)
        place = self._named(branch, None) if is_placed else self._current()
        if known is None:
            # With no start on record, whatever has not landed yet is taken for its work.
            self.start(name, place.branch, place.worktree, None)
            self._ledger.refresh()
        task = self._ledger.tasks[name]
        self._ledger.fold.apply(_placing(task, place))
        task.joined_at = None  # Saying done claims what it made beside a later task too.
        if branch:
            task.worktree = None  # It has said where its commits are, wherever it began.
        own = None
        if not task.expect_file:
            place = place_of(task, self._refs)
            own = self._own_commit(task, place, named)
        append_event(
            self._ledger.directory,
            "task.done",
            task=name,
            branch=place.branch,
            worktree=task.worktree,
            commit=own,
            **fields,
        )
        if own or task.commit or task.expect_file or task.change_optional:
            return None
        return f"no commit of {name}'s own was found; if it made one, name it with --commit"

    def _own_commit(self, task: Task, place: Place, named: str | None) -> str | None:
        commits = Commits()
        tracer = Tracer(self._git, self._refs, commits)
        # A commit that trunk has could be anybody's, so the reflog has the last word while it can.
        trunk = self._refs.trunk_tips
        if named and (place.head is None or not commits.is_reached(self._git, named, trunk)):
            return named
        if trace := tracer.trace([(task, place)]).get(task.id):
            return trace.commit
        if tracer.is_only_there(task, place):
            return place.head
        has_log = place.worktree or self._refs.reflogs.of_branch(place.branch or "")
        return None if has_log else named

    def _named(self, branch: str | None, worktree: str | None) -> Place:
        if branch is not None:
            asked = self._git.attempt("check-ref-format", f"refs/heads/{branch}")
            if asked.status or branch == "HEAD":
                raise UsageError(f"{to_text(branch)!r} cannot be the name of a branch")
            branch = to_text(branch).removeprefix("refs/heads/")
            if branch in self._refs.pushed and branch not in self._refs.branches:
                branch = branch.partition("/")[2]
        return Place(branch, None if worktree is None else self._path(worktree))

    def _current(self) -> Place:
        """The linked worktree that the command runs in, else its branch unless that is trunk."""
        here = self._here.resolve()
        folders = (to_text(folder) for folder in (here, *here.parents))
        path = next((path for path in folders if path in self._refs.checkouts), None)
        checkout = self._refs.checkouts.get(path or "")
        if checkout is None or self._refs.trunk is None or checkout.branch == self._refs.trunk:
            return Place()
        return Place(checkout.branch, None if checkout.is_main else path)

    def _path(self, written: str) -> str:
        if not written:
            raise UsageError("a path cannot be empty; is a variable unset?")
        return to_text(os.path.realpath(self._here / os.path.expanduser(written)))

    def _resolve(self, revision: str) -> str:
        git = Git.at(self._here) if self._here.is_dir() else self._git
        asked = git.attempt("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        if asked.status:
            raise UsageError(f"--commit {to_text(revision)} is no commit of this repository")
        return asked.stdout.decode().strip()


def _has_place(task: Task | None) -> bool:
    return task is not None and bool(task.branch or task.worktree or task.expect_file)


def _stays(task: Task | None, current: Place) -> bool:
    """Only a new attempt moves, and only to the worktree that it is started in."""
    if task and task.claim in ("done", "failed") and current.worktree:
        return bool(task.expect_file)
    return _has_place(task)


def _placing(task: Task, place: Place) -> Event:
    return Event(
        v=1,
        id="placing",
        time=task.updated_at,
        type="task.updated",
        task=task.id,
        branch=place.branch,
        worktree=place.worktree,
    )
