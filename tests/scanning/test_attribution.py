"""Each finding names the agent that made its work, and the commit's author."""

import pytest

from landwatch.model.agents import Authorship, Marks, attribute, is_coding_agent
from support.commands import landwatch, scan_json
from support.scanning import findings, write_config

CLAUDE = "Co-Authored-By: Claude Opus <NoReply@anthropic.com>"
ON_GITHUB = "@users.noreply.github.com"


def by(author):
    return Marks(commits=Authorship(authors=(author,)))


def with_trailer(trailer, **marks):
    return Marks(commits=Authorship(trailers=(trailer,)), **marks)


@pytest.mark.parametrize(
    ("marks", "agent"),
    [
        (with_trailer(CLAUDE), "claude-code"),
        (with_trailer("Made-with: Cursor"), "cursor"),
        (with_trailer("Made-with: love"), "unknown"),
        (with_trailer("Amp-Thread-ID: T-1"), "amp"),
        (with_trailer("Reviewed-by: Claude <noreply@anthropic.com>"), "unknown"),
        (with_trailer(f"Co-authored-by: Copilot <223556219+Copilot{ON_GITHUB}>"), "copilot"),
        (by(f"claude[bot] <41898282+claude[bot]{ON_GITHUB}>"), "claude-code"),
        (by(f"github-actions[bot] <41898282+github-actions[bot]{ON_GITHUB}>"), "unknown"),
        (by("Claude <claude@anthropic.com>"), "unknown"),
        (by("Agent <not-noreply@openai.com>"), "unknown"),
        (by("Agent (aider) <agent@example.org>"), "aider"),
        (Marks(login="devin-ai-integration[bot]"), "devin"),
        (Marks(login="claude"), "unknown"),
        (Marks(login="gemini-code-assist[bot]"), "unknown"),
        (Marks(body="See https://chatgpt.com/codex/tasks/task_1"), "codex"),
        (Marks(branch="devin/1766000000-login"), "devin"),
        (Marks(branch="devin/login"), "unknown"),
        (Marks(branch="worktree-x"), "unknown"),
        (Marks(branch="worktree-x", worktree="/app/.gemini/worktrees/x"), "gemini-cli"),
        (Marks(branch="codex/x", worktree="/app/.claude/worktrees/x"), "claude-code"),
        (with_trailer(CLAUDE, branch="codex/x"), "claude-code"),
        (with_trailer(CLAUDE, login="Copilot"), "copilot"),
        (with_trailer(CLAUDE, login="Copilot", declared="codex"), "codex"),
    ],
)
def test_the_surest_mark_decides(marks, agent):
    assert attribute(marks, {}).agent == agent


def test_launchers_and_dependency_bots_are_no_coding_agents():
    launched = attribute(Marks(worktree="/home/a/conductor/workspaces/app/x"), {})
    assert launched.agent == "unknown"
    assert "launched by Conductor" in launched.evidence
    assert not is_coding_agent(attribute(Marks(login="dependabot[bot]"), {}).agent)
    assert is_coding_agent("codex")


def test_only_the_works_own_commits_count_and_explain_shows_the_mark(repo):
    repo.start("marked")
    repo.commit({"first": "1"}, f"First\n\n{CLAUDE}")
    repo.commit({"second": "2"}, "A fix by hand")
    repo.switch("main")
    repo.commit({"trunk": "3"}, f"Landed earlier\n\n{CLAUDE}")
    repo.branch("plain")
    found = {
        each["subject"]: (each["agent"], each["author"]) for each in scan_json(repo)["findings"]
    }
    assert found == {
        "marked": ("claude-code", "Agent <agent@example.org>"),
        "plain": ("unknown", "Agent <agent@example.org>"),
    }
    explained = landwatch("explain", "-C", repo, "marked").stdout
    assert f"Agent: claude-code (a commit has the trailer {CLAUDE})" in explained


def test_lost_work_keeps_the_agent_of_its_worktree(repo):
    tree = repo.worktree("repo/.claude/worktrees/x", "-b", "worktree-x")
    tree.commit({"work": "1"})
    assert findings(repo)["unmerged_branch:worktree-x"].agent == "claude-code"
    repo.git("worktree", "remove", str(tree))
    repo.git("branch", "-D", "worktree-x")
    assert findings(repo)["lost_work:worktree-x"].agent == "claude-code"


def test_the_config_adds_agents_and_adds_to_known_ones(repo, tmp_path):
    for name in ("night/a", "cx/b", "codex/c"):
        repo.branch(name)
    config = write_config(
        tmp_path, "agents:\n  night-shift: {branches: night/*}\n  codex: {Branches: [cx/*]}\n"
    )
    assert {each.subject: each.agent for each in findings(repo, config_file=config).values()} == {
        "night/a": "night-shift",
        "cx/b": "codex",
        "codex/c": "codex",
    }
