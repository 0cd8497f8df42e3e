"""What every check is given."""

from msgspec.structs import replace

from landwatch.config.settings import RepoSettings
from landwatch.model.catalog import CHECKS
from landwatch.model.facts import GitFacts
from landwatch.model.memory import Clock, Memory
from landwatch.model.report import Finding
from landwatch.model.text import shell_command


class Context:
    """One repository's facts, settings and memory at one moment, and a way to make findings."""

    def __init__(
        self, name: str, facts: GitFacts, settings: RepoSettings, memory: Memory, now: float
    ) -> None:
        self.name = name
        self.facts = facts
        self.settings = settings
        self.memory = memory
        self.now = now
        self.clocks: dict[str, Clock] = {}
        """Those read during this scan. The rest are forgotten."""

    def clock(self, key: str, mark: str, claimed: float | None = None) -> float:
        """When the thing called `key` came to be as `mark` describes it.

        That is never later than when it was first seen so, whatever time it claims. So neither
        a rebase nor a date in the future restarts a clock.
        """
        earlier = self.memory.clocks.get(key)
        if not earlier or earlier.mark != mark:
            is_ahead = claimed and claimed > self.now + 1
            earlier = Clock(mark, self.now, claimed=claimed if is_ahead else None)
        claimed = claimed or self.now
        if earlier.moved_by > 0 and claimed < earlier.started_at - earlier.moved_by / 2:
            claimed = self.now  # It dates from when the wall clock was behind.
        started_at = min(claimed, earlier.started_at, self.now)
        is_same = started_at == earlier.started_at
        self.clocks[key] = earlier if is_same else replace(earlier, started_at=started_at)
        return started_at

    def limit(self, check: str) -> float:
        """The default one, if the check is switched off."""
        limit = self.settings.limits[check]
        return CHECKS[check].limit if limit is None else limit

    def finding(
        self,
        check: str,
        subject: str,
        *,
        since: float,
        detail: str,
        command: str = "",
        fingerprint: str = "",
        branch: str | None = None,
        worktree: str | None = None,
        limit: float | None = None,
    ) -> Finding:
        return Finding(
            check=check,
            subject=subject,
            since=since,
            limit=self.limit(check) if limit is None else limit,
            detail=detail,
            command=command or self.explain(subject),
            fingerprint=fingerprint,
            branch=branch,
            worktree=worktree,
            labels=self.settings.labels_for(branch),
        )

    def explain(self, subject: str) -> str:
        repo = self.facts.path if self.facts.is_clone else self.name
        guard = ["--"] * subject.startswith("-")
        return shell_command("landwatch", "explain", "-C", repo, *guard, subject)

    def git(self, *words: str, at: str | None = None) -> str:
        return shell_command("git", "-C", at or self.facts.path, *words)
