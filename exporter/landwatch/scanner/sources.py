"""The places that a scan reads facts from, behind one interface."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from landwatch.forges.source import ForgeReader
from landwatch.git.authorship import AuthorshipReader
from landwatch.git.conflicts import ConflictFinder
from landwatch.git.landing.prover import Verdicts
from landwatch.git.observer import Folders, GitView, Observer
from landwatch.git.target import Target
from landwatch.ledger.reader import Ledger
from landwatch.model.memory import Memory
from landwatch.model.sources import Facts
from landwatch.system.deadline import Deadline
from landwatch.system.parallel import in_background
from landwatch.tasks.selection import RetiredTasks
from landwatch.tasks.source import DeclaredScanner


class Scan(Struct, kw_only=True):
    """One scan in progress: what it reads, and how long it may take."""

    target: Target
    memory: Memory
    folders: Folders
    deadline: Deadline
    clock: Callable[[], float]
    opened: GitView | None = None

    @property
    def view(self) -> GitView:
        """The repository as `GitSource` opened it, for the sources after it to ask more."""
        assert self.opened
        return self.opened


class Source(Protocol):
    """Reads one kind of fact. It is kept between scans, so it can skip what has not changed."""

    def read(self, scan: Scan, facts: Facts) -> Facts:
        """Return the facts with this source's fields brought up to date.

        A source with nothing new returns them as they are. Raising fails the whole scan, so a
        source that may fail alone records that in its own fields.
        """


class LedgerSource:
    """What people and agents have declared. It adds the decisions that they took on findings."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def read(self, scan: Scan, facts: Facts) -> Facts:
        self._ledger.refresh()
        return replace(
            facts,
            decisions=self._ledger.decisions,
            skipped_ledger_lines=self._ledger.skipped_lines,
        )


class GitSource:
    """Branches, worktrees and stashes, and whether their work has landed."""

    def __init__(self, verdicts: Verdicts | None, forges: ForgeReader) -> None:
        self.observer = Observer(verdicts)
        self.observer.proofs.claims = self._forges = forges

    def read(self, scan: Scan, facts: Facts) -> Facts:
        target = scan.target
        settings = self._forges.prepare(target, scan.memory, scan.deadline)
        scan.opened = view = self.observer.observe(
            target.location, settings, scan.memory, scan.folders, scan.deadline
        )
        return replace(facts, git=view.facts, fetch=view.snapshot.fetch)


class ForgeSource:
    """Pull requests. They are polled on their own schedule, and their last facts are kept."""

    def __init__(self, forges: ForgeReader) -> None:
        self._forges = forges

    def read(self, scan: Scan, facts: Facts) -> Facts:
        return replace(facts, forge=self._forges.facts(scan.view))


class UnlandedCommitsSource:
    """More about the commits that have not landed: who made them, and whether they conflict."""

    def __init__(self) -> None:
        self._authorship = AuthorshipReader()
        self._conflicts = ConflictFinder()

    def read(self, scan: Scan, facts: Facts) -> Facts:
        git, view = facts.git, scan.view
        tips = {each.path: each.detached for each in git.worktrees if each.detached} | git.branches
        every_tip = (*tips.values(), *(each.tip for each in git.deleted))
        pending = [tip for tip in every_tip if tip.landing.pending]
        local = view.snapshot.local_trunk
        trunk = local if git.unpushed else git.remote_trunk_tip or local
        read_authors = partial(self._authorship.read, view.git, trunk=git.trunk_tips)
        with in_background(read_authors, [pending]) as authors:
            conflicts = self._conflicts.find(view.repo, tips, trunk) if trunk else {}
            return replace(facts, authorship=authors()[0], conflicts=conflicts)


class DeclaredSource:
    """Tasks, jobs and supervisors, each with what git shows of it."""

    def __init__(self, ledger: Ledger, retired: RetiredTasks) -> None:
        self._scanner = DeclaredScanner(ledger, retired)

    def read(self, scan: Scan, facts: Facts) -> Facts:
        declared = self._scanner.gather(scan.target, scan.view, scan.memory, scan.clock())
        return replace(facts, declared=declared)
