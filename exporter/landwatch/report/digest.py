"""The daily digest: the report, handed to Alertmanager once on each local calendar day."""

import logging
import socket
import time
from contextlib import suppress
from datetime import datetime

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from landwatch.config.settings import Config
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Report
from landwatch.model.text import printable, to_text, without_credentials
from landwatch.model.times import DAY, HOUR, MINUTE, format_time
from landwatch.report.as_message import as_message
from landwatch.report.health import scan_state
from landwatch.report.outline import outline
from landwatch.report.work import WorkReport, read_histories, work_report
from landwatch.store.database import StoreError
from landwatch.store.notes import read_note, write_note
from landwatch.system.http.client import UnreachableError, request
from landwatch.system.silences import read_silences
from landwatch.system.stack_addresses import given_url, read_addresses

log = logging.getLogger(__name__)

ALERT = "LandwatchDigest"
CHECK_EVERY = 10.0
_DAYS_KEPT = 7
_WAIT_FOR_SCANS = 5 * MINUTE
_LASTS = 6 * HOUR
"""For this long, Alertmanager tries again at a receiver that fails."""


class _Sent(Struct, frozen=True):
    days: tuple[str, ...] = ()
    """The latest few, and not only the last, so that a clock that is set back repeats none."""
    until: float = 0
    """Where the last digest's period ended, and the next one's begins."""


class Digest:
    """Sends the digest when it is due. For one thread at a time."""

    def __init__(self) -> None:
        self.error: str | None = None
        """Why it cannot be sent."""
        self._sent = _Sent()
        self._waiting_since: float | None = None

    def send_if_due(self, config: Config, scans: Report, now: float) -> None:
        """Going by the date, an hour that summer time skips or repeats still gets one digest."""
        if config.digest_at is None:
            self.error = None
            return
        local = datetime.fromtimestamp(now).astimezone()
        day = local.date().isoformat()
        is_due = local.time() >= config.digest_at and not self._was_sent(config, day)
        try:
            alertmanager = _alertmanager(config)
            if is_due and self._scans_are_in(scans, now):
                self._send(config, replace(scans, digest_error=None), alertmanager, day, now)
        except LandwatchError as error:
            if is_due and str(error) != self.error:
                log.warning("cannot send the digest: %s", printable(str(error)))
            self.error = str(error)
        else:
            self.error = None

    def _was_sent(self, config: Config, day: str) -> bool:
        """Without the store it goes by memory: a second digest is better than none."""
        if day not in self._sent.days:
            with suppress(StoreError, ValueError):
                note = read_note(config.state_dir, _note_key(config)) or "{}"
                stored = msgspec.json.decode(note, type=_Sent)
                if day in stored.days or not self._sent.days:
                    self._sent = stored
        return day in self._sent.days

    def _scans_are_in(self, scans: Report, now: float) -> bool:
        """Just after a start or a sleep, the scans are old, and new ones are on their way."""
        states = {scan_state(repo, scans.interval, now) for repo in scans.repos}
        if self._waiting_since is None:
            self._waiting_since = now
        return not states & {"pending", "stale"} or abs(now - self._waiting_since) > _WAIT_FOR_SCANS

    def _send(self, config: Config, scans: Report, alertmanager: str, day: str, now: float) -> None:
        last = self._sent.until
        since = max(last, now - _DAYS_KEPT * DAY) if 0 < last < now else now - DAY
        histories = read_histories(config.state_dir, scans, since, now)
        work = work_report(scans, histories, read_silences(config.state_dir), since, now)
        # If the answer is lost, the next try has the same labels, which Alertmanager sends once.
        _post(alertmanager, _alert(work, config, day))
        log.info("handed the digest of %s to Alertmanager", day)
        self._sent = _Sent((*self._sent.days, day)[-_DAYS_KEPT:], now)
        self._waiting_since = None
        with suppress(StoreError):  # The scans report a store that cannot be written.
            write_note(
                config.state_dir, _note_key(config), msgspec.json.encode(self._sent).decode()
            )


def _note_key(config: Config) -> str:
    """Servers with different config files may share a state folder."""
    return f"digest {to_text(config.file or '')}"


def _server_url(server: str, config: Config) -> str | None:
    return given_url(server) or getattr(read_addresses(config.state_dir), server, None)


def _alertmanager(config: Config) -> str:
    if url := _server_url("alertmanager", config):
        return url
    raise LandwatchError(
        "no Alertmanager is known; set LANDWATCH_ALERTMANAGER_URL, or run `landwatch up`"
    )


def _alert(work: WorkReport, config: Config, day: str) -> dict[str, object]:
    words, exporter = outline(work), _server_url("exporter", config)
    return {
        "labels": {
            "alertname": ALERT,
            "service": "landwatch",
            "severity": "info",
            "instance": socket.gethostname(),
            "config": to_text(config.file or ""),
            "day": day,
        },
        "annotations": {"summary": words.headline, "description": as_message(words)},
        "startsAt": format_time(time.time()),
        "endsAt": format_time(time.time() + _LASTS),
        "generatorURL": f"{without_credentials(exporter)}/work" if exporter else "",
    }


def _post(alertmanager: str, alert: dict[str, object]) -> None:
    shown, headers = without_credentials(alertmanager), {"Content-Type": "application/json"}
    try:
        answer = request(f"{alertmanager}/api/v2/alerts", msgspec.json.encode([alert]), headers)
    except UnreachableError as error:
        raise LandwatchError(f"{shown} does not answer: {error}") from None
    if answer.status != 200:
        raise LandwatchError(f"{shown} answered HTTP {answer.status}")
