"""Sleeps until a consumer has something to be woken for."""

import time

from msgspec import Struct

from landwatch.agents.liveness import Coverage, coverage
from landwatch.config.settings import Config
from landwatch.git.target import Target
from landwatch.model.catalog import Severity
from landwatch.model.errors import LandwatchError
from landwatch.model.text import shell_command
from landwatch.scanner.discovery import Discovery
from landwatch.store.consumers import Consumer, Key
from landwatch.store.store import Store

SCAN_STALE = "scan_stale"
_POLL_SECONDS = 1.0
_DISCOVERY_SECONDS = 60.0
# A scanner that is just starting gets this long to show itself.
_SETTLE_SECONDS = 5.0
_SUSPENDED_SECONDS = 30.0
_SEVERITIES = ("critical", "warning", "info")


class Wake(Struct, frozen=True, kw_only=True):
    repo: str
    path: str
    check: str
    subject: str
    severity: Severity
    since: float | None
    detail: str
    command: str

    @property
    def key(self) -> Key:
        """Work that moves on and goes late again has a new start, and so is a new wake."""
        return self.path, f"{self.check} {self.since or 0:.0f} {self.subject}"


def wait_for_wakes(config: Config, consumer: Consumer, timeout: float) -> list[Wake]:
    """Those that it has not acknowledged, most urgent first; none if the time ran out."""
    discovery = Discovery(Store(config.state_dir), record=False)
    targets = discovery.targets(config)
    _refuse_unknown(config, targets)
    started = discovered = calm_at = time.monotonic()
    while True:
        wakes = _unacknowledged(coverage(config, targets, time.time()), consumer)
        now = time.monotonic()
        if not wakes:
            calm_at = max(calm_at, now)
        found_late = any(wake.check != SCAN_STALE for wake in wakes)
        if found_late or now - calm_at >= _SETTLE_SECONDS or now - started >= timeout:
            return wakes
        asleep_at = time.time()
        time.sleep(min(_POLL_SECONDS, started + timeout - now))
        if abs(time.time() - asleep_at) > _SUSPENDED_SECONDS:
            calm_at = time.monotonic() + config.interval  # the scanner slept with the machine
        if now - discovered > _DISCOVERY_SECONDS:
            targets, discovered = discovery.targets(config), now


def _refuse_unknown(config: Config, targets: list[Target]) -> None:
    """A mistyped path is an error. A watched repository that has gone is a wake."""
    if config.only or not (config.repos or config.firstmate):
        for target, known in zip(targets, coverage(config, targets, time.time()), strict=True):
            if target.error and known.report.scanned_at is None:
                raise LandwatchError(target.error)


def _unacknowledged(repos: list[Coverage], consumer: Consumer) -> list[Wake]:
    due = {wake.key: wake for repo in repos for wake in _due(repo, time.time())}
    scanned = {repo.report.path for repo in repos if not repo.lapse}
    return sorted(
        (due[key] for key in consumer.unacknowledged(due, scanned)),
        key=lambda w: (
            w.check != SCAN_STALE,
            _SEVERITIES.index(w.severity),
            -(w.since or 0),
            w.key,
        ),
    )


def _due(repo: Coverage, now: float) -> list[Wake]:
    report = repo.report
    wakes = [
        Wake(
            repo=report.name,
            path=report.path,
            check=finding.check,
            subject=finding.subject,
            severity=finding.severity,
            since=finding.since,
            detail=finding.detail,
            command=finding.command,
        )
        for finding in report.late(now)
    ]
    if repo.lapse:
        wakes.append(
            Wake(
                repo=report.name,
                path=report.path,
                check=SCAN_STALE,
                subject=report.name,
                severity="critical",
                since=report.scanned_at,
                detail=f"the scanner is stopped or failing: {repo.lapse}",
                command=shell_command("landwatch", "doctor", report.path),
            )
        )
    return wakes
