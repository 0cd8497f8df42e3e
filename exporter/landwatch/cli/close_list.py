"""What `landwatch close --list` prints."""

import time

from landwatch.cli.columns import aligned, say
from landwatch.config.settings import Config
from landwatch.git.target import Target
from landwatch.model.report import Closure
from landwatch.model.times import format_time
from landwatch.scanner.look import look_at


def show_closures(target: Target, config: Config, closures: list[Closure]) -> None:
    if not closures:
        say("Nothing is closed.")
        return
    with look_at(target, config) as (report, _):
        in_force = {each.closure.id for each in report.closed}
        still_open = {finding.subject for finding in (*report.findings, *report.covered)}
    replaced = _replaced(closures)

    def state(closure: Closure) -> str:
        if closure.id in in_force:
            return f"until {format_time(closure.until)}" if closure.until else "closed"
        if closure.id in replaced:
            return "replaced"
        if closure.until and closure.until <= time.time():
            return "expired"
        if closure.subject in still_open:
            return "reopened"
        return "snoozed, now gone" if closure.until else "closed, now gone"

    def reason(closure: Closure) -> str:
        return f"false alarm: {closure.reason}" if closure.false_alarm else closure.reason

    rows = [("WHEN", "STATE", "CHECK", "SUBJECT", "BY", "REASON")]
    rows += ((format_time(c.time), state(c), c.check, c.subject, c.by, reason(c)) for c in closures)
    for line in aligned(rows):
        say(line)


def _replaced(closures: list[Closure]) -> set[str]:
    """The ids of those that still held when the same finding was closed again."""
    replaced = set()
    latest: dict[tuple[str, str], Closure] = {}
    for closure in closures:
        earlier = latest.get((closure.check, closure.subject))
        if earlier and (earlier.until is None or closure.time < earlier.until):
            replaced.add(earlier.id)
        latest[closure.check, closure.subject] = closure
    return replaced
