"""Checks on one task: is it verified, and if not, what is it waiting on?"""

import math
from collections.abc import Iterable, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.checks.tasks.budgets import breaches
from landwatch.checks.work import describe, edits_of
from landwatch.model.catalog import checks_about
from landwatch.model.decisions import Decisions
from landwatch.model.declared import RECENT, Task, TaskFacts, TaskMemory, TaskState, Work
from landwatch.model.facts import Edits, Fate, Holder, Worktree
from landwatch.model.report import Closure, Finding
from landwatch.model.text import counted, shell_command
from landwatch.model.times import DAY

_COMMIT_CHECKS = checks_about("commits")
_FILE_CLOCK_LAG = 0.02
"""A file's time comes from a coarser clock than an event's."""
_EVENT_PRECISION = 0.001


class TaskResult(Struct, frozen=True, gc=False):
    """What the checks made of one task."""

    task: Task
    state: TaskState
    since: float
    memory: TaskMemory
    findings: tuple[Finding, ...] = ()


class ClosureTimes:
    """When things were closed for good."""

    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions

    def all_of(self, findings: tuple[Finding, ...]) -> float | None:
        times = [self._finding(finding) for finding in findings]
        return max(times) if times and all(times) else None

    def change(self, fingerprint: str, task: Task) -> float | None:
        """A task's change may be closed under its branch's name, as it must be once pushed."""
        closures = self._decisions.closures_of_content(fingerprint)
        at = _latest(each for each in closures if each.check in _COMMIT_CHECKS)
        return at if at > task.attempts[-1].started_at else None

    def _finding(self, finding: Finding) -> float:
        return _latest(
            closure
            for closure in self._decisions.closures_of(finding.subject)
            if (closure.check, closure.fingerprint) == (finding.check, finding.fingerprint)
        )


def _latest(closures: Iterable[Closure]) -> float:
    return max((closure.time for closure in closures if closure.until is None), default=0)


def as_settled(facts: TaskFacts) -> TaskResult:
    """The result for a task that an earlier scan settled."""
    task, seen = facts.task, facts.seen
    assert seen.settled
    return TaskResult(task, seen.settled, seen.landed_at or task.claimed_at, seen)


def check_task(
    context: Context, facts: TaskFacts, worktree: Worktree | None, closed: ClosureTimes
) -> TaskResult:
    task = facts.task
    check = _TaskCheck(context, facts, worktree)
    if (landed_at := check.landed_at()) is not None:
        check.memory = replace(check.memory, landed_at=landed_at)
    if landed_at is not None and not check.overspent_since(landed_at):
        # One that never said "done" may have more to come, so it is watched for another day.
        final = task.claim == "done" or context.now - max(landed_at, task.updated_at) > DAY
        return TaskResult(
            task, "verified", landed_at, check.settle("verified") if final else check.memory
        )
    if task.claim == "done" and task.change_optional and not check.has_output():
        return TaskResult(task, "no_change", check.since, check.settle("no_change"))
    if task.claim == "done" and (closed_at := closed.change(check.memory.fingerprint, task)):
        return TaskResult(task, "closed", closed_at, check.memory)

    findings = tuple(check.waits())
    given_up_at = closed.all_of(findings)
    if given_up_at and check.memory.output_at > given_up_at:
        given_up_at = None
    findings += tuple(check.overruns(given_up_at))
    if closed_at := closed.all_of(findings):
        return TaskResult(task, "closed", closed_at, check.memory, findings)
    return TaskResult(task, task.state, check.since, check.memory, findings)


class _TaskCheck:
    """The questions that `check_task` asks about one task."""

    def __init__(self, context: Context, facts: TaskFacts, worktree: Worktree | None) -> None:
        self._context = context
        self._facts = facts
        self._task = task = facts.task
        self._work = facts.work
        self._seen = facts.seen
        self.since = context.clock(f"task {task.id}", task.report, task.claimed_at)
        self._tip = context.facts.branches.get(facts.branch or "") or (
            worktree.detached if worktree else None
        )
        self._any_edits = edits = edits_of(context, worktree) if worktree else None
        self._edits = edits if edits and self._could_have_made(edits) else None
        written_at = facts.file_written_at or 0
        self._file_at = written_at if written_at >= task.origin.time - _FILE_CLOCK_LAG else None
        self.memory = self._remember()

    def settle(self, how: Literal["verified", "no_change"]) -> TaskMemory:
        """No scan looks at it again, so its clocks need not be stored."""
        for key in (f"task {self._task.id}", f"task commit {self._task.id}"):
            self._context.clocks.pop(key, None)
        return replace(self.memory, settled=how)

    def has_output(self) -> bool:
        return bool(self._work or self._edits or self._task.expect_file)

    def landed_at(self) -> float | None:
        """When its own change reached trunk, if it did and nothing more is owed."""
        task, work, now = self._task, self._work, self._context.now
        if task.expect_file:
            return min(self._file_at, now) if self._file_at and task.claim == "done" else None
        if not work or work.landing.fate != Fate.LANDED:
            return None
        if task.claim != "done" and not self._is_finished_for_it(work):
            return None
        if self._seen.landed_at and self._seen.commit == work.commit:
            return self._seen.landed_at
        # Git does not record when trunk was fast-forwarded, so that counts from when it is seen.
        unwatched = not self._seen.report and now - self.since > RECENT
        return min(work.landing.proof_at or (self.since if unwatched else now), now)

    def overspent_since(self, landed_at: float) -> bool:
        """One that never said "done" may have landed only a part, and be working on."""
        if self._task.claim == "done":
            return False
        passed = breaches(self._context, self._task, self.memory.counted_from, files=0)
        after = landed_at + 1  # A commit's date is in whole seconds.
        return any(each.kind in ("tokens", "cost") and each.since >= after for each in passed)

    def waits(self) -> Iterator[Finding]:
        task = self._task
        if task.claim in ("blocked", "failed"):
            said = f"{task.claim}: {task.note}" if task.note else f"reported {task.claim}"
            if task.session:  # Its id tells a reader nothing.
                place = self._facts.branch or self._facts.worktree
                said += f"; {self._output() or 'no output'}" + (f"; in {place}" if place else "")
            yield self._finding("blocked_task", self.since, said)
        elif task.claim == "done" and not (task.standing or task.stopped):
            yield from self._unlanded()
        elif task.stopped and self._work and self._work.deleted:
            yield from self._lost(self._work)
        elif task.claim == "running" and not (task.standing or task.attended):
            if (delegated_until := self._facts.delegated_until) == math.inf:
                return
            since = max(self.since, self.memory.output_at, self._others_active_at())
            since = max(since, min(delegated_until, self._context.now))
            nothing = "its last output is gone" if self.memory.output_at else "no output yet"
            yield self._finding("silent_task", since, self._output() or nothing)

    def overruns(self, given_up_at: float | None) -> Iterator[Finding]:
        """A task that someone has closed does not page when its deadline comes later."""
        task, work, edits = self._task, self._work, self._edits
        files = max(work.landing.files if work else 0, edits.files if edits else 0)
        passed = [
            breach
            for breach in breaches(self._context, task, self.memory.counted_from, files)
            if not (breach.kind == "deadline" and given_up_at and breach.since > given_up_at)
        ]
        if passed and not task.standing:
            detail = "; ".join(breach.detail for breach in passed)
            mark = " ".join([str(task.attempts[-1].started_at), *(each.kind for each in passed)])
            yield self._finding("runaway_task", min(each.since for each in passed), detail, mark)

    def _others_active_at(self) -> float:
        """Work that others are still building on, in the same place, has not been forgotten."""
        task, tip, edits = self._task, self._tip, self._any_edits
        if not (task.shared or task.joined_at):
            return 0
        changes = [(tip.changed_at, tip.landing.fingerprint)] if tip and tip.landing.pending else []
        changes += [(edits.newest_at, edits.fingerprint)] if edits else []
        if not changes:
            return 0
        at, mark = max(changes)
        return self._context.clock(f"task place {task.id}", mark, at)

    def _could_have_made(self, edits: Edits) -> bool:
        """Git cannot tell who made an edit, so one that shares a worktree is not held to it."""
        task = self._task
        if task.shared and task.claim == "done":
            return False
        if not task.change_optional:
            return True
        ended_at = task.claimed_at + _EVENT_PRECISION if task.claim == "done" else math.inf
        return edits.newest_at >= task.origin.time - _FILE_CLOCK_LAG and edits.oldest_at <= ended_at

    def _is_finished_for_it(self, work: Work) -> bool:
        """Someone landed all the work of a task that never said "done"."""
        task = self._task
        if self._edits or work.more_pending or task.standing:
            return False
        # What had landed before answers no question, and finishes no later spell of work.
        if self._seen.waiting == task.report or (work.landing.proof_at or 0) > self.since:
            return True
        is_first_spell = task.claimed_at <= task.origin.time
        return task.claim == "running" and (is_first_spell or work.committed_at >= int(self.since))

    def _remember(self) -> TaskMemory:
        task, work, seen = self._task, self._work, self._seen
        reused = seen.landed_at and seen.started_at != task.origin.time
        waiting = self._edits or (work and work.landing.pending)
        unchanged = work and work.commit == seen.commit
        return TaskMemory(
            report=task.report,
            started_at=task.origin.time,
            counted_from=task.origin.time if reused else seen.counted_from,
            branch=self._facts.branch,
            commit=work.commit if work else None,
            fingerprint=(work.landing.fingerprint if work else "")
            or (seen.fingerprint if unchanged else ""),
            output_at=min(max(seen.output_at, *self._output_times()), self._context.now),
            waiting=task.report if waiting else seen.waiting,
            pushed=bool(work and work.pushed) or (seen.pushed and seen.report == task.report),
            task=None if self._facts.in_ledger else task,
        )

    def _output_times(self) -> Iterator[float]:
        context, name, work = self._context, self._task.id, self._work
        yield 0
        if work and (work.landing.pending or work.commit != self._seen.commit):
            tip = context.facts.branches.get(self._facts.branch or "")
            at = (tip.changed_at if tip and tip.commit == work.commit else 0) or work.committed_at
            yield context.clock(
                f"task commit {name}", work.landing.fingerprint or work.commit, at or 1
            )
        if self._edits:
            yield context.clock(f"task edit {name}", self._edits.fingerprint, self._edits.newest_at)
        if self._file_at:
            yield context.clock(f"task file {name}", str(self._file_at), self._file_at)

    def _output(self) -> str:
        parts = []
        if work := self._work:
            place = f"on {self._facts.branch}" if self._facts.branch else f"at {work.commit[:12]}"
            landed = not work.landing.pending
            parts.append(
                "its commits have landed"
                if landed
                else f"{place}: {describe(self._context, work.landing)}"
            )
        if self._edits:
            parts.append(counted(self._edits.files, "uncommitted file"))
        if self._file_at:
            parts.append(f"it wrote {self._task.expect_file}")
        return "; ".join(parts)

    def _unlanded(self) -> Iterator[Finding]:
        task, work = self._task, self._work
        if task.expect_file:
            problem = (
                "is older than the task" if self._facts.file_written_at else "is missing or empty"
            )
            detail = f"reported done, but {task.expect_file} {problem}"
        elif work and work.pushed:
            yield from self._awaiting_merge(work)
            return
        elif output := self._output():
            detail = f"reported done, but not in {self._context.facts.trunk}; {output}"
        else:
            detail = "reported done, but no change of its own was found"
            if task.branch and task.branch != self._context.facts.trunk:
                detail += f" on {task.branch}"
        since = max(self.since, self._others_active_at())
        if self.memory.pushed:  # A fix after review needs time to be pushed too.
            since = self._context.clock(f"task unpushed {task.id}", task.report)
        yield self._finding("unlanded_task", since, detail)

    def _lost(self, work: Work) -> Iterator[Finding]:
        """Commits that were deleted before any scan saw them. The git checks follow the rest."""
        context, task, commit = self._context, self._task, work.commit
        key, places = f"task lost {task.id}", (task.branch, task.worktree)
        was_seen = self._seen.commit == commit and key not in context.memory.clocks
        if was_seen or any(each.subject in places for each in context.facts.deleted):
            return
        others = (tip.landing.fingerprint for tip in context.facts.branches.values())
        if work.landing.fingerprint and work.landing.fingerprint in others:
            return
        command = context.git("branch", f"recovered/{commit[:12]}", commit)
        detail = f"deleted at {commit}; {describe(context, work.landing)}"
        yield context.finding(
            "lost_work",
            task.branch or task.worktree or task.id,
            since=context.clock(key, commit),
            detail=f"{detail}; recover it with: {command}" if work.landing.commits else detail,
            command=command if work.landing.commits else "",
            fingerprint=self.memory.fingerprint or commit,
            branch=task.branch,
            worktree=task.worktree,
        )

    def _awaiting_merge(self, work: Work) -> Iterator[Finding]:
        """Unless the checks on branches report it, as they do all that they have seen here."""
        context, branch = self._context, self._facts.branch
        facts = context.facts
        tips = [facts.branches.get(branch or ""), *(each.detached for each in facts.worktrees)]
        tips += (former.tip for former in facts.deleted)
        same = (tip for tip in tips if tip and tip.landing.fingerprint == work.landing.fingerprint)
        if any(tip.holder == Holder.REMOTE for tip in same):
            return
        yield context.finding(
            "awaiting_merge",
            branch or self._task.id,
            since=self.since,
            detail=f"task {self._task.id}; {describe(context, work.landing)}",
            command=context.explain(work.commit),
            fingerprint=work.landing.fingerprint,
            branch=branch,
        )

    def _finding(self, check: str, since: float, detail: str, mark: str = "") -> Finding:
        context, facts, task = self._context, self._facts, self._task
        command = shell_command("landwatch", "task", "list", "-C", context.facts.path)
        if self._work and self._work.landing.pending:
            is_local = facts.branch in context.facts.branches
            command = context.explain(
                facts.branch if facts.branch and is_local else self._work.commit
            )
        elif self._edits and facts.worktree:
            command = context.git("status", at=facts.worktree)
        # Closing one that shares a worktree and made nothing must not close the work there.
        stands_in = not task.shared or self.has_output()
        return context.finding(
            check,
            task.id,
            since=since,
            detail=detail,
            command=command,
            fingerprint=mark or f"{task.claim} {task.claimed_at} {self.memory.fingerprint}".strip(),
            branch=facts.branch if stands_in and facts.branch != context.facts.trunk else None,
            worktree=facts.worktree if stands_in else None,
        )
