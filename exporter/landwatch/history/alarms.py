"""Follows each finding for as long as it is late, and the closures that end it."""

from collections import Counter

from msgspec.structs import replace

from landwatch.history.state import History, Records
from landwatch.model.history import AlarmEnding, alarm_key
from landwatch.model.report import Closure, Finding
from landwatch.model.times import MINUTE
from landwatch.model.work import Alarm

_ENDINGS_SHOWN_FOR = 10 * MINUTE


def track_alarms(
    history: History, late: list[Finding], renamed: dict[str, str], now: float, records: Records
) -> dict[str, Alarm]:
    """`renamed` gives the former subject of work that has a new one."""
    earlier, alarms = dict(history.alarms), {}
    for finding in late:
        key = alarm_key(finding.check, finding.subject)
        former = alarm_key(finding.check, renamed.get(finding.subject, finding.subject))
        if alarm := earlier.pop(key, None) or earlier.pop(former, None):
            alarms[key] = replace(alarm, subject=finding.subject)
        else:
            alarms[key] = Alarm(
                check=finding.check,
                subject=finding.subject,
                raised_at=now,
                watched_at=history.coverage.watched,
            )
    for key, alarm in earlier.items():
        records["alarm", f"{history.coverage.scans} {key}"] = replace(alarm, ended_at=now)
    return alarms


def alarm_endings(before: History, after: History, now: float) -> dict[str, AlarmEnding]:
    """Adds those of the alarms that this scan ended, and drops the old ones."""
    endings = {
        key: ending
        for key, ending in before.endings.items()
        if 0 <= now - ending.noticed_at < _ENDINGS_SHOWN_FOR and key not in after.alarms
    }
    over = {key: alarm for key, alarm in before.alarms.items() if key not in after.alarms}
    for piece_id, old in before.pieces.items() if over else ():
        piece, was = after.pieces.get(piece_id, old).piece, old.piece
        if not piece.outcome or piece.outcome == was.outcome:
            continue
        for key, alarm in over.items():
            if alarm.subject in (was.subject, was.task, was.worktree, *old.places):
                endings[key] = AlarmEnding(
                    check=alarm.check,
                    subject=alarm.subject,
                    outcome=piece.outcome,
                    commit=piece.commit,
                    release_line=piece.release_line,
                    reason=piece.reason,
                    closed_by=piece.closed_by,
                    noticed_at=now,
                )
    return endings


def pause_taken(history: History, findings: tuple[Finding, ...], watched: float) -> History:
    """The last `watched` seconds do not count against a finding that someone has taken."""
    taken = (alarm_key(each.check, each.subject) for each in findings if each.taken_by)
    paused = {
        key: replace(alarm, watched_at=alarm.watched_at + watched)
        for key in taken
        if (alarm := history.alarms.get(key))
    }
    return replace(history, alarms=history.alarms | paused) if paused else history


def track_closures(
    history: History, closures: list[Closure], since: float, records: Records
) -> History:
    """`closures` are those that were given after `since`, and not undone."""
    standing = {closure.id: closure.time for closure in closures}
    if standing == history.closures:
        return history
    for key, time in history.closures.items():
        if key not in standing and time >= since:
            records["closure", key] = None
    alarms, false_alarms = dict(history.alarms), Counter(history.false_alarms)
    for closure in (each for each in closures if each.id not in history.closures):
        records["closure", closure.id] = closure
        if not closure.false_alarm:
            continue
        false_alarms[closure.check] += 1
        if alarm := alarms.get(key := alarm_key(closure.check, closure.subject)):
            alarms[key] = replace(alarm, false_alarm=True)
        else:  # No scan saw it late, and a share of false alarms needs it in the whole too.
            records["alarm", closure.id] = Alarm(
                check=closure.check,
                subject=closure.subject,
                raised_at=closure.time,
                ended_at=closure.time,
                false_alarm=True,
            )
    return replace(history, closures=standing, alarms=alarms, false_alarms=dict(false_alarms))
