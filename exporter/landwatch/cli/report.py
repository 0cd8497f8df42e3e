"""`landwatch report`."""

import sys
import time

import click

from landwatch.cli.columns import aligned, say
from landwatch.cli.options import scan_options
from landwatch.cli.progress import scan_progress
from landwatch.config.commands import command_options
from landwatch.config.load import Flags, load_config
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.report.as_json import as_json
from landwatch.report.as_markdown import as_markdown
from landwatch.report.outline import Outline, Section, outline
from landwatch.report.scans import latest_scans
from landwatch.report.work import USUAL_PERIOD, parse_period, read_histories, work_report
from landwatch.system.silences import read_silences


@click.command(
    "report",
    epilog="""\b
Exit codes: 0 reported, 2 usage or config error, 3 could not scan or read the history.

\b
Examples:
  landwatch report
  landwatch report ~/code/app --since 7d --markdown""",
)
@scan_options
@click.option(
    "--since",
    "period",
    type=parse_period,
    metavar="DURATION",
    default=USUAL_PERIOD,
    show_default=True,
    help="How far back.",
)
@click.option("--json", "json", is_flag=True, help="Print it as JSON.")
@click.option("--markdown", is_flag=True, help="Print it as Markdown.")
def command(flags: Flags, period: float, json: bool, markdown: bool) -> None:
    """Show what needs you, and what landed, was lost or was closed.

    With no REPOS: those in the config, else the current one and all that were scanned before.
    """
    if json and markdown:
        raise UsageError("pass --json or --markdown, and not both")
    config = load_config(flags)
    with scan_progress(wanted=True) as progress:
        scans = latest_scans(config, time.time() - period, progress)
    scans = command_options(flags, config, same_shell=True).add_to_findings(scans)
    now = time.time()
    histories = read_histories(config.state_dir, scans, now - period, now)
    work = work_report(scans, histories, read_silences(config.state_dir), now - period, now)
    if json:
        sys.stdout.buffer.write(as_json(work))
    elif markdown:
        click.echo(as_markdown(outline(work)), nl=False)
    else:
        _print(outline(work))
    sys.stdout.flush()
    if histories.error or not all(repo.ok for repo in scans.repos):
        sys.exit(LandwatchError.exit_code)


def _print(report: Outline) -> None:
    say(report.headline, bold=True)
    say(f"{report.period}, in {report.repos}")
    for section in report.sections:
        say()
        say(section.heading, bold=True, colour="yellow" if section.is_trouble else None)
        _print_rows(section)


def _print_rows(section: Section) -> None:
    table = [section.columns] * bool(section.columns) + [row.cells for row in section.rows]
    used = [column for column in zip(*table, strict=True) if any(column)]
    lines = aligned(list(zip(*used, strict=True)))
    if section.columns:
        say(f"  {lines.pop(0)}")
    for row, line in zip(section.rows, lines, strict=True):
        say(f"  {line}")
        link = row.pull_request.url if row.pull_request else ""
        for text in filter(None, (*row.more, link, row.command and f"$ {row.command}")):
            say(f"      {text}")
