"""Causes an alert on purpose, and follows it and its resolution to each receiver."""

import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from landwatch.config.settings import Config
from landwatch.diagnose.live.deliveries import Channel, DeliveryCounters
from landwatch.diagnose.live.routing import CRITICAL, WARNING
from landwatch.diagnose.live.services import (
    NO_STACK,
    NO_STACK_FIX,
    Alertmanager,
    Labels,
    LiveStack,
    Prometheus,
    ServiceError,
)
from landwatch.model.catalog import CHECKS
from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text
from landwatch.model.times import MINUTE, format_duration
from landwatch.selftest.drills import BRANCH, CHECK, LEASE, Drill

T = TypeVar("T")

POLL = 0.5
_INTERVAL = "landwatch_scan_interval_seconds"
_SCANNED_AT = "landwatch_last_scan_timestamp_seconds"
_LATE = "landwatch_late_findings"
_DOCTOR = "run `landwatch doctor`"


class BrokenLinkError(LandwatchError):
    """The alert did not get past one link between the exporter and a receiver."""

    exit_code = 1

    def __init__(self, link: str, problem: str, fix: str) -> None:
        super().__init__(f"the first broken link is {link}: {problem}; {fix}")


class DrillRun:
    """One run of `landwatch drill`.

    `say` is called with each link that works. `timeout` replaces every step's own time limit.
    """

    def __init__(
        self,
        config: Config,
        stack: LiveStack,
        say: Callable[[str, str], None],
        *,
        stall: bool,
        timeout: float | None = None,
    ) -> None:
        if not (stack.prometheus and stack.alertmanager):
            raise BrokenLinkError("stack", NO_STACK, NO_STACK_FIX)
        self.drill = Drill(config, stall=stall)
        self.reached: list[str] = []
        self._config = config
        self._stack = stack
        self._prometheus: Prometheus = stack.prometheus
        self._alertmanager: Alertmanager = stack.alertmanager
        self._counters = DeliveryCounters(stack.alertmanager, stack.relay)
        self._say = say
        self._timeout = timeout
        self._alert = "LandwatchScanStale" if stall else CHECKS[CHECK].alert
        self._interval = config.interval
        self._renewed_at = time.monotonic()

    def run(self) -> None:
        try:
            self._check_servers_answer()
            self.drill.begin()
            self._plant_fault()
            self._follow_resolution(self._follow_alert())
        except ServiceError as error:
            raise BrokenLinkError(error.link, str(error), error.fix) from None
        except OSError as error:
            place = to_text(self._config.state_dir)
            raise LandwatchError(f"cannot use the state folder {place}: {error.strerror}") from None
        finally:
            self.drill.end()

    def _check_servers_answer(self) -> None:
        """Fail at once if a server is down, and learn the scan interval."""
        interval = self._stack.exporter and self._stack.exporter.samples().value(_INTERVAL)
        known = [value for _, value in self._prometheus.query(_INTERVAL)]
        self._interval = interval or max(known, default=self._interval)
        self._counters.restart()

    def _plant_fault(self) -> None:
        name, stall = self.drill.name, self.drill.stall
        metric = _SCANNED_AT if stall else _LATE
        found = f"scanned {name}" if stall else f"found the unmerged branch {BRANCH} in {name}"
        shared = (
            f"see that the exporter runs with the state folder {to_text(self._config.state_dir)}"
        )
        if exporter := self._stack.exporter:
            self._step(
                "exporter",
                found,
                lambda: exporter.samples().by(metric, "repo").get(name),
                f"{shared}, or give its own with --state-dir",
                self._interval,
            )
        self._step(
            "scrape",
            f"Prometheus has {name}",
            lambda: self._prometheus.query(f'{metric}{{repo="{name}"}} > 0'),
            _DOCTOR if exporter else f"{shared}, and {_DOCTOR}",
            0 if exporter else self._interval,
        )
        if stall:
            self.drill.stop_scans()
            self._say("drill", "took the repository away, so that no scan of it completes")

    def _follow_alert(self) -> Labels:
        wait = 2 * self._interval * self.drill.stall
        self._step(
            "rule", f"{self._alert} fires", partial(self._alert_is, firing=True), _DOCTOR, wait
        )
        alert, *_ = self._step(
            "alertmanager",
            "Alertmanager has the alert",
            lambda: self._alertmanager.alerts(self._alert, repo=self.drill.name),
            _DOCTOR,
        )
        if alert.suppressed:
            fix = "find the cause with `amtool silence query`"
            raise BrokenLinkError("alertmanager", "the alert is silenced or inhibited", fix)

        routing = self._alertmanager.routing()
        routes, expected = routing.routes(alert.labels), routing.integrations(alert.labels)
        real = {**alert.labels, "repo": "any"}
        usual = routing.integrations(real | CRITICAL) | routing.integrations(real | WARNING)
        receivers = ", ".join(route.receiver for route in routes)
        if not usual and not expected:
            raise BrokenLinkError("route", f"the receiver {receivers} tells nobody", _DOCTOR)
        if missed := sorted(usual.keys() - expected.keys()):
            problem = f"the drill goes to {receivers}, which leaves out {', '.join(missed)}"
            raise BrokenLinkError("route", problem, "copy the drill's route from route.yml")
        if self._stack.relay and "webhook" not in expected:
            problem = f"the drill goes to {receivers}, which has no webhook to the relay"
            raise BrokenLinkError("route", problem, "add one for each of its destinations")
        self._say("route", f"it goes to {receivers}")
        due_in = max(route.group_wait for route in routes)
        self.reached = self._deliveries(expected, "the alert", due_in)
        return alert.labels

    def _follow_resolution(self, labels: Labels) -> None:
        self._counters.restart()
        self.drill.repair()
        self._say("drill", "put the repository back" if self.drill.stall else "merged the branch")
        resolved = partial(self._alert_is, firing=False)
        # For two minutes after the exporter starts, the rules hold what they last saw.
        self._step("rule", f"{self._alert} resolves", resolved, _DOCTOR, self._interval + MINUTE)
        self._step(
            "alertmanager",
            "Alertmanager has the resolution",
            lambda: not self._alertmanager.alerts(self._alert, repo=self.drill.name),
            _DOCTOR,
        )
        routing = self._alertmanager.routing()
        due_in = max(route.group_interval for route in routing.routes(labels))
        self._deliveries(routing.integrations(labels, resolved=True), "the resolution", due_in)

    def _alert_is(self, *, firing: bool) -> bool:
        labels = f'alertname="{self._alert}", repo="{self.drill.name}", alertstate="firing"'
        if bool(self._prometheus.query(f"ALERTS{{{labels}}}")) == firing:
            return True
        self._counters.mark()
        return False

    def _deliveries(self, integrations: Counter[str], what: str, due_in: float) -> list[str]:
        # Before the drill's message is due, another one could be mistaken for it.
        due_at = time.monotonic() + due_in + 1
        while time.monotonic() < due_at:
            self._pause()
        expected = self._counters.expected(integrations)
        for channel, messages in expected.items():
            took = partial(self._took, channel, messages)
            self._step(channel.name, f"{channel.name} took {what}", took, _where_to_look(channel))
        return [channel.name for channel in expected]

    def _took(self, channel: Channel, messages: int) -> bool:
        deliveries = self._counters.since_mark(channel)
        if deliveries.refused > 0:
            raise BrokenLinkError(channel.name, "a message to it failed", _where_to_look(channel))
        return deliveries.accepted >= messages

    def _step(
        self, link: str, claim: str, holds: Callable[[], T | None], fix: str, wait: float = 0
    ) -> T:
        """Wait until `holds` is true: for `wait` seconds, plus time for a scrape and the rules."""
        timeout = self._timeout or wait + 1.5 * MINUTE
        gives_up_at = time.monotonic() + timeout
        while not (outcome := holds()):
            if time.monotonic() > gives_up_at:
                problem = f'waited {format_duration(timeout)} for "{claim}"'
                raise BrokenLinkError(link, problem, fix)
            self._pause()
        self._say(link, claim)
        return outcome

    def _pause(self) -> None:
        if time.monotonic() > self._renewed_at + LEASE / 10:
            self.drill.renew()
            self._renewed_at = time.monotonic()
        time.sleep(POLL)


def _where_to_look(channel: Channel) -> str:
    logs = "the logs of the relay and Alertmanager" if channel.relayed else "Alertmanager's log"
    return f"check its secret, and look for the cause in {logs}"
