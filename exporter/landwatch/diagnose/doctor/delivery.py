"""Checks that alerts reach Alertmanager, and that it has someone to tell."""

import time
from collections.abc import Collection, Iterator

from landwatch.diagnose.doctor.results import Result, failed, listed, note, ok, warning
from landwatch.diagnose.doctor.servers import JUST_STARTED
from landwatch.diagnose.live.routing import CRITICAL, WARNING, WATCHDOG
from landwatch.diagnose.live.services import Alertmanager, Labels, Prometheus
from landwatch.model.silences import Silence
from landwatch.model.times import MINUTE, format_duration

_PAGERS = frozenset({"pagerduty", "opsgenie", "victorops", "pushover", "incidentio"})
_SLOWEST_HEARTBEAT = 10 * MINUTE
_RESTART = "and restart `landwatch up` or render the config again"


def check_arrival(prometheus: Prometheus, alertmanager: Alertmanager) -> Iterator[Result]:
    """The Watchdog always fires, so it shows whether alerts get from one to the other."""
    arrived = alertmanager.alerts("Watchdog", service="landwatch")
    if not prometheus.alertmanagers():
        fix = f"list one under `alerting` in Prometheus's config; {JUST_STARTED}"
        yield failed("alertmanager", "Prometheus sends its alerts to no Alertmanager", fix)
    elif not prometheus.query('ALERTS{alertname="Watchdog", service="landwatch"}'):
        fix = f"load the rules, and fix any failing notifications; {JUST_STARTED}"
        yield failed("alertmanager", "the Watchdog is not firing, so no heartbeat is sent", fix)
    elif not arrived:
        detail = f"Prometheus's alerts do not arrive at {alertmanager.shown_url}"
        yield failed("alertmanager", detail, f"check `alerting` in its config; {JUST_STARTED}")
    elif all(alert.suppressed for alert in arrived):
        detail = "the Watchdog is silenced or inhibited, so no heartbeat is sent"
        yield failed("alertmanager", detail, "find the cause with `amtool silence query`")
    else:
        yield ok("alertmanager", f"Prometheus's alerts arrive at {alertmanager.shown_url}")


def check_notifications(prometheus: Prometheus) -> Iterator[Result]:
    def failing(counter: str) -> list[str]:
        query = f"sum by (integration) (increase(alertmanager_{counter}_failed_total[15m])) > 0"
        return sorted(labels.get("integration", "") for labels, _ in prometheus.query(query))

    fix = "Alertmanager's log gives the cause; fix it, and run `landwatch drill`"
    if lost := failing("notifications"):
        detail = f"Alertmanager failed to notify through {listed(lost)} in the last 15 minutes"
        yield failed("notifications", detail, fix)
    elif retried := failing("notification_requests"):
        detail = f"Alertmanager had to retry {listed(retried)} in the last 15 minutes"
        yield warning("notifications", detail, fix)


def check_routes(alertmanager: Alertmanager, labels: Labels) -> Iterator[Result]:
    routing = alertmanager.routing()
    silences = alertmanager.silences(labels)
    yield from map(_describe_silence, silences)
    if covering := [silence.id for silence in silences if silence.matches(labels | CRITICAL)]:
        detail = "nobody would be paged: a silence covers landwatch's critical alerts"
        yield failed("paging", detail, f"amtool silence expire {' '.join(covering)}")
    else:
        yield paging(routing.integrations(labels | CRITICAL))
    if routing.integrations(labels | CRITICAL) and not routing.integrations(labels | WARNING):
        detail = "warnings, such as an unmerged branch, reach nobody until they escalate"
        yield warning(
            "paging", detail, f"set LANDWATCH_SLACK_WEBHOOK_URL or a chat bot's, {_RESTART}"
        )

    watched = "webhook" in routing.integrations(WATCHDOG)
    period = min(max(r.repeat_interval, r.group_interval) for r in routing.routes(WATCHDOG))
    if watched and period > _SLOWEST_HEARTBEAT:
        detail = f"the Watchdog repeats only every {format_duration(period)}: that is no heartbeat"
        yield warning("heartbeat", detail, "put landwatch's route.yml first under `route.routes`")
    else:
        yield heartbeat(watched)


def _describe_silence(silence: Silence) -> Result:
    left = format_duration(silence.ends_at - time.time())
    return note(
        "silence",
        f"{silence.selector} is silenced by {silence.created_by} for another {left}: "
        f"{silence.comment[:200]} (id {silence.id})",
    )


def paging(channels: Collection[str]) -> Result:
    """Judge where critical alerts go."""
    names, fix = listed(sorted(channels)), f"set LANDWATCH_PAGERDUTY_ROUTING_KEY, {_RESTART}"
    if not channels:
        fix = (
            "set LANDWATCH_PAGERDUTY_ROUTING_KEY, LANDWATCH_SLACK_WEBHOOK_URL or a destination "
            f"from `landwatch relay --help`, {_RESTART}"
        )
        return failed("paging", "nobody would be paged, or told at all: alerts go nowhere", fix)
    if _PAGERS.isdisjoint(channels):
        return warning("paging", f"nobody would be paged: critical alerts go only to {names}", fix)
    return ok("paging", f"critical alerts go to {names}")


def heartbeat(watched: bool) -> Result:
    """Judge whether an outside service gets the Watchdog."""
    if watched:
        return ok("heartbeat", "the Watchdog goes to an outside service; see that it is up there")
    return warning(
        "heartbeat",
        "nothing outside watches: if Prometheus, Alertmanager or this host dies, nobody is told",
        f"set LANDWATCH_HEARTBEAT_URL to a check at a service such as Healthchecks, {_RESTART}",
    )
