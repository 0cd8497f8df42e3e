"""The marks that each coding agent leaves on its work by default. The config can add to them."""

from msgspec import Struct


class AgentMarks(Struct, frozen=True, kw_only=True):
    """How to recognise one agent's work. Letter case matters only in paths and branches."""

    logins: tuple[str, ...] = ()
    """Forge accounts. An app's login ends in `[bot]`."""
    emails: tuple[str, ...] = ()
    """Whole addresses of an author or co-author, since people work at the same domains."""
    names: tuple[str, ...] = ()
    """Globs of an author's name."""
    trailers: tuple[str, ...] = ()
    """A trailer's key, or its key and value as `Key: value`."""
    links: tuple[str, ...] = ()
    """Text in the body of a pull request."""
    labels: tuple[str, ...] = ()
    """Of a pull request."""
    worktrees: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    """Both are globs."""


CODING_AGENTS = {
    "claude-code": AgentMarks(
        logins=("claude[bot]",),
        emails=("noreply@anthropic.com",),
        trailers=("Claude-Session",),
        links=("claude.com/claude-code", "claude.ai/code"),
        worktrees=("*/.claude/worktrees/*",),
        branches=("claude/*",),
    ),
    "codex": AgentMarks(
        logins=("chatgpt-codex-connector[bot]",),
        emails=("noreply@openai.com",),
        links=("chatgpt.com/codex/tasks/",),
        labels=("codex",),
        worktrees=("*/.codex/worktrees/*",),
        branches=("codex/*",),
    ),
    "copilot": AgentMarks(
        logins=("Copilot", "copilot-swe-agent[bot]"),
        trailers=("Agent-Logs-Url", "Copilot-Session"),
        branches=("copilot/*",),
    ),
    "cursor": AgentMarks(
        logins=("cursor[bot]",),
        emails=("cursoragent@cursor.com",),
        trailers=("Made-with: Cursor",),
        worktrees=("*/.cursor/worktrees/*",),
        branches=("cursor/*",),
    ),
    "devin": AgentMarks(
        logins=("devin-ai-integration[bot]",),
        emails=("devin@cognition.ai",),
        branches=("devin/[0-9]*-*",),  # With the time in it: some people are called Devin.
    ),
    "jules": AgentMarks(logins=("google-labs-jules[bot]",), links=("jules.google.com/task/",)),
    "gemini-cli": AgentMarks(worktrees=("*/.gemini/worktrees/*",)),
    "openhands": AgentMarks(
        emails=("openhands@all-hands.dev",), branches=("openhands-fix-issue-*",)
    ),
    "aider": AgentMarks(emails=("aider@aider.chat", "noreply@aider.chat"), names=("* (aider)",)),
    "opencode": AgentMarks(
        logins=("opencode-agent[bot]",),
        emails=("noreply@opencode.ai",),
        worktrees=("*/opencode/worktree/*",),
        branches=("opencode/*",),
    ),
    "amp": AgentMarks(emails=("amp@ampcode.com",), trailers=("Amp-Thread-ID",)),
}

DEPENDENCY_BOTS = {
    "dependabot": AgentMarks(logins=("dependabot[bot]",), branches=("dependabot/*",)),
    "renovate": AgentMarks(logins=("renovate[bot]",), branches=("renovate/*",)),
}

LAUNCHERS = {
    "Conductor": AgentMarks(worktrees=("*/conductor/workspaces/*", "*/.conductor/*")),
    "Vibe Kanban": AgentMarks(
        emails=("noreply@vibekanban.com",),
        worktrees=("*/vibe-kanban/worktrees/*",),
        branches=("vk/????-*",),
    ),
    "claude-squad": AgentMarks(worktrees=("*/.claude-squad/worktrees/*",)),
}
"""Tools that start other agents, so their marks do not say which agent did the work."""
