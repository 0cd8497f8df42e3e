"""Sorts what one scan saw into pieces of work, by where each is now."""

from collections.abc import Iterator

from msgspec import Struct

from landwatch.checks.work import own_commits
from landwatch.model.catalog import checks_about
from landwatch.model.declared import RECENT, TaskFacts, TaskState
from landwatch.model.facts import Tip
from landwatch.model.memory import Memory
from landwatch.model.report import Closure, Finding, RepoReport
from landwatch.model.sources import Facts

_ABOUT_CONTENT = checks_about("commits", "edits") | {"old_stash"}
_ABOUT_TASKS = checks_about("task")


class Scanned(Struct, frozen=True):
    """Everything that one completed scan produced."""

    facts: Facts
    report: RepoReport
    memory: Memory


class CurrentTask(Struct, frozen=True):
    """A task, and the state that the checks gave it."""

    facts: TaskFacts
    state: TaskState
    cost: float | None
    ended_at: float | None

    @property
    def key(self) -> str:
        return task_key(self.facts.task.id, self.facts.task.origin.time)


class Current(Struct):
    """The commits, edits, tasks and findings that are in one place."""

    name: str
    branch: str | None = None
    worktree: str | None = None
    stash: str | None = None
    tip: Tip | None = None
    """Set if it has commits that have not landed."""
    fingerprint: str = ""
    dropped: frozenset[str | None] = frozenset()
    """The commits that trunk has lost, if that is what it is."""
    starts: list[float] = []
    """When each of its commits, edits or stash entry began. Empty if it has none."""
    tasks: list[CurrentTask] = []
    findings: list[Finding] = []
    covered: list[Finding] = []
    closed: list[tuple[Finding, Closure]] = []

    @property
    def places(self) -> tuple[str, ...]:
        """The surest first. No branch name starts with a slash, so they cannot be confused."""
        return tuple(filter(None, (self.branch, self.worktree, self.stash)))

    @property
    def every_finding(self) -> list[Finding]:
        return [*self.findings, *self.covered, *(finding for finding, _ in self.closed)]

    @property
    def is_gone(self) -> bool:
        return any(finding.is_gone for finding in self.every_finding)

    @property
    def open_tasks(self) -> list[CurrentTask]:
        return [task for task in self.tasks if task.ended_at is None]

    @property
    def closure(self) -> Closure | None:
        """The closure that ends it, if all of its work is closed for good."""
        if any(map(_holds_work, (*self.findings, *self.covered))):
            return None
        closures = [closure for finding, closure in self.closed if _holds_work(finding)]
        if any(closure.until for closure in closures):
            return None
        return max(closures, key=lambda closure: closure.time, default=None)

    def add(self, finding: Finding, closure: Closure | None, *, covered: bool) -> None:
        if closure:
            self.closed.append((finding, closure))
        else:
            (self.covered if covered else self.findings).append(finding)


def task_key(name: str, started_at: float) -> str:
    """An id can be used again, for other work."""
    return f"{started_at} {name}"


def current_work(scanned: Scanned, now: float) -> tuple[list[Current], list[Current]]:
    """Return the work that is there, and the work that findings report as gone."""
    places = _Places(scanned)
    places.add_content()
    for task in _tasks(scanned, now):
        places.add_task(task)
    for finding, closure, covered in _findings(scanned.report):
        if work := places.work_of(finding):
            work.add(finding, closure, covered=covered)
    return places.there(), places.missing


class _Places:
    def __init__(self, scanned: Scanned) -> None:
        self.missing: list[Current] = []
        self._scanned = scanned
        self._git = git = scanned.facts.git
        self._branch_of = {w.path: w.branch for w in git.worktrees if w.branch in git.branches}
        self._deleted = {(d.subject, d.tip.landing.fingerprint): d.tip for d in git.deleted}
        self._found: dict[str, Current] = {}
        self._of_task: dict[str, Current] = {}

    def there(self) -> list[Current]:
        for path, branch in self._branch_of.items():
            if work := self._found.get(branch or ""):
                work.worktree = work.worktree or path
        scratch = set(self._scanned.facts.declared.scratch_worktrees)
        found = (work for work in self._found.values() if work.starts or work.tasks)
        return [work for work in found if work.worktree not in scratch]

    def add_content(self) -> None:
        for name, tip in self._git.branches.items():
            if tip.landing.pending:
                _add_commits(self._at(name), tip)
        for worktree in self._git.worktrees:
            if commits := own_commits(worktree):
                _add_commits(self._at(None, worktree.path), commits)
            # One that cannot be read keeps the edits that it had.
            seen = self._scanned.memory.worktrees.get(worktree.path)
            if edits := seen.edits if seen else worktree.edits:
                work = self._at(None, worktree.path)
                work.starts.append(edits.oldest_at)
                work.fingerprint = work.fingerprint or edits.fingerprint
        for stash in self._git.stashes:
            work = self._at(None, name=stash.commit)
            work.stash = work.fingerprint = stash.commit
            work.starts.append(stash.created_at)

    def add_task(self, task: CurrentTask) -> None:
        facts = task.facts
        # A task that has ended, or has handed its place on, does not own what is there now.
        in_place = not facts.task.superseded and task.state not in ("verified", "no_change")
        # Nor does a subagent that made nothing in its session's worktree.
        in_place &= not facts.task.shared or facts.work is not None
        places = (facts.branch, facts.worktree) if in_place else (None, None)
        self._of_task[facts.task.id] = work = self._at(*places, name=facts.task.id)
        work.tasks.append(task)

    def work_of(self, finding: Finding) -> Current | None:
        if finding.about in ("job", "supervisor") or finding.check == "unpushed_trunk":
            return None
        if finding.check in _ABOUT_TASKS and finding.subject in self._of_task:
            return self._of_task[finding.subject]
        tip = self._deleted.get((finding.subject, finding.fingerprint))
        if finding.is_gone:
            work = Current(finding.subject, finding.branch, finding.worktree)
            self.missing.append(work)
            if (left := self._found.get(finding.subject)) and not left.starts:
                # A session that has stopped goes with its commits, and is no open work beside them.
                work.tasks = [t for t in left.tasks if t.facts.work and t.facts.work.deleted]
                left.tasks = [task for task in left.tasks if task not in work.tasks]
            if finding.subject == self._git.trunk:
                lost = (each for each in self._git.deleted if each.subject == finding.subject)
                work.dropped = frozenset(commit for each in lost for commit in each.dropped)
        else:
            work = self._at(finding.branch, finding.worktree, finding.subject)
            if work.starts or not _is_content(finding):
                return work
            pushed = self._scanned.facts.forge.branches.get(finding.subject)
            tip = tip or (pushed.tip if pushed else None)  # It is only on the remote.
        work.tip, work.fingerprint = tip, finding.fingerprint
        work.starts.append((tip.landing.first_at if tip else 0) or finding.since)
        return work

    def _at(self, branch: str | None, worktree: str | None = None, name: str = "") -> Current:
        own_branch = branch if branch != self._git.trunk else None
        branch = own_branch or self._branch_of.get(worktree or "")
        key = branch or worktree or f"only {name}"
        if key not in self._found:
            self._found[key] = Current(branch or worktree or name, branch)
        work = self._found[key]
        work.worktree = work.worktree or worktree
        return work


def _add_commits(work: Current, tip: Tip) -> None:
    work.tip, work.fingerprint = tip, tip.landing.fingerprint
    work.starts.append(tip.landing.first_at or tip.changed_at)


def _is_content(finding: Finding) -> bool:
    return finding.check in _ABOUT_CONTENT or finding.waiting_on is not None


def _holds_work(finding: Finding) -> bool:
    """Not those that only remark on a place, such as `stuck_operation`."""
    return _is_content(finding) or finding.check in _ABOUT_TASKS or finding.is_gone


def _findings(report: RepoReport) -> Iterator[tuple[Finding, Closure | None, bool]]:
    yield from ((finding, None, False) for finding in report.findings)
    yield from ((finding, None, True) for finding in report.covered)
    yield from ((each.finding, each.closure, False) for each in report.closed)


def _tasks(scanned: Scanned, now: float) -> Iterator[CurrentTask]:
    statuses = {status.id: status for status in scanned.report.declared.tasks}
    for facts in scanned.facts.declared.tasks:
        task = facts.task
        if task.standing:
            continue
        if status := statuses.get(task.id):
            ended_at = None if status.is_open else status.since
            yield CurrentTask(facts, status.state, status.cost, ended_at)
        # The report lists only the latest of the tasks that have ended.
        elif (seen := scanned.memory.tasks.get(task.id)) and now - seen.landed_at < RECENT:
            costs = [attempt.cost for attempt in task.attempts if attempt.cost is not None]
            yield CurrentTask(facts, "verified", sum(costs) if costs else None, seen.landed_at)
