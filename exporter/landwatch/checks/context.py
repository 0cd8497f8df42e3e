"""What every check is given."""

from landwatch.config.settings import RepoSettings
from landwatch.model.catalog import CHECKS
from landwatch.model.facts import GitFacts
from landwatch.model.memory import Clock, Memory
from landwatch.model.report import Finding
from landwatch.model.text import shell_command


class Context:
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
        seen_at = earlier.started_at if earlier and earlier.mark == mark else self.now
        self.clocks[key] = Clock(mark, min(claimed or self.now, seen_at, self.now))
        return self.clocks[key].started_at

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
