"""`landwatch explain`."""

import time

import click

from landwatch.cli.columns import aligned, say
from landwatch.cli.options import one_repo_options
from landwatch.cli.subjects import near_miss, spellings
from landwatch.config.load import Flags, load_config
from landwatch.git.landing.evidence import commit_titles, find_lacking, merged_by
from landwatch.git.observer import GitView
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import UsageError
from landwatch.model.facts import Fate, Landing, Method
from landwatch.model.report import Finding, RepoReport
from landwatch.model.text import counted, shell_command, to_text
from landwatch.model.times import format_duration, format_time
from landwatch.scanner.discovery import find_target
from landwatch.scanner.look import look_at

_LISTED = 20
_HOW = {
    Method.ANCESTOR: "merged: its tip is an ancestor of that branch",
    Method.SAME_FILES: "squashed or rebased: that commit sets every changed file to its version",
    Method.CONTAINED: "squashed or rebased: merging it into that commit changes nothing",
    Method.SQUASHED: "squashed: merging it into that commit's parent gives that commit",
    Method.RESOLVED: "squashed with a conflict, which was resolved by making all of its edits",
    Method.IN_PARTS: "squashed or rebased in parts, of which that commit took the last",
    Method.PULL_REQUEST: "its pull request was merged, as that commit",
    Method.DESCENDANT: "someone built on it, and that commit took the result",
}


@click.command(
    "explain",
    epilog="""\b
Examples:
  landwatch explain agent/login
  landwatch explain -C /srv/app /srv/worktrees/agent-7""",
)
@one_repo_options
@click.argument("subject")
def command(flags: Flags, subject: str) -> None:
    """Show why a branch counts as landed, or what trunk lacks.

    SUBJECT is a branch, or the subject of any finding: a worktree, a task, a job or a stash.
    """
    config = load_config(flags)
    with look_at(find_target(config), config) as (report, view):
        tips = _tips(view)
        findings = [*report.findings, *report.covered, *(each.finding for each in report.closed)]
        tips |= {finding.subject: finding.commit for finding in findings if finding.commit}
        tasks = {task.id: task for task in report.declared.tasks}
        jobs = {job.name: job for job in report.declared.jobs}
        known = {*tips, *tasks, *jobs, *(finding.subject for finding in findings)}
        name = next((each for each in spellings(subject) if each in known), None)
        if name is None:
            fix = near_miss(subject, known)
            raise UsageError(f"{report.name} has no branch or finding {to_text(subject)}; {fix}")
        names = {name}
        if job := jobs.get(name):
            when = format_time(job.succeeded_at) if job.succeeded_at else "never"
            say(f"The job {name} last succeeded: {when}.", bold=True)
        if task := tasks.get(name):
            say(f"The task {name} is {task.state} since {format_time(task.since)}.", bold=True)
            names.add(task.branch if task.is_open and task.branch else name)
        if name in tips:
            _print_landing(name, tips[name], view)
        elif task and task.commit:
            _print_landing(f"Its commit {task.commit[:12]}", task.commit, view)
        if report.forge and report.forge.error:
            say(f"Warning: {report.forge.error}", colour="yellow")
        for finding in findings:
            if names & {finding.subject, finding.branch, finding.worktree}:
                _print_finding(finding, report, view)


def _tips(view: GitView) -> dict[str, str]:
    facts = view.facts
    return {
        **view.snapshot.pushed,
        **{name: tips[0] for name, tips in view.snapshot.release_lines.items()},
        **{deleted.subject: deleted.tip.commit for deleted in facts.deleted},
        **{each.path: each.head for each in facts.worktrees if each.head},
        **view.snapshot.branches,
        **dict.fromkeys([facts.trunk] * bool(facts.trunk_tips), next(iter(facts.trunk_tips), "")),
    }


def _print_landing(name: str, commit: str, view: GitView) -> None:
    if name in view.facts.release_lines:
        say(f"{name} is a release line, so it is not meant to land.", bold=True)
        return
    landing = view.landings([commit])[commit]
    trunk = landing.release_line or view.facts.trunk
    if name == view.facts.trunk:
        say(f"{name} is trunk.", bold=True)
    elif landing.fate == Fate.EMPTY:
        say(f"{name} has nothing to land: its commits add up to no change.", bold=True)
    elif landing.fate == Fate.LANDED:
        say(f"{name} has landed in {trunk}.", colour="green", bold=True)
        _print_proof(commit, landing, view)
    else:
        if landing.fate == Fate.UNKNOWN:
            say(
                f"Cannot tell whether {name} has landed: {landing.reason}.",
                colour="yellow",
                bold=True,
            )
        else:
            reason = f": {landing.reason}" * bool(landing.reason)
            say(f"{name} has not landed in {trunk}{reason}.", colour="yellow", bold=True)
        lacking = find_lacking(view.repo, view.compared_with(landing), commit, landing)
        _print_list(f"{trunk} lacks {counted(len(lacking.commits), 'commit')}:", lacking.commits)
        files = aligned([(what, path) for path, what in lacking.files.items()])
        _print_list(f"{trunk} lacks the changes to {counted(len(files), 'file')}:", files)


def _print_proof(commit: str, landing: Landing, view: GitView) -> None:
    proof = landing.proof or merged_by(view.repo, view.compared_with(landing), commit)
    where = "Release line's" if landing.release_line else "Trunk"
    say(f"  {where} commit: {commit_titles(view.repo, '--max-count=1', proof)[0]}")
    if landing.method:
        say(f"  How: {_HOW[landing.method]}")
    if landing.witness:
        what = "Merged at the head" if landing.method == Method.PULL_REQUEST else "Built on in"
        say(f"  {what}: {landing.witness}")
    say(f"  To see it: {shell_command('git', '-C', view.facts.path, 'show', proof)}")


def _print_list(heading: str, items: list[str]) -> None:
    if items:
        say(f"  {heading}")
    for item in items[:_LISTED]:
        say(f"    {item}")
    if len(items) > _LISTED:
        say(f"    … and {len(items) - _LISTED:,} more")


def _print_finding(finding: Finding, report: RepoReport, view: GitView) -> None:
    now = time.time()
    state = "late" if finding.is_late(now) else "not late yet"
    ages = (
        f"{format_duration(finding.age(now))} against a limit of {format_duration(finding.limit)}"
    )
    say()
    say(f"{finding.check} {finding.subject}: {state}, {ages}", bold=True)
    say(f"  {finding.detail}")
    if finding.pull_request:
        say(f"  Pull request: {finding.pull_request.url}")
    if finding.waiting_on:
        say(f"  Waiting on: {finding.waiting_on} ({finding.reason})")
    if finding.agent:
        say(f"  Agent: {finding.agent} ({finding.agent_evidence or 'no agent left its mark'})")
    if finding.author:
        say(f"  Author: {finding.author}")
    if closure := next((each.closure for each in report.closed if each.finding is finding), None):
        until = f" until {format_time(closure.until)}" if closure.until else ""
        say(f"  Closed{until} by {closure.by}: {closure.reason}")
        return
    if finding in report.covered:
        say("  Its task accounts for it, so it raises no alert of its own.")
        return
    say(f"  {CHECKS[finding.check].advice}")
    for line in _commands(finding, view):
        say(f"    {line}")
    guard = ["--"] * finding.subject.startswith("-")
    words = ("close", "-C", report.path, "--reason", "…", *guard, finding.subject)
    say(f"    {shell_command('landwatch', *words)}")


def _commands(finding: Finding, view: GitView) -> list[str]:
    """Its own next command, unless that is the one that is being run."""
    git = ("git", "-C", view.facts.path)
    if not finding.command.startswith("landwatch explain"):
        return [finding.command]
    if finding.check == "broken_worktree":
        return [shell_command(*git, "worktree", "repair"), shell_command(*git, "worktree", "prune")]
    if finding.check == "stuck_operation" and view.inspector:
        lock = view.inspector.by_path[finding.subject].git_dir / "index.lock"
        return [f"{shell_command('rm', to_text(lock))}  # if no git is running there"]
    if finding.check == "detached_commits":
        return [shell_command("git", "-C", finding.subject, "switch", "--create", "NAME")]
    if tip := view.facts.branches.get(finding.branch or ""):
        changes = [f"{tip.landing.base}..{tip.commit}"] if tip.landing.base else [tip.commit]
        return [shell_command(*git, "log", "--patch", *changes)] * tip.landing.pending
    return []
