"""The dashboard's tables, transformed and formatted by Grafana's own `@grafana/data`."""

import pytest

from support.dashboard import PANELS, shown_rows

NAMES = ["4711", "007", "1.10", "1e3", "0x10", "true", "agent/login"]
# Each table's queries give these values, which it then shows as these cells.
TABLES = {
    "Findings": (
        [7200, 3600, 2],
        {"Age": "2 hours", "Limit": "1 hour", "Age against limit": "200%"},
    ),
    "Jobs": (
        [3, 86400, 60],
        {"Latest run": "Failed", "Since success": "1 day", "Took": "1 minute"},
    ),
    "Why it is late": ([7200], {"Age": "2 hours"}),
    "Time to land": (
        [12, 1800, 7200],
        {"Landed": "12", "Median": "30 minutes", "90th percentile": "2 hours"},
    ),
    "Forges": (
        [0, 3600, 40, 900],
        {
            "Latest read": "Failed",
            "Since a good read": "1 hour",
            "Requests": "40",
            "Quota left": "900",
        },
    ),
    "File events": (
        [300, 2, 60, 1],
        {
            "Watches": "300",
            "Unwatched worktrees": "2",
            "Since a full read": "1 minute",
            "Missed changes": "1",
        },
    ),
}


@pytest.mark.parametrize("title", [title for title in PANELS if PANELS[title]["type"] == "table"])
def test_names_stay_as_they_are_written_and_numbers_get_their_units(title):
    panel, (values, cells) = PANELS[title], TABLES[title]
    columns = panel["transformations"][1]["options"]["renameByName"]
    labels = [name for name in columns if not name.startswith("Value")]
    results = {
        target["refId"]: [
            {"metric": dict.fromkeys(labels, name), "value": [0, str(value)]} for name in NAMES
        ]
        for target, value in zip(panel["targets"], values, strict=True)
    }

    rows = shown_rows(panel, results)

    assert rows == [{columns[label]: name for label in labels} | cells for name in NAMES]
    assert list(rows[0]) == list(columns.values())
    assert {each["displayName"] for each in panel["options"]["sortBy"]} <= rows[0].keys()
