"""Checks on pushed work, from what its forge says. They replace git's "awaiting_merge"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.checks.pull_request_states import State, state_of
from landwatch.checks.work import describe
from landwatch.model.agents import UNKNOWN
from landwatch.model.decisions import Decisions, Lease
from landwatch.model.facts import Holder
from landwatch.model.forges import DECLINED, ForgeFacts, PullRequest, PushedWork
from landwatch.model.memory import Clock
from landwatch.model.report import Closure, Finding, PullRequestLink
from landwatch.model.times import format_time


def with_pull_requests(
    context: Context, forge: ForgeFacts, findings: list[Finding]
) -> list[Finding]:
    """The findings of git and of tasks, corrected and completed by what the forge says."""
    if not forge.branches:
        return findings
    result, by_branch = [], defaultdict(list)
    for finding in findings:
        if finding.branch in forge.branches and finding.about in ("commits", "task"):
            by_branch[finding.branch].append(finding)
        else:
            result.append(finding)
    for subject, work in forge.branches.items():
        result += _Branch(context, forge, subject, work).findings(by_branch[subject])
    return result


class WithDeclined(Decisions):
    """The ledger's decisions, and a closure for each pull request that a person closed unmerged."""

    def __init__(self, ledger: Decisions, forge: ForgeFacts) -> None:
        self._ledger = ledger
        self._by_subject: dict[str, list[Closure]] = defaultdict(list)
        self._by_content: dict[str, list[Closure]] = defaultdict(list)
        for subject, work in forge.branches.items():
            if (pull := work.pull_request) and pull.is_declined and pull.details:
                for fingerprint in work.covers | {work.tip.landing.fingerprint}:
                    closure = Closure(
                        id=DECLINED,
                        time=pull.summary.ended_at,
                        check="awaiting_merge",
                        subject=subject,
                        fingerprint=fingerprint,
                        reason=f"pull request #{pull.summary.number} was declined",
                        by=pull.details.closed_by or "",
                    )
                    self._by_subject[subject].append(closure)
                    self._by_content[fingerprint].append(closure)

    def closures_of(self, subject: str) -> Sequence[Closure]:
        return (*self._by_subject.get(subject, ()), *self._ledger.closures_of(subject))

    def closures_of_content(self, fingerprint: str) -> Sequence[Closure]:
        declined = self._by_content.get(fingerprint, ())
        return (*declined, *self._ledger.closures_of_content(fingerprint))

    def lease_on(self, names: Iterable[str]) -> Lease | None:
        return self._ledger.lease_on(names)


class _Branch:
    """One followed branch."""

    def __init__(self, context: Context, forge: ForgeFacts, subject: str, work: PushedWork) -> None:
        self._context = context
        self._subject = subject
        self._work = work
        self._state = state = state_of(work, context.facts.trunk, context.now)
        if state.check not in context.settings.checks:
            # With its own check switched off, it is still work that has not landed.
            self._state = replace(state, check="awaiting_merge")
        status = forge.status
        self._old = []
        if status and status.error and status.read_at:
            self._old = [f"as of {format_time(status.read_at)}, when the forge could last be read"]

    def findings(self, others: list[Finding]) -> Iterator[Finding]:
        work, state = self._work, self._state
        commits = [each for each in others if each.about == "commits"]
        same = [each for each in commits if each.fingerprint in work.covers]
        is_open = work.pull_request is not None and work.pull_request.summary.state == "open"
        for task in (each for each in others if each.about == "task"):
            if task.check != "unlanded_task" or not is_open:
                yield self._explained(task, with_reason=True)
        if work.is_duplicate:
            yield from (each for each in commits if each not in same)
            return
        if work.tip.holder == Holder.NOTHING:
            yield from (self._explained(each) if each in same else each for each in commits)
            if not work.covers:
                yield self._lost()
            return
        ahead = [each for each in commits if each not in same and not each.is_gone]
        yield from (each for each in commits if each not in same and each.is_gone)
        yield from map(self._explained, ahead)
        # Commits that are only in the clone come first, unless the forge's are in danger too.
        if not ahead or state.check == "stranded_work":
            yield self._pushed(next((each for each in same if not each.is_gone), None))

    def _pushed(self, local: Finding | None) -> Finding:
        context, tip, state = self._context, self._work.tip, self._state
        fingerprint = tip.landing.fingerprint
        changed_at = context.clock(f"pushed {self._subject}", fingerprint, tip.changed_at)
        if local and local.fingerprint == fingerprint:
            changed_at = local.since  # The clone also knows of rebases, and of edits in progress.
        finding = context.finding(
            state.check,
            self._subject,
            since=self._since(state, changed_at),
            detail="; ".join(filter(None, [state.why, describe(context, tip.landing), *self._old])),
            fingerprint=fingerprint,
            branch=self._subject,
            worktree=local.worktree if local else None,
        )
        finding = replace(finding, reason=state.reason, waiting_on=state.waiting_on)
        return self._linked(replace(finding, commit=tip.commit))

    def _since(self, state: State, changed_at: float) -> float:
        context, key = self._context, f"forge {self._subject}"
        # Where the forge gives no time, a change of state counts from when a scan saw it.
        was_seen = f"state {self._subject}" in context.memory.clocks
        claimed = state.since if state.is_timed or not was_seen else None
        mark = f"{state.check} {state.reason} {state.since if state.is_timed else ''}"
        since = max(changed_at, context.clock(f"state {self._subject}", mark, claimed))
        # A late finding whose reason changes stays late, or its alert would be resolved.
        held, mark = context.memory.clocks.get(key), f"{state.check} {int(changed_at)}"
        if (
            held
            and held.mark == mark
            and context.now - held.started_at > context.limit(state.check)
        ):
            since = min(since, held.started_at)
        context.clocks[key] = Clock(mark, since)
        return since

    def _lost(self) -> Finding:
        context, work, commit = self._context, self._work, self._work.tip.commit
        command = ""
        if work.kept_in and work.tip.landing.commits:
            command = context.git("fetch", work.kept_in, f"{commit}:recovered/{commit[:12]}")
        parts = [f"deleted from the forge at {commit}", self._state.why * bool(work.pull_request)]
        parts += [describe(context, work.tip.landing), command and f"recover it with: {command}"]
        finding = context.finding(
            "lost_work",
            self._subject,
            since=context.clock(f"lost {commit}", ""),
            detail="; ".join(filter(None, parts)),
            command=command,
            fingerprint=work.tip.landing.fingerprint,
            branch=self._subject,
        )
        return self._linked(replace(finding, commit=commit))

    def _explained(self, finding: Finding, *, with_reason: bool = False) -> Finding:
        """Another check's finding, with the state of its pull request."""
        state = self._state
        if with_reason and self._work.tip.holder == Holder.REMOTE:
            finding = replace(finding, reason=state.reason, waiting_on=state.waiting_on)
        elif not self._work.pull_request:
            return finding
        return self._linked(replace(finding, detail=f"{finding.detail}; {state.why}"))

    def _linked(self, finding: Finding) -> Finding:
        work = self._work
        pull: PullRequest | None = work.pull_request or work.carried_by
        is_known = work.attribution.agent != UNKNOWN
        return replace(
            finding,
            pull_request=pull and PullRequestLink(pull.summary.number, pull.url),
            agent=work.attribution.agent if is_known else finding.agent,
            agent_evidence=work.attribution.evidence if is_known else finding.agent_evidence,
            author=work.author,
        )
