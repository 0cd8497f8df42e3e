"""The shipped dashboard, and its tables as Grafana's own `@grafana/data` would show them."""

import json
import os
import subprocess

from support.commands import PROJECT

DASHBOARD = json.loads((PROJECT / "grafana/dashboards/landwatch.json").read_text())
PANELS = {panel["title"]: panel for panel in DASHBOARD["panels"]}
NODE_MODULES = PROJECT / ".tools/grafana/node_modules"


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
