"""Checks on the running exporter, Prometheus and relay."""

import time
from collections.abc import Iterator

import yaml

from landwatch.diagnose.doctor.results import Result, failed, listed, ok
from landwatch.diagnose.live.services import Exporter, LiveStack, Prometheus, Relay
from landwatch.model.text import counted, without_credentials
from landwatch.model.times import MINUTE, format_duration
from landwatch.system.shipped import shipped

JUST_STARTED = "if it has only just started, wait a minute"
_LOADED_AT = "landwatch_config_last_reload_success_timestamp_seconds"
# A gauge that is 0 for trouble, the label that says where, what it means, and the fix.
_EXPORTER_FAULTS = (
    ("last_scan_success", "repo", "has not scanned {}", f"see its status page; {JUST_STARTED}"),
    ("last_fetch_success", "repo", "cannot fetch {}", "see its status page for git's error"),
    ("last_forge_success", "repo", "cannot read the forge of {}", "see its status page"),
    ("self_test_success", "check", "fails its self-test for {}", "read its log for the cause"),
    ("state_healthy", "", "has a fault in its state folder or clock", "see its status page"),
    (
        "config_last_reload_successful",
        "",
        "refused a new config, and still uses the old one",
        "fix the config, and send it SIGHUP",
    ),
)


def check_exporter(exporter: Exporter) -> Iterator[Result]:
    samples, problems = exporter.samples(), []
    for gauge, label, meaning, fix in _EXPORTER_FAULTS:
        values = samples.by(f"landwatch_{gauge}", label)
        if where := [key for key, value in values.items() if not value]:
            problems.append(failed("exporter", f"it {meaning.format(listed(where))}", fix))
    scans = samples.by("landwatch_last_scan_timestamp_seconds", "repo")
    stale_after = 1.5 * (samples.value("landwatch_scan_interval_seconds") or 0) + 5 * MINUTE
    if stale := [repo for repo, at in scans.items() if 0 < at < time.time() - stale_after]:
        detail = f"no scan of {listed(stale)} has completed for over {format_duration(stale_after)}"
        problems.append(failed("exporter", detail, "read its log, and restart it"))
    if not scans:
        problems.append(failed("exporter", "it watches no repository", "list some under `repos`"))
    watched = counted(len(scans), "repository", "repositories")
    yield from problems or [ok("exporter", f"{exporter.shown_url} scans {watched}")]


def check_scrapes(prometheus: Prometheus, stack: LiveStack) -> Iterator[Result]:
    scrapes = list(_check_job(prometheus, "landwatch", "the exporter"))
    exporter = stack.exporter
    if exporter and scrapes[0].status == "ok" and not _is_scraped(exporter, prometheus):
        detail = f"Prometheus scrapes another exporter, and not the one at {exporter.shown_url}"
        scrapes = [failed("scrape", detail, "add this one to the job `landwatch`")]
    yield from scrapes
    if stack.relay:
        yield from _check_job(prometheus, "landwatch-relay", "the relay")
    if prometheus.query("count(alertmanager_notifications_failed_total)"):
        yield ok("scrape", "Prometheus scrapes Alertmanager")
    else:
        detail = "Prometheus does not scrape Alertmanager, so failed notifications go unnoticed"
        yield failed("scrape", detail, f"add a scrape job for it; {JUST_STARTED}")


def _check_job(prometheus: Prometheus, job: str, title: str) -> Iterator[Result]:
    targets = prometheus.targets(job)
    down = [target for target in targets if target["health"] != "up"]
    for target in down:
        why = without_credentials(target["lastError"]) or "it has not tried yet"
        detail = f"Prometheus has not scraped {title} at {target['labels'].get('instance')}: {why}"
        yield failed("scrape", detail, f"start it, or correct the job `{job}`; {JUST_STARTED}")
    if not targets:
        fix = f"add a scrape job with that name, as `landwatch render` writes; {JUST_STARTED}"
        yield failed("scrape", f"Prometheus has no target with job={job}", fix)
    elif not down:
        yield ok("scrape", f"Prometheus scrapes {title}")


def _is_scraped(exporter: Exporter, prometheus: Prometheus) -> bool:
    """Prometheus may use another address for it. The time at which it loaded its config tells."""
    addresses = (target["scrapeUrl"] for target in prometheus.targets("landwatch"))
    loaded = [value for _, value in prometheus.query(_LOADED_AT)]
    return f"{exporter.url}/metrics" in addresses or exporter.samples().value(_LOADED_AT) in loaded


def check_rules(prometheus: Prometheus) -> Iterator[Result]:
    document = yaml.safe_load(shipped("rules/landwatch.rules.yml").read_bytes())
    rules = [rule for group in document["groups"] for rule in group["rules"]]
    wanted = {rule.get("alert") or rule["record"] for rule in rules}
    loaded = [
        rule
        for rule in prometheus.rules()
        if rule["name"] in wanted
        # kube-prometheus has a Watchdog of its own.
        and (rule["name"] != "Watchdog" or rule.get("labels", {}).get("service") == "landwatch")
    ]
    if missing := sorted(wanted - {rule["name"] for rule in loaded}):
        fix = "put this release's landwatch.rules.yml in `rule_files`, and reload Prometheus"
        yield failed("rules", f"Prometheus lacks {listed(missing)}", fix)
    elif broken := next((rule for rule in loaded if rule["health"] == "err"), None):
        detail = f"Prometheus cannot evaluate {broken['name']}: {broken.get('lastError', '')[:300]}"
        yield failed(
            "rules", detail, "look for an exporter that is scraped twice, or an edited rule"
        )
    else:
        yield ok("rules", f"Prometheus has all {len(rules)} rules loaded")


def check_relay(relay: Relay) -> Iterator[Result]:
    working = relay.samples().by("landwatch_relay_last_delivery_success", "destination")
    if failing := [name for name, success in working.items() if not success]:
        fix = "the relay's log gives the cause; fix it, and run `landwatch drill`"
        yield failed("relay", f"its latest delivery to {listed(failing)} failed", fix)
    else:
        yield ok("relay", f"{relay.shown_url} delivers to {listed(list(working))}")
