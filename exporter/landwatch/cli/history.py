"""`landwatch history`."""

import sys
import time
from itertools import groupby
from operator import attrgetter

import click
import msgspec

from landwatch.cli.columns import aligned, say
from landwatch.cli.options import Duration, repos_options
from landwatch.config.load import Flags, load_config
from landwatch.model.gaps import Gap, gaps
from landwatch.model.report import ScanRecord
from landwatch.model.text import counted
from landwatch.model.times import format_duration, format_time
from landwatch.scanner.discovery import Discovery
from landwatch.store.reading import stored_gaps, stored_history, stored_reports


@click.command(
    "history",
    epilog="""\b
Examples:
  landwatch history
  landwatch history ~/code/app --since 7d --all""",
)
@repos_options
@click.option("--since", type=Duration(), default="24h", show_default=True, help="How far back.")
@click.option("--all", "every_scan", is_flag=True, help="A line for every scan, even alike ones.")
@click.option("--json", "as_json", is_flag=True, help="Print every scan and gap as JSON.")
def command(flags: Flags, since: float, every_scan: bool, as_json: bool) -> None:
    """Show the record of scans, and the gaps in which nobody looked.

    With no REPOS, it shows every repository that has a record.
    """
    config, now = load_config(flags), time.time()
    if config.only:
        targets = Discovery(None, record=False).targets(config)
        named = [(target.name, target.path) for target in targets]
    else:
        named = [(report.name, report.path) for report in stored_reports(config.state_dir)]

    histories = []
    for name, path in named:
        records = stored_history(config.state_dir, path)
        # The store keeps gaps for longer than it keeps scans.
        oldest = records[0].time if records else now
        earlier = [g for g in stored_gaps(config.state_dir, path, 0, now) if g.end <= oldest]
        recent_gaps = [gap for gap in (*earlier, *gaps(records, now)) if gap.end >= now - since]
        histories.append(
            (name, [each for each in records if each.time >= now - since], recent_gaps)
        )
    if as_json:
        document = {"version": 1, "repos": [_as_json(*history) for history in histories]}
        sys.stdout.buffer.write(msgspec.json.encode(document) + b"\n")
        return
    if not histories:
        say("No scan was ever recorded in this state folder, so nobody has looked.")
    for name, records, found in histories:
        failed = sum(record.error is not None for record in records)
        totals = f"{counted(len(records), 'scan')}, {failed:,} failed, {counted(len(found), 'gap')}"
        say(f"{name}: {totals} in the last {format_duration(since)}", bold=True)
        for line in aligned(_rows(records, found, every_scan, now)):
            say(f"  {line}", colour="red" if " GAP " in line or " FAILED " in line else None)


def _rows(
    records: list[ScanRecord], found: list[Gap], every_scan: bool, now: float
) -> list[tuple[str, ...]]:
    """Scans in a row that had the same outcome share a line."""
    rows: list[tuple[float, tuple[str, ...]]] = []
    outcome = attrgetter("error", "findings", "late")

    def run_of(record: ScanRecord) -> object:
        return (
            id(record)
            if every_scan
            else (outcome(record), sum(g.start < record.time for g in found))
        )

    for _, alike in groupby(records, run_of):
        first, *_ = run = list(alike)
        took = f"{sum(record.duration for record in run) / len(run):.2f}s"
        state, what = ("FAILED", first.error) if first.error else ("ok", _found(first))
        times = (format_time(first.time), format_time(run[-1].time))
        rows.append((first.time, (*times, f"{len(run):,}", took, state, what)))
    for gap in found:
        end = "now" if gap.end == now else format_time(gap.end)
        what = f"no scan completed for {format_duration(gap.end - gap.start)}"
        rows.append((gap.start, (format_time(gap.start), end, "", "", "GAP", what)))
    header = ("FROM", "TO", "SCANS", "TOOK", "OUTCOME", "")
    return [header, *(row for _, row in sorted(rows, key=lambda row: row[0]))] if rows else []


def _found(record: ScanRecord) -> str:
    late = ", ".join(f"{check} {count}" for check, count in record.late.items() if count)
    totals = (
        counted(len(record.findings), "check"),
        counted(sum(record.findings.values()), "finding"),
    )
    return f"{', '.join(totals)}, {sum(record.late.values()):,} late" + f" ({late})" * bool(late)


def _as_json(name: str, records: list[ScanRecord], found: list[Gap]) -> dict[str, object]:
    scans = [
        {
            "time": format_time(record.time),
            "duration_seconds": round(record.duration, 3),
            "ok": record.error is None,
            "error": record.error,
            "findings": record.findings,
            "late": record.late,
        }
        for record in records
    ]
    spans = [{"start": format_time(gap.start), "end": format_time(gap.end)} for gap in found]
    return {"name": name, "scans": scans, "gaps": spans}
