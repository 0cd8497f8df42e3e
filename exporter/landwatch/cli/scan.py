"""`landwatch scan`."""

import gc
import os
import sys
import time

import click

from landwatch.cli.backlog import backlog_hints
from landwatch.cli.columns import say
from landwatch.cli.options import serve_options
from landwatch.cli.progress import scan_progress
from landwatch.cli.table import print_findings, print_problems, print_reclaimable
from landwatch.config.commands import command_options
from landwatch.config.load import Flags, load_config
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.report import RepoReport, Report, WorktreeUsage
from landwatch.model.report_json import encode_report
from landwatch.model.text import to_text, without_credentials
from landwatch.scanner.disk import is_due
from landwatch.scanner.once import scan_once


@click.command(
    "scan",
    epilog="""\b
Exit codes: 0 nothing is late, 1 something is, 2 usage or config error, 3 could not scan.

\b
Examples:
  landwatch scan
  landwatch scan ~/code/* --limit unmerged_branch=30m
  landwatch scan --interval 5m --textfile /var/lib/prometheus/node-exporter/landwatch.prom""",
)
@serve_options
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("-q", "--quiet", is_flag=True, help="Print only what is late or failed, for cron.")
@click.option(
    "--textfile", type=click.Path(), help="Also write the metrics here, for node_exporter."
)
@click.option(
    "--reclaimable", is_flag=True, help="List worktrees that are clean and proved landed."
)
def command(
    flags: Flags, as_json: bool, quiet: bool, textfile: str | None, reclaimable: bool
) -> None:
    """Scan once, and show what has not landed.

    With no REPOS, it scans those in the config, or else the current one.
    """
    gc.set_threshold(300_000)  # The process ends soon, so most scans need no collection.
    config = load_config(flags)
    if textfile and not os.path.isdir(folder := os.path.dirname(textfile) or "."):
        raise UsageError(f"--textfile: the folder {folder} does not exist")

    def measure(usage: WorktreeUsage) -> bool:
        return (reclaimable and usage.reclaimable) or bool(textfile and is_due(usage, time.time()))

    try:
        with scan_progress(wanted=not quiet) as progress:
            report = scan_once(
                config, progress=progress, measure=measure, offer_removals=as_json or reclaimable
            )
        report = command_options(flags, config, same_shell=True).add_to_findings(report)
    except LandwatchError as error:
        # Whoever reads the JSON must learn of it too. The textfile is left to go stale, since
        # without the last findings in it their alerts would resolve.
        textfile = None
        named = config.only or [entry.path or entry.url or "" for entry in config.repos] or ["."]
        paths = (to_text(without_credentials(name)) for name in named)
        repos = tuple(RepoReport(name=path, path=path, error=str(error)) for path in paths)
        report = Report(repos=repos, interval=config.interval, git_version="")

    now = time.time()
    if as_json:
        sys.stdout.buffer.write(encode_report(report, now))
    elif reclaimable:
        print_reclaimable(report)
    else:
        print_findings(report, now, only_late=quiet)
        for line in backlog_hints(report, now):
            say(line)
    sys.stdout.flush()
    print_problems(report)
    if textfile:
        _write_textfile(textfile, report)
    failed = not all(repo.ok for repo in report.repos)
    sys.exit(LandwatchError.exit_code if failed else int(any(r.late(now) for r in report.repos)))


def _write_textfile(path: str, report: Report) -> None:
    from prometheus_client import CollectorRegistry, write_to_textfile

    from landwatch.metrics.findings import ReportCollector
    from landwatch.metrics.forges import ForgeCollector
    from landwatch.metrics.history import HistoryCollector
    from landwatch.metrics.tasks import TaskCollector

    registry = CollectorRegistry()
    registry.register(ReportCollector(lambda: report))
    registry.register(HistoryCollector(lambda: report))
    registry.register(ForgeCollector(lambda: report))
    registry.register(TaskCollector(lambda: report))
    try:
        write_to_textfile(path, registry)
    except OSError as error:
        raise LandwatchError(f"cannot write {path}: {error.strerror}") from error
    if not path.endswith(".prom"):
        say("landwatch: warning: node_exporter reads only files that end in .prom", err=True)
