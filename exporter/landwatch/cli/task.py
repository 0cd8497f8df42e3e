"""`landwatch task`."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from landwatch.cli.columns import say
from landwatch.cli.declaring import ledger_dir, name_argument
from landwatch.cli.options import Command, Duration, directory_options, one_repo_options
from landwatch.config.load import Flags, load_config
from landwatch.config.values import parse_amount
from landwatch.ledger.append import append_event
from landwatch.ledger.tasks import MAX_NOTE_LENGTH
from landwatch.model.text import to_text

if TYPE_CHECKING:
    from landwatch.tasks.recording import TaskReporter


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,15}", text):
        raise ValueError(f"{text[:40]!r} is not a count; write a whole number, such as 3")
    return int(text)


def _short(text: str) -> str:
    return to_text(text)[:MAX_NOTE_LENGTH]


def _report_options(command: Command) -> Command:
    for option in (
        click.option(
            "--cost", type=parse_amount, metavar="AMOUNT", help="This attempt's cost so far."
        ),
        click.option("--tokens", type=_count, metavar="N", help="This attempt's tokens so far."),
        click.option(
            "--note", type=_short, metavar="TEXT", help="Shown in the list and in alerts."
        ),
        name_argument("ID"),
        directory_options,
    ):
        command = option(command)
    return command


@click.group(
    "task",
    epilog="""\b
Example:
  landwatch task start login --branch agent/login --deadline 2h
  landwatch task done login
  landwatch task list""",
)
def command() -> None:
    """Declare what an agent has promised, so that scans can hold it against what lands."""


@command.command(
    epilog="""\b
Examples:
  landwatch task start login --branch agent/login --deadline 2h --max-cost 5
  landwatch task start survey --expect-file reports/survey.md""",
)
@_report_options
@click.option("--branch", help="Where its commits go. It need not exist yet.")
@click.option("--worktree", metavar="PATH", help="Where it works. It need not exist yet.")
@click.option("--expect-file", metavar="PATH", help="A file that it delivers in place of a commit.")
@click.option("--agent", type=_short, metavar="NAME", help="The coding agent, such as codex.")
@click.option("--deadline", "deadline_seconds", type=Duration(), help="The time that it may take.")
@click.option(
    "--max-attempts", type=_count, metavar="N", help="The most attempts that it may take."
)
@click.option("--max-files", type=_count, metavar="N", help="The most files that it may change.")
@click.option("--max-tokens", type=_count, metavar="N", help="The most tokens, over all attempts.")
@click.option("--max-cost", type=parse_amount, metavar="AMOUNT", help="The most that it may cost.")
def start(flags: Flags, name: str, **fields: Any) -> None:
    """Declare a task, or a new attempt at one that failed or was done.

    With no place named, it is the current linked worktree, or the current branch if not trunk.
    """
    if fields["branch"] and fields["expect_file"]:
        raise click.UsageError("a task delivers commits on --branch or an --expect-file, not both")
    if fields["deadline_seconds"] == 0:
        raise click.BadParameter("it must be more than 0", param_hint="--deadline")
    _reporter(flags).start(name, **fields)


@command.command(epilog="Example: landwatch task progress login --tokens 120000 --cost 1.80")
@_report_options
def progress(flags: Flags, name: str, **fields: Any) -> None:
    """Report usage, or that a blocked task goes on. A heartbeat does not count as output."""
    append_event(ledger_dir(flags), "task.progress", task=name, **fields)


@command.command(epilog="Example: landwatch task done login --tokens 310000")
@_report_options
@click.option("--branch", help="Where its commits went, if not where it started.")
@click.option("--commit", metavar="REV", help="Its last commit, if its branch is gone already.")
def done(flags: Flags, name: str, **fields: Any) -> None:
    """Claim that a task is finished. It is verified once a scan finds its change in trunk."""
    if warning := _reporter(flags).done(name, **fields):
        say(f"landwatch: recorded, but {warning}", err=True)


@command.command(epilog='Example: landwatch task blocked login --note "needs an API key"')
@_report_options
def blocked(flags: Flags, name: str, **fields: Any) -> None:
    """Report that a task is waiting for somebody."""
    append_event(ledger_dir(flags), "task.blocked", task=name, **fields)


@command.command(epilog="Example: landwatch task failed login --signature test_login_redirects")
@_report_options
@click.option(
    "--signature", type=_short, metavar="TEXT", help="Tells failures apart. Default: the note."
)
def failed(flags: Flags, name: str, **fields: Any) -> None:
    """Report that an attempt has failed. `task start` begins the next one."""
    append_event(ledger_dir(flags), "task.failed", task=name, **fields)


@command.command("list", epilog="Example: landwatch task list --json")
@one_repo_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def list_tasks(flags: Flags, as_json: bool) -> None:
    """Show open tasks, those that ended lately, and recurring jobs, after a fresh look."""
    from landwatch.cli.task_list import show_tasks

    show_tasks(load_config(flags), as_json=as_json)


def _reporter(flags: Flags) -> "TaskReporter":
    from landwatch.scanner.discovery import find_target
    from landwatch.tasks.recording import TaskReporter

    target = find_target(load_config(flags))
    here = flags.repos[0] if os.path.isdir(flags.repos[0]) else target.path
    return TaskReporter(target, Path(here))
