import subprocess
import time

import yaml

from landwatch.diagnose.live.services import Alertmanager
from support.commands import eventually
from support.live import Diagnosis
from support.stack import Stack, program


def once(condition, *args):
    """The first diagnosis that meets the condition."""

    def attempt():
        found = Diagnosis(*args)
        print(*(each for each in found.results if each["status"] == "failed"))
        return found if condition(found) else time.sleep(1)

    return eventually(attempt)


def edit(file, change):
    document = yaml.safe_load(file.read_text())
    change(document)
    file.write_text(yaml.safe_dump(document))


def test_a_sound_stack_passes_and_each_part_that_then_breaks_is_named(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Stack(tmp_path, relayed=("command",)) as stack:
        stack.start()
        stack.serve(repo.path)
        stack.start_relay({"LANDWATCH_NOTIFY_COMMAND": "true"})
        stack.let_pass(1)

        found = once(lambda found: found.exit_code == 0)
        assert found.checks("ok")[3:] == [
            *("repository", "secrets", "exporter", "scrape", "scrape", "scrape", "rules"),
            *("alertmanager", "relay", "paging", "heartbeat"),
        ]
        assert str(repo.path) in found.said("ok", "repository")
        assert "pagerduty, slack, webhook" in found.said("ok", "paging")

        amtool = [program("amtool"), f"--alertmanager.url={stack.alertmanager.url}"]
        silence = subprocess.check_output(
            [*amtool, "silence", "add", "severity=~crit.*", "--author=test", "--comment=test"]
        )
        assert silence.decode().strip() in Diagnosis().said("failed", "paging")

        stack.heartbeat.status = 404
        once(lambda found: "through webhook" in found.said("failed", "notifications"))

        stack.stop("relay")
        stack.stop("host-a")
        found = once(lambda found: found.checks("failed").count("scrape") == 2, repo.path)
        assert {"exporter", "relay"} <= set(found.checks("failed"))
        assert "the exporter at host-a" in found.said("failed", "scrape")


def test_a_stack_of_the_users_own_that_was_wired_wrongly_is_named_link_by_link(repo, tmp_path):
    def miswire(config):
        del config["alerting"]
        config["scrape_configs"] = config["scrape_configs"][:1]
        del config["scrape_configs"][0]["static_configs"][0]

    def drop_a_rule(rules):
        (group,) = rules["groups"]
        group["rules"] = [r for r in group["rules"] if r.get("alert") != "LandwatchScanStale"]

    nobody = dict.fromkeys(("slack_url", "pagerduty_key", "heartbeat_url"))
    with Stack(tmp_path, hosts=("host-a", "host-b"), **nobody) as stack:
        edit(stack.folder / "prometheus.yml", miswire)
        edit(stack.folder / "landwatch.rules.yml", drop_a_rule)
        stack.start_prometheus()
        stack.start_alertmanager()
        stack.serve(repo.path)
        stack.serve(repo.path, host="host-b")
        eventually(lambda: stack.query("landwatch_build_info"))

        found = Diagnosis(
            repo.path,
            f"--exporter.url={stack.layout.exporters['host-a']}",
            f"--prometheus.url={stack.prometheus}",
            f"--alertmanager.url={stack.alertmanager.url}/",
        )
        swapped = Diagnosis(
            repo.path,
            f"--prometheus.url={stack.alertmanager}",
            f"--alertmanager.url={stack.prometheus}",
        )

    assert "scrapes another exporter" in found.said("failed", "scrape")
    assert "does not scrape Alertmanager" in found.said("failed", "scrape")
    assert "lacks LandwatchScanStale" in found.said("failed", "rules")
    assert "to no Alertmanager" in found.said("failed", "alertmanager")
    assert "nobody would be paged" in found.said("failed", "paging")
    assert "nothing outside watches" in found.said("warning", "heartbeat")
    for part in ("prometheus", "alertmanager"):
        assert "answers like something else" in swapped.said("failed", part)


def test_routes_are_read_as_alertmanager_reads_them(tmp_path):
    def nest(config):
        config["receivers"] += [{"name": name} for name in ("a", "b", "c", "null")]
        config["route"]["routes"][:0] = [
            {"match": {"team": "no"}, "receiver": "a", "continue": True},
            {"match_re": {"team": "n.|yes"}, "receiver": "b"},
            {"matchers": ['{team!~"x|", repo!="a,\\"b"}'], "receiver": "c"},
            {"matchers": ["alertname = Watchdog"], "receiver": "null"},
        ]

    own = {"service": "landwatch"}
    cases = [
        {"team": "no"},
        {"team": "not"},
        {"team": "y", "repo": 'a,"b'},
        own | {"alertname": "Watchdog"},
        own | {"repo": "landwatch-drill-1"},
        own | {"severity": "critical", "subject": "x"},
        own | {"severity": "info"},
    ]
    with Stack(tmp_path) as stack:
        edit(stack.folder / "alertmanager.yml", nest)
        stack.start_alertmanager()
        routing = Alertmanager(stack.alertmanager.url).routing()

    for labels in cases:
        words = [f'{name}="{value}"'.replace(',"', ',\\"') for name, value in labels.items()]
        command = [program("amtool"), "config", "routes", "test", "--config.file=alertmanager.yml"]
        theirs = subprocess.check_output([*command, *words], cwd=stack.folder, text=True).strip()
        assert ",".join(route.receiver for route in routing.routes(labels)) == theirs, labels
