"""The rules against the catalog and the runbooks. Their behaviour is tested in rules/tests."""

import re
import shlex

import click
import pytest
import yaml

from landwatch.cli.main import landwatch
from landwatch.model.catalog import CHECKS
from landwatch.stack.render import RULES
from landwatch.system.shipped import shipped
from support.commands import PROJECT

(GROUP,) = yaml.safe_load(shipped(RULES).read_text())["groups"]
ALERTS = {rule["alert"]: rule for rule in GROUP["rules"] if "alert" in rule}
RUNBOOKS = {file.stem for file in shipped("docs/runbooks").iterdir()}


def test_every_check_has_an_alert_with_its_severity_and_summary():
    for check in CHECKS.values():
        rule = ALERTS[check.alert]
        assert rule["expr"] == f'landwatch:late{{check="{check.name}"}} >= 0'
        assert rule["labels"] == {"severity": check.severity, "explanation": ""}
        assert rule["annotations"]["summary"] == check.summary
        assert f'alertname="{check.alert}"' in (PROJECT / "rules/tests/checks.yml").read_text()


def test_a_summary_holds_no_label_since_titles_are_not_escaped():
    assert not [name for name, rule in ALERTS.items() if "{{" in rule["annotations"]["summary"]]


def test_every_alert_is_in_the_guide_and_every_runbook_has_an_alert():
    guide = shipped("docs/alerts.md").read_text()
    assert set(re.findall(r"\(runbooks/(\w+)\.md\)", guide)) == ALERTS.keys()
    assert ALERTS.keys() == RUNBOOKS


@pytest.mark.parametrize("name", ALERTS)
def test_an_alert_links_to_a_runbook_whose_commands_exist(name):
    annotations = ALERTS[name]["annotations"]
    assert annotations["runbook_url"].endswith(f"/runbooks/{name}")
    assert annotations["description"]
    assert "landwatch " in annotations["command"]

    runbook = shipped(f"docs/runbooks/{name}.md").read_text()
    assert re.findall("^## (.*)", runbook, re.M) == ["Meaning", "Impact", "Diagnosis", "Mitigation"]
    commands = re.findall("^landwatch (.*)", "\n".join(runbook.split("```")[1::2]), re.M)
    assert commands
    for words in map(shlex.split, commands):
        command = landwatch
        while isinstance(command, click.Group):
            command = command.get_command(None, words.pop(0))
        command.make_context(name, words)


def test_no_rule_depends_on_running_before_another():
    """Prometheus 3 may order rules by what they read, so reading ahead must skip this round."""
    for number, rule in enumerate(GROUP["rules"]):
        later = {each.get("record") for each in GROUP["rules"][number + 1 :]}
        reads = re.findall(r"(landwatch:\w+)(?:{.*?})?(?:\[\w+\])?( offset)?", rule["expr"])
        assert not {name for name, offset in reads if not offset} & later, rule["expr"]
