"""One scan of one repository: facts, then checks, then a report."""

import time
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from landwatch.checks.context import Context
from landwatch.checks.evaluate import evaluate
from landwatch.forges.poller import Connect
from landwatch.forges.source import ForgeReader
from landwatch.git.landing.prover import Verdicts
from landwatch.git.landing.search import TOO_LARGE
from landwatch.git.observer import Folders, GitView
from landwatch.git.target import Target
from landwatch.ledger.reader import Ledger
from landwatch.model.caps import MAX_CHANGED_FILES, MAX_FINDINGS
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import LandwatchError
from landwatch.model.facts import GitFacts
from landwatch.model.memory import Memory
from landwatch.model.report import Finding, RepoReport
from landwatch.model.sources import Facts
from landwatch.scanner.disk import list_usage
from landwatch.scanner.sources import (
    DeclaredSource,
    ForgeSource,
    GitSource,
    LedgerSource,
    Scan,
    Source,
    UnlandedCommitsSource,
)
from landwatch.system.deadline import Deadline
from landwatch.tasks.selection import RetiredTasks


class RepoScanner:
    """Gathers one repository's facts and runs the checks on them. It stores nothing."""

    def __init__(
        self,
        verdicts: Verdicts | None = None,
        clock: Callable[[], float] = lambda: time.time(),
        retired: RetiredTasks = lambda _: {},
        connect: Connect | None = None,
    ) -> None:
        self.forges = ForgeReader(connect)
        self._git = GitSource(verdicts, self.forges)
        self.observer = self._git.observer
        self._clock = clock
        self._retired = retired
        self.facts = Facts()
        """As the last completed scan read them."""
        self._ledger_dir: Path | None = None
        self._sources: list[Source] = []

    def scan(
        self, target: Target, memory: Memory, folders: Folders, deadline: Deadline
    ) -> tuple[RepoReport, Memory, GitView]:
        view = self.gather(target, memory, folders, deadline)
        report, memory = self.evaluate(target, memory)
        deadline.remaining()
        return report, memory, view

    def gather(
        self, target: Target, memory: Memory, folders: Folders, deadline: Deadline
    ) -> GitView:
        """Read every source. If one raises, the facts stay as the last scan left them."""
        if target.error:
            raise LandwatchError(target.error)
        if target.ledger_dir != self._ledger_dir:
            self._ledger_dir, self._sources = target.ledger_dir, self._new_sources(target)
        scan = Scan(
            target=target, memory=memory, folders=folders, deadline=deadline, clock=self._clock
        )
        facts = self.facts
        for source in self._sources:
            facts = source.read(scan, facts)
        scan.view.prover.finish()
        self.facts = replace(facts, read_at=self._clock())
        return scan.view

    def evaluate(
        self, target: Target, memory: Memory, now: float | None = None
    ) -> tuple[RepoReport, Memory]:
        """Run the checks on the kept facts, as of when they were read or at a later time."""
        facts = self.facts
        now = now or facts.read_at
        evaluation = evaluate(Context(target.name, facts.git, target.settings, memory, now), facts)
        report = RepoReport(
            name=target.name,
            path=target.path,
            trunk=facts.git.trunk,
            remote=facts.git.remote_address,
            release_branches=facts.git.release_lines,
            ok=True,
            scanned_at=facts.read_at,
            checks=tuple(
                name
                for name in target.settings.checks
                if facts.forge.status or not CHECKS[name].needs_forge
            ),
            findings=tuple(evaluation.findings),
            covered=tuple(evaluation.covered),
            closed=tuple(evaluation.closed),
            worktrees=list_usage(facts.git, now),
            declared=evaluation.declared,
            fetch=facts.fetch,
            forge=facts.forge.status,
            suggested_forge=facts.forge.suggestion,
            caps=_caps(facts.git, evaluation.findings),
            skipped_ledger_lines=facts.skipped_ledger_lines,
        )
        return report, evaluation.memory

    def _new_sources(self, target: Target) -> list[Source]:
        ledger = Ledger(target.ledger_dir, target.ledger_index)
        # The ledger comes first, so that git already has any commit that a report in it names.
        return [
            LedgerSource(ledger),
            self._git,
            ForgeSource(self.forges),
            UnlandedCommitsSource(),
            DeclaredSource(ledger, self._retired),
        ]


def _caps(facts: GitFacts, findings: list[Finding]) -> dict[str, str]:
    caps = {}
    if len(findings) > MAX_FINDINGS:
        caps["findings"] = (
            f"only {MAX_FINDINGS:,} of {len(findings):,} findings are exported, late ones first"
        )
    for worktree in facts.worktrees:
        if worktree.edits and worktree.edits.capped:
            caps["changed_files"] = (
                f"{worktree.path} has over {MAX_CHANGED_FILES:,} uncommitted files, and the rest "
                "were not looked at; add generated ones to .gitignore or `ignore_paths`"
            )
    for name, tip in facts.branches.items():
        if tip.landing.reason.endswith(TOO_LARGE):
            caps["file_size"] = f"{name}: {tip.landing.reason}"
    return caps
