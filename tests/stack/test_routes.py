"""The route fragment, inside a tree shaped like kube-prometheus's."""

import subprocess

import pytest
import yaml

from landwatch.system.shipped import shipped
from support.stack import program

FRAGMENT = yaml.safe_load(shipped("alertmanager/route.yml").read_text())
STANDALONE = yaml.safe_load(shipped("alertmanager/alertmanager.yml").read_text())
THEIR_ROUTES = [
    {"matchers": ["alertname = Watchdog"], "receiver": "Watchdog"},
    {"matchers": ["alertname = InfoInhibitor"], "receiver": "null"},
    {"matchers": ["severity = critical"], "receiver": "Critical"},
]


@pytest.mark.parametrize(
    ("labels", "receiver"),
    [
        ("alertname=Watchdog severity=none", "Watchdog"),
        ("alertname=KubeNodeNotReady severity=critical", "Critical"),
        ("alertname=KubePodCrashLooping severity=warning", "Default"),
        ("service=landwatch alertname=Watchdog severity=none", "landwatch-heartbeat"),
        ("service=landwatch severity=critical subject=task", "landwatch-page"),
        ("service=landwatch severity=critical alertname=LandwatchScanStale", "landwatch-page"),
        ("service=landwatch severity=warning", "landwatch-chat"),
        ("service=landwatch severity=info", "landwatch-chat"),
        ("service=landwatch severity=info alertname=LandwatchDigest", "landwatch-digest"),
        ("service=landwatch severity=none alertname=LandwatchFindingTaken", "landwatch-nobody"),
        ("service=landwatch severity=warning repo=landwatch-drill-ab12", "landwatch-page"),
    ],
)
def test_each_alert_reaches_one_receiver_and_neither_watchdog_masks_the_other(
    tmp_path, labels, receiver
):
    config = {
        "route": {
            "receiver": "Default",
            "group_by": ["namespace"],
            "repeat_interval": "12h",
            "routes": FRAGMENT + THEIR_ROUTES,
        },
        "receivers": STANDALONE["receivers"]
        + [{"name": name} for name in ("Default", "Watchdog", "Critical", "null")],
    }
    file = tmp_path / "alertmanager.yml"
    file.write_text(yaml.safe_dump(config))

    test = [program("amtool"), "config", "routes", "test", f"--config.file={file}"]
    assert subprocess.check_output([*test, *labels.split()], text=True).strip() == receiver


def test_the_fragment_is_the_route_that_the_other_tests_run():
    assert STANDALONE["route"]["routes"] == FRAGMENT
