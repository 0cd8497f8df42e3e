"""What can be checked of the dashboard without Grafana: its linter's rules, and its schema."""

import json
import re
import subprocess
from collections import Counter

import pytest

from landwatch.model.catalog import CHECKS
from support.dashboard import DASHBOARD, NODE_MODULES
from support.metric_names import SERIES_NAMES

PANELS = DASHBOARD["panels"]
PER_HOST = {
    "up",
    "landwatch_scan_interval_seconds",
    "landwatch_self_test_success",
    "landwatch_state_healthy",
}
BUILT_IN_VARIABLES = {"__range", "__all", "__field"}

each_panel = pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])


def test_it_can_be_provisioned_or_imported_as_it_is():
    variables = {variable["name"]: variable for variable in DASHBOARD["templating"]["list"]}

    assert (DASHBOARD["uid"], DASHBOARD["editable"]) == ("landwatch", False)
    assert not DASHBOARD.keys() & {"id", "__inputs"}
    assert set(re.findall(r"\$\{?(\w+)", json.dumps(DASHBOARD))) == {
        *variables,
        *BUILT_IN_VARIABLES,
    }
    assert variables.pop("datasource")["query"] == "prometheus"
    for variable in variables.values():
        assert variable["datasource"]["uid"] == "${datasource}"
        assert (variable["multi"], variable["allValue"], variable["refresh"]) == (True, ".+", 2)


def test_panels_have_their_own_ids_and_tile_the_grid():
    cells = Counter(
        (x, y)
        for place in (panel["gridPos"] for panel in PANELS)
        for x in range(place["x"], place["x"] + place["w"])
        for y in range(place["y"], place["y"] + place["h"])
    )

    assert len({panel["id"] for panel in PANELS}) == len(PANELS)
    assert cells == {(x, y): 1 for x in range(24) for y in range(len(cells) // 24)}


@each_panel
def test_a_panel_is_described_and_asks_for_real_metrics_of_the_chosen_hosts(panel):
    assert panel["description"].endswith(".")
    assert panel["datasource"] == {"type": "prometheus", "uid": "${datasource}"}
    assert panel["fieldConfig"]["defaults"]["unit"] in {
        "s",
        "dtdurations",
        "decbytes",
        "short",
        "string",
        "none",
    }
    assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"]) > 0
    for target in panel["targets"]:
        selectors = re.findall(r"\b(up|landwatch_\w+)\b(\{.*?\})?", target["expr"])
        assert selectors
        for name, matchers in selectors:
            assert name in {"up", *SERIES_NAMES}
            assert 'job="landwatch", instance=~"$instance"' in matchers
            assert ('repo=~"$repo"' in matchers) == (name not in PER_HOST)


def test_the_checks_that_a_query_names_are_real():
    queries = (target["expr"] for panel in PANELS for target in panel["targets"])
    named = "|".join(re.findall(r'check=~"(.*?)"', " ".join(queries))).split("|")

    assert set(named) <= CHECKS.keys()


def test_a_single_bar_keeps_its_name():
    """Grafana hides the name of a lone series, unless the panel sets a display name."""
    for panel in (each for each in PANELS if each["type"] == "bargauge"):
        name = re.sub(
            r"\{\{(\w+)\}\}", r"${__field.labels.\1}", panel["targets"][0]["legendFormat"]
        )
        assert panel["fieldConfig"]["defaults"]["displayName"] == name


@each_panel
def test_no_data_never_looks_green(panel):
    defaults = panel["fieldConfig"]["defaults"]
    # Grafana paints a missing value in the colour of the first threshold, green if there is none.
    if defaults["color"]["mode"] == "thresholds":
        assert "green" not in defaults["thresholds"]["steps"][0]["color"]
    assert "green" not in defaults["color"].get("fixedColor", "")
    assert defaults["noValue"]
    assert not defaults.get("custom", {}).get("spanNulls")
    if panel["type"] != "timeseries" and panel["type"] != "state-timeline":
        # Over a range, the last good value would stay on show.
        assert all(target["instant"] for target in panel["targets"])


# The package declares string enums, which no JSON literal satisfies until they are widened.
TYPE_CHECK = """
import type { Dashboard } from "@grafana/schema";
type Plain<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Plain<T[K]> } : T;
export const dashboard: Plain<Dashboard> = %s;
"""


def test_it_has_the_type_that_grafana_declares_and_a_misspelt_key_would_not(tmp_path):
    (tmp_path / "node_modules").symlink_to(NODE_MODULES)
    text = json.dumps(DASHBOARD)
    (tmp_path / "shipped.ts").write_text(TYPE_CHECK % text)
    (tmp_path / "misspelt.ts").write_text(TYPE_CHECK % text.replace('"noValue"', '"noValu"', 1))
    options = ["--noEmit", "--strict", "--skipLibCheck", "--lib", "es2022"]
    command = ["node", "node_modules/typescript/bin/tsc", *options, "shipped.ts", "misspelt.ts"]

    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert re.findall(r"^(\S+)\(.*error", done.stdout, re.M) == ["misspelt.ts"], done.stdout
    assert "noValu" in done.stdout
