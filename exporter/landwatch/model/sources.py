"""The latest facts from every source about one repository. The checks need only these."""

from msgspec import Struct

from landwatch.model.agents import Authorship
from landwatch.model.decisions import Decisions
from landwatch.model.declared import DeclaredFacts
from landwatch.model.facts import GitFacts
from landwatch.model.forges import ForgeFacts
from landwatch.model.report import FetchStatus


class Facts(Struct, frozen=True, kw_only=True):
    """Each source replaces its own fields, and leaves the others as they were."""

    read_at: float = 0
    """When the latest scan had read them all."""
    decisions: Decisions = Decisions()
    skipped_ledger_lines: int = 0
    git: GitFacts = GitFacts(path="", trunk="")
    fetch: FetchStatus | None = None
    authorship: dict[str, Authorship] = {}
    """By the commit at the tip of each piece of unlanded work."""
    conflicts: dict[str, tuple[str, ...]] = {}
    """For a branch or a detached worktree, the files in which it conflicts with trunk."""
    forge: ForgeFacts = ForgeFacts()
    declared: DeclaredFacts = DeclaredFacts()
