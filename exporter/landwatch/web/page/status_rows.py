"""Puts findings, tasks, jobs, closures and worktrees into words for the status page."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.commands import CommandOptions
from landwatch.model.catalog import CHECKS, Topic
from landwatch.model.declared import JobStatus, TaskStatus
from landwatch.model.report import (
    Closure,
    Finding,
    PullRequestLink,
    RepoReport,
    Report,
    WorktreeUsage,
)
from landwatch.model.silences import Silence
from landwatch.model.text import format_size, shell_command
from landwatch.model.times import format_duration
from landwatch.report.health import scan_state
from landwatch.report.wording import detail_of, in_words, short_subject, title_of
from landwatch.report.work import holder_of
from landwatch.web.page.query import Query
from landwatch.web.page.rows import Command, Link, Row, Tag, Tone

# A check's name says what will be wrong once its limit has passed, which is untrue before then.
_WHILE_IN_TIME: dict[Topic, str] = {
    "commits": "not in trunk yet",
    "edits": "not committed yet",
    "progress": "being worked on",
}
_TASK_TONES: dict[str, Tone] = {"blocked": "warning", "failed": "critical"}
_RUN_TONES: dict[str | None, Tone] = {"success": "good", "degraded": "warning"}


class StatusRows(Struct, frozen=True):
    """Builds the rows of one request for the status page."""

    report: Report
    query: Query
    options: CommandOptions
    silences: tuple[Silence, ...]
    now: float

    def late(self, repo: RepoReport, finding: Finding) -> Row:
        check = CHECKS[finding.check]
        row = self._finding(repo, finding)
        runbook = self.query.link(
            f"runbooks/{check.alert}", repo=repo.name, subject=finding.subject
        )
        return replace(
            row,
            tone=check.severity,
            badge=check.severity,
            text=" · ".join(filter(None, (check.summary, row.text))),
            note=check.advice,
            tags=(*self._silencing(repo, finding), *row.tags, Tag(check.name)),
            caption=f"limit {format_duration(finding.limit)}" if finding.limit else "",
            links=(*row.links, Link("Runbook", runbook)),
            command=self.options.add_to(finding.command),
            more_commands=self._decisions(repo, finding),
        )

    def in_flight(self, repo: RepoReport, finding: Finding) -> Row:
        if CHECKS[finding.check].is_gone:
            # It is not late yet, but this is the best time to get it back.
            return replace(self.late(repo, finding), badge="gone")
        row = self._finding(repo, finding)
        return replace(
            row,
            text="",
            note=" · ".join(filter(None, (_WHILE_IN_TIME.get(finding.about), row.text))),
            caption=f"of {format_duration(finding.limit)}",
            progress=finding.age(self.now) / finding.limit,
        )

    def task(self, repo: RepoReport, task: TaskStatus) -> Row:
        return Row(
            key=(repo.path, task.id),
            title=task.id,
            repo=self.repo_name(repo),
            tone=_TASK_TONES.get(task.state, ""),
            badge=task.state,
            note=" · ".join(filter(None, (task.branch or task.worktree, task.note))),
            tags=tuple(self._staleness(repo)),
            figure=format_duration(self.now - task.since),
            caption=self._time_left(repo, "task", task.id),
            times=(("since", task.since),),
        )

    def job(self, repo: RepoReport, job: JobStatus) -> Row:
        run = job.latest
        if job.succeeded_at is None:
            success = "never succeeded"
        else:
            success = f"succeeded {format_duration(self.now - job.succeeded_at)} ago"
        notes = ("running now" if job.running else "", run.note if run else "no run has finished")
        return Row(
            key=(repo.path, job.name),
            title=job.name,
            repo=self.repo_name(repo),
            tone=_RUN_TONES.get(run.outcome, "critical") if run else "",
            badge=(run.outcome or "") if run else "",
            note=" · ".join(filter(None, notes)),
            tags=tuple(self._staleness(repo)),
            figure=success,
            caption=self._time_left(repo, "job", job.name),
            times=(("latest run", run.started_at),) if run else (),
        )

    def closed(self, repo: RepoReport, closure: Closure, finding: Finding | None) -> Row:
        row = closure_row(self.repo_name(repo), closure, self.now)
        return replace(row, title=title_of(finding)) if finding else row

    def reclaimable(self, repo: RepoReport, worktree: WorktreeUsage, checked: bool = False) -> Row:
        if checked and not worktree.command:
            text = "It could not be checked just now, so it is not offered for removal."
        else:
            text = "Removing it also deletes these ignored files:" if worktree.ignored else ""
        return Row(
            key=(repo.path, worktree.path),
            title=worktree.path,
            repo=self.repo_name(repo),
            text=text,
            files=worktree.ignored,
            tags=(Tag(f"on {worktree.branch}"),) if worktree.branch else (),
            figure=format_size(worktree.size or 0),
            command=worktree.command,
        )

    def repo_name(self, repo: RepoReport) -> str:
        return repo.name if len(self.report.repos) > 1 else ""

    def _finding(self, repo: RepoReport, finding: Finding) -> Row:
        title, holder = title_of(finding), holder_of(finding, self.now)
        return Row(
            key=(repo.path, finding.check, finding.subject),
            title=title,
            repo=self.repo_name(repo),
            check=finding.check,
            known_as=(finding.subject,),
            text=detail_of(finding),
            tags=(*self._staleness(repo), *_facts(finding, self.now)),
            figure=format_duration(finding.age(self.now)),
            times=(("since", finding.since),)
            + ((("taken until", finding.taken_until),) if holder and finding.taken_until else ()),
            links=pull_request_links(finding.pull_request),
        )

    def _staleness(self, repo: RepoReport) -> Iterator[Tag]:
        if scan_state(repo, self.report.interval, self.now) != "fresh":
            yield Tag("last known", "critical")

    def _silencing(self, repo: RepoReport, finding: Finding) -> Iterator[Tag]:
        labels = {
            **finding.labels,
            "service": "landwatch",
            "alertname": CHECKS[finding.check].alert,
            "severity": finding.severity,
            "check": finding.check,
            "repo": repo.name,
            "subject": finding.subject,
            "agent": finding.agent or "",
            "waiting_on": finding.waiting_on or "",
        }
        if silence := next((each for each in self.silences if each.matches(labels)), None):
            yield Tag(f"silenced by {silence.created_by}", "warning")

    def _time_left(self, repo: RepoReport, topic: Topic, subject: str) -> str:
        own = (f for f in repo.findings if f.subject == subject and f.about == topic)
        due = min((finding.since + finding.limit for finding in own), default=None)
        if due is None:
            return ""
        return f"due in {format_duration(due - self.now)}" if due > self.now else "listed as late"

    def _decisions(self, repo: RepoReport, finding: Finding) -> tuple[Command, ...]:
        def command(name: str, arguments: str) -> str:
            start = self.options.add_to(shell_command("landwatch", name, "-C", repo.name))
            return f"{start} {arguments} {shell_command('--', finding.subject)}"

        # Without --check, closing a task also closes the branch that would alert in its place.
        only = "" if finding.about == "task" else f"--check {finding.check} "
        return (
            Command(
                "Take it, so that nobody else starts on it", command("take", '--by "$(whoami)"')
            ),
            Command(
                "Close it, with your own reason", command("close", f"{only}--reason 'not needed'")
            ),
            Command(
                "Close it as a false alarm, which the report counts",
                command("close", f"{only}--false-alarm --reason 'nothing is wrong'"),
            ),
        )


def pull_request_links(pull: PullRequestLink | None) -> tuple[Link, ...]:
    if pull and pull.url.lower().startswith(("https://", "http://")):
        return (Link(f"Pull request #{pull.number}", pull.url),)
    return ()


def closure_row(repo_name: str, closure: Closure, now: float) -> Row:
    until = (("until", closure.until),) if closure.until else ()
    return Row(
        key=(repo_name, closure.id, closure.subject),
        title=short_subject(closure.subject),
        repo=repo_name,
        badge="snoozed" if closure.until else "false alarm" * closure.false_alarm,
        known_as=(closure.subject,),
        check=closure.check,
        note=f"{closure.by}: “{closure.reason}”",
        tags=(Tag(closure.check),),
        figure=f"{format_duration(now - closure.time)} ago",
        times=(("closed", closure.time), *until),
    )


def _facts(finding: Finding, now: float) -> Iterator[Tag]:
    if holder := holder_of(finding, now):
        yield Tag(f"taken by {holder}", "good")
    if finding.reason:
        yield Tag(in_words(finding.reason), "info")
    if finding.waiting_on:
        yield Tag(f"waiting on {finding.waiting_on}", "info")
    if finding.branch and finding.branch != finding.subject:
        yield Tag(f"on {finding.branch}")
    if finding.agent and finding.agent != "unknown":
        yield Tag(finding.agent)
    if title_of(finding) == finding.detail:
        yield Tag(finding.subject[:12])
    for name, value in finding.labels.items():
        yield Tag(f"{name}: {value}")
