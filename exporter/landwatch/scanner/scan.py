"""One scan of one repository: facts, then checks, then a report."""

import time
from collections.abc import Callable

from landwatch.checks.context import Context
from landwatch.checks.evaluate import evaluate
from landwatch.git.landing.prover import Verdicts
from landwatch.git.landing.search import TOO_LARGE
from landwatch.git.observer import Folders, GitView, Observer
from landwatch.git.target import Target
from landwatch.ledger.reader import Ledger
from landwatch.model.caps import MAX_CHANGED_FILES, MAX_FINDINGS
from landwatch.model.errors import LandwatchError
from landwatch.model.facts import GitFacts
from landwatch.model.memory import Memory
from landwatch.model.report import Finding, RepoReport
from landwatch.scanner.disk import list_usage
from landwatch.system.deadline import Deadline
from landwatch.tasks.source import DeclaredScanner


class RepoScanner:
    """Kept between scans for the sake of its caches. It stores nothing."""

    def __init__(
        self, verdicts: Verdicts | None = None, clock: Callable[[], float] = lambda: time.time()
    ) -> None:
        self.observer = Observer(verdicts)
        self._clock = clock
        self._ledger: tuple[Ledger, DeclaredScanner] | None = None

    def scan(
        self, target: Target, memory: Memory, folders: Folders, deadline: Deadline
    ) -> tuple[RepoReport, Memory, GitView]:
        if target.error:
            raise LandwatchError(target.error)
        if not self._ledger or self._ledger[0].directory != target.ledger_dir:
            self._ledger = (ledger := Ledger(target.ledger_dir), DeclaredScanner(ledger))
        ledger, declared_scanner = self._ledger
        # The ledger first, so that git already has whatever a report in it refers to.
        ledger.refresh()
        view = self.observer.observe(target.location, target.settings, memory, folders, deadline)
        now = self._clock()
        declared = declared_scanner.gather(target, view, memory, now)
        view.prover.finish()

        context = Context(target.name, view.facts, target.settings, memory, now)
        evaluation = evaluate(context, declared, ledger.closures)
        deadline.remaining()
        report = RepoReport(
            name=target.name,
            path=target.path,
            trunk=view.facts.trunk,
            ok=True,
            scanned_at=now,
            checks=target.settings.checks,
            findings=tuple(evaluation.findings),
            covered=tuple(evaluation.covered),
            closed=tuple(evaluation.closed),
            worktrees=list_usage(view.facts, now),
            declared=evaluation.declared,
            fetch=view.snapshot.fetch,
            caps=_caps(view.facts, evaluation.findings),
            skipped_ledger_lines=ledger.skipped_lines,
        )
        return report, evaluation.memory, view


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
