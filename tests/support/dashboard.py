"""The shipped dashboard: its queries in a real Prometheus, and its tables in `@grafana/data`."""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from urllib.parse import urlencode

from support.commands import PROJECT
from support.web import get

DASHBOARD = json.loads((PROJECT / "grafana/dashboards/landwatch.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"]}
NODE_MODULES = PROJECT / ".tools/grafana/node_modules"
# Each set has a test of its own, and a third test has the remaining panels.
HISTORY_PANELS = {"Outcomes", "Time to land", "Missing work", "Pushed branches"}
FORGE_PANELS = {"Forges"}


class Dashboard:
    """Asks Prometheus as Grafana would."""

    def __init__(self, stack):
        self.stack = stack
        self.seen = set()

    def series(self, title, index=0, instance=".+", repo=".+", seconds=300):
        """Each series' values, by its legend or, in a table, by its first column."""
        panel = PANELS[title]
        target = panel["targets"][index]
        query = target["expr"].replace("$instance", instance).replace("$repo", repo)
        asked = {"query": query.replace("$__range", "300s")}
        if not target.get("instant"):
            now = time.time()
            asked |= {"start": now - seconds, "end": now, "step": 1}
        route = "query" if target.get("instant") else "query_range"
        answer = get(f"{self.stack.prometheus.url}/api/v1/{route}?{urlencode(asked)}")
        assert answer.status == 200, answer.text

        found = {}
        for each in json.loads(answer.body)["data"]["result"]:
            labels, legend = each["metric"], target.get("legendFormat", "")
            if panel["type"] == "table":
                columns = panel["transformations"][1]["options"]["renameByName"]
                value = f"Value #{target['refId']}" if panel["targets"][1:] else "Value"
                assert {*labels, value} <= columns.keys()
                legend = "{{" + next(iter(columns)) + "}}"
            name = re.sub(r"\{\{(\w+)\}\}", lambda match, labels=labels: labels[match[1]], legend)
            assert name not in found
            found[name] = [float(value) for _, value in each.get("values") or [each["value"]]]
            self.seen.add((title, index))
        return found

    def latest(self, title, index=0, **variables):
        found = self.series(title, index, seconds=0, **variables)
        return {name: value for name, (value,) in found.items()}

    def stat(self, title, **variables):
        return self.latest(title, **variables).get("")

    def choices(self, variable, instance=".+"):
        (query,) = (v["query"] for v in DASHBOARD["templating"]["list"] if v["name"] == variable)
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", query).groups()
        return {
            each[label] for each, _ in self.stack.query(selector.replace("$instance", instance))
        }


def queries_of(titles):
    """What `Dashboard.seen` holds once every query of these panels has given a result."""
    return {(title, index) for title in titles for index in range(len(PANELS[title]["targets"]))}


def settles(assertions, *arguments):
    """On a loaded machine any one scrape may time out, and take its series with it."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with suppress(AssertionError, KeyError):
            return assertions(*arguments)
        time.sleep(0.5)
    return assertions(*arguments)


def shown_rows(panel, results):
    """Each row's text by column. `results` has Prometheus's result for each refId."""
    done = subprocess.run(
        ["node", PROJECT / "tests/grafana/table.js"],
        input=json.dumps({"panel": panel, "results": results}),
        env=os.environ | {"NODE_PATH": str(NODE_MODULES)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    (rows,) = json.loads(done.stdout)
    return rows
