"""What scans concluded. Ages are worked out when a report is read, so they never freeze."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from landwatch.model.catalog import CHECKS, Severity, Topic
from landwatch.model.declared import DeclaredSummary
from landwatch.model.file_events import EventCoverage
from landwatch.model.forges import ForgeStatus
from landwatch.model.history import HistorySummary

WaitingOn = Literal["author", "checks", "reviewer", "maintainer"]
DRILL_PREFIX = "landwatch-drill-"
"""Starts the name of the repository that a drill makes."""


class PullRequestLink(Struct, frozen=True):
    """The pull request that a finding's work is in."""

    number: int
    url: str


class Finding(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One subject that a check is timing. A repository has one per check and subject."""

    check: str
    subject: str
    since: float
    limit: float
    detail: str
    command: str = ""
    """What to run next, quoted for a shell."""
    fingerprint: str = ""
    """Of the content. A closure holds only while this stays the same."""
    branch: str | None = None
    worktree: str | None = None
    labels: dict[str, str] = {}
    """From the config: the repository's, then those of the branch's patterns."""
    reason: str | None = None
    """One word for why the work has not landed, such as `conflict`."""
    waiting_on: WaitingOn | None = None
    """Whose move it is."""
    pull_request: PullRequestLink | None = None
    commit: str | None = None
    """The forge's version of the work, which the clone may not have."""
    agent: str | None = None
    """The coding agent that left its mark on the work, or `unknown`. Unset if it is not work."""
    agent_evidence: str = ""
    author: str | None = None
    """Of its newest commit."""
    taken_by: str | None = None
    """Who holds a lease on it, from `landwatch take`."""
    taken_until: float | None = None

    @property
    def severity(self) -> Severity:
        return CHECKS[self.check].severity

    @property
    def about(self) -> Topic:
        return CHECKS[self.check].about

    @property
    def is_gone(self) -> bool:
        return CHECKS[self.check].is_gone

    @property
    def work(self) -> str:
        """The piece of work: the same for a branch and for the worktree it is checked out in."""
        return self.branch or self.worktree or self.subject

    def age(self, now: float) -> float:
        return max(now - self.since, 0.0)

    def is_late(self, now: float) -> bool:
        return self.age(now) > self.limit or self.limit == 0

    def is_taken(self, now: float) -> bool:
        return now < (self.taken_until or 0)


def by_urgency(findings: Iterable[Finding], now: float) -> list[Finding]:
    """Late first, then newest."""
    return sorted(findings, key=lambda f: (not f.is_late(now), -f.since, f.subject, f.check))


class Closure(Struct, frozen=True, kw_only=True):
    """Someone's decision to stop reporting a finding as it then stood."""

    id: str
    time: float
    check: str
    subject: str
    fingerprint: str
    reason: str
    by: str
    until: float | None = None
    false_alarm: bool = False
    """The finding was wrong, so it counts against its check and not against the agent."""


class ClosedFinding(Struct, frozen=True):
    """A finding, and the closure that keeps it quiet."""

    finding: Finding
    closure: Closure


class FetchStatus(Struct, frozen=True):
    """When the remote was last fetched, and why the latest attempt failed if it did."""

    succeeded_at: float | None
    error: str | None


class WorktreeUsage(Struct, frozen=True, kw_only=True):
    """A linked worktree's place on disk, which is measured less often than a scan runs."""

    path: str
    branch: str | None
    head: str | None = None
    reclaimable: bool
    """It is clean, not locked by anything that still runs, and all of its work is proved landed."""
    measured_at: float | None = None
    size: int | None = None
    size_capped: bool = False
    ignored: tuple[str, ...] = ()
    """Ignored files and folders that removing it would delete. Set together with `command`."""
    command: str = ""
    """Removes it. Only `scanner/removal.py` sets this, just before it is shown."""


class RepoReport(Struct, frozen=True, kw_only=True):
    """The latest attempt on one repository. A failed one carries the last completed one's data."""

    name: str
    path: str
    """Its main checkout, bare folder or URL."""
    trunk: str | None = None
    remote: str | None = None
    """Trunk's remote, named alike in every clone of it: `github.com/acme/app`."""
    release_branches: tuple[str, ...] = ()
    """Those that were set aside, since they are not meant to land."""
    ok: bool = False
    error: str | None = None
    scanned_at: float | None = None
    """When a scan last completed."""
    attempted_at: float | None = None
    """When this process last finished trying; unset while its first scan is pending."""
    duration: float = 0
    checks: tuple[str, ...] = ()
    """Those that ran. The rest are switched off."""
    findings: tuple[Finding, ...] = ()
    covered: tuple[Finding, ...] = ()
    """Findings that a late task finding stands in for."""
    closed: tuple[ClosedFinding, ...] = ()
    worktrees: tuple[WorktreeUsage, ...] = ()
    declared: DeclaredSummary = DeclaredSummary()
    history: HistorySummary = HistorySummary()
    fetch: FetchStatus | None = None
    forge: ForgeStatus | None = None
    suggested_forge: str | None = None
    """The hosted forge that it is on, when `--forge` would read it."""
    caps: dict[str, str] = {}
    """Each cap that the scan ran into, with a sentence on what was left out."""
    skipped_ledger_lines: int = 0
    labels: dict[str, str] = {}
    pile_up: int | None = None
    escalate_after: float | None = None

    @property
    def switched_off(self) -> list[str]:
        """The checks that would run here but for `limits`. Some run only when asked for."""
        unasked = {
            "unclaimed_work",
            *(n for n in CHECKS if CHECKS[n].needs_forge and not self.forge),
        }
        return [name for name in CHECKS if name not in self.checks and name not in unasked]

    @property
    def removable(self) -> list[WorktreeUsage]:
        return [worktree for worktree in self.worktrees if worktree.command]

    def late(self, now: float) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_late(now)]


class SelfTest(Struct, frozen=True):
    """The result of running the checks on planted faults."""

    finished_at: float
    passed: dict[str, bool]
    """For each check, whether it found the fault planted for it."""
    error: str | None = None


class ScanRecord(Struct, frozen=True, kw_only=True):
    """One line of history."""

    repo: str
    time: float
    duration: float
    interval: float | None
    """How soon the next scan was due; unset for a single `landwatch scan`."""
    error: str | None
    findings: dict[str, int]
    """For each check that ran, zero included."""
    late: dict[str, int]


class Report(Struct, frozen=True, kw_only=True):
    """Every repository's latest report, and the health of landwatch itself."""

    repos: tuple[RepoReport, ...]
    interval: float
    git_version: str
    self_test: SelfTest | None = None
    state_error: str | None = None
    """Why the state folder cannot be trusted to remember."""
    config_error: str | None = None
    """Why the last reload was refused."""
    config_loaded_at: float = 0
    digest_error: str | None = None
    """Why the daily digest cannot be sent."""
    file_events: dict[str, EventCoverage] = {}
    """By the repository's path."""
