import socket
import subprocess

import pytest
import yaml
from click.testing import CliRunner

from landwatch.cli.render import command
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.system.shipped import shipped
from support.receivers import ROUTING_KEY
from support.stack import program

SLACK = {"LANDWATCH_SLACK_WEBHOOK_URL": "https://slack.invalid/hush"}
PAGERDUTY = {"LANDWATCH_PAGERDUTY_ROUTING_KEY": ROUTING_KEY}
HEARTBEAT = {"LANDWATCH_HEARTBEAT_URL": "https://heartbeat.invalid/hush"}
RELAY = {"LANDWATCH_NOTIFY_COMMAND": "cat"}


def render(folder, *args, env=None):
    done = CliRunner().invoke(command, [str(folder), *args], env=env, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def read(folder, name):
    return yaml.safe_load((folder / name).read_text())


@pytest.mark.parametrize(
    ("env", "page", "chat", "heartbeat"),
    [
        ({}, "", "", ""),
        (dict.fromkeys(SLACK | PAGERDUTY | HEARTBEAT | RELAY, ""), "", "", ""),
        (SLACK, "slack", "slack", ""),
        (PAGERDUTY, "pagerduty", "pagerduty", ""),
        (PAGERDUTY | RELAY, "pagerduty webhook", "webhook", ""),
        (PAGERDUTY | SLACK | HEARTBEAT, "pagerduty slack", "slack", "webhook"),
    ],
)
def test_receivers_that_are_not_set_are_left_out_and_the_others_stand_in(
    tmp_path, env, page, chat, heartbeat
):
    output = render(tmp_path, env=env)

    kinds = [
        " ".join(key.removesuffix("_configs") for key in receiver if key != "name")
        for receiver in read(tmp_path, "alertmanager.yml")["receivers"]
    ]
    assert kinds == [page, chat, heartbeat, chat.replace("pagerduty", ""), ""]
    assert ("nobody will be paged" in output.lower()) == ("pagerduty" not in page)
    assert "hush" not in output
    subprocess.run([program("amtool"), "check-config", tmp_path / "alertmanager.yml"], check=True)


def test_the_files_are_valid_private_and_hold_no_path_of_their_own(tmp_path):
    folder = tmp_path / "new" / "folder"
    render(folder, env=SLACK | RELAY | {"LANDWATCH_WEB_BEARER_TOKEN": "t0ken"})

    for file in folder.iterdir():
        assert file.stat().st_mode & 0o777 == 0o600
        assert str(folder) not in file.read_text()
    checked = subprocess.check_output(
        [program("promtool"), "check", "config", folder / "prometheus.yml"]
    )
    assert b"1 rule files found" in checked
    exporter, *others = read(folder, "prometheus.yml")["scrape_configs"]
    assert exporter["authorization"] == {"credentials": "t0ken"}
    assert exporter["static_configs"][0]["labels"] == {"instance": socket.gethostname()}
    assert [job["job_name"] for job in others] == ["alertmanager", "prometheus", "landwatch-relay"]


def test_service_names_reach_the_targets_the_relay_and_the_runbook_links(tmp_path):
    flags = "--exporter build-1=exporter:10418 --exporter build-2:10418 --alertmanager am:9093"
    flags += " --relay relay:10419 --web.external-url https://landwatch.example.org/"
    render(tmp_path, *flags.split(), env=RELAY)

    prometheus = read(tmp_path, "prometheus.yml")
    assert prometheus["scrape_configs"][0]["static_configs"] == [
        {"targets": ["exporter:10418"], "labels": {"instance": "build-1"}},
        {"targets": ["build-2:10418"], "labels": {"instance": "build-2:10418"}},
    ]
    assert prometheus["alerting"]["alertmanagers"] == [
        {"static_configs": [{"targets": ["am:9093"]}]}
    ]
    (webhook,) = read(tmp_path, "alertmanager.yml")["receivers"][0]["webhook_configs"]
    assert webhook["url"] == "http://relay:10419/alerts/command"
    (group,) = read(tmp_path, "landwatch.rules.yml")["groups"]
    for rule in (rule for rule in group["rules"] if "alert" in rule):
        link = f"https://landwatch.example.org/runbooks/{rule['alert']}"
        assert rule["annotations"]["runbook_url"] == link


def test_the_prometheus_rule_holds_the_same_rules_without_yaml_aliases(tmp_path):
    render(tmp_path)

    resource = read(tmp_path, "prometheusrule.yml")
    assert (resource["apiVersion"], resource["kind"]) == (
        "monitoring.coreos.com/v1",
        "PrometheusRule",
    )
    assert resource["spec"] == read(tmp_path, "landwatch.rules.yml")
    events = yaml.parse((tmp_path / "prometheusrule.yml").read_text())
    assert not any(isinstance(event, yaml.AliasEvent) for event in events)


def test_a_generated_relay_token_is_kept_and_a_removed_secret_is_not(tmp_path):
    render(tmp_path, env=RELAY | SLACK)
    token = (tmp_path / "relay-token").read_text().strip()

    render(tmp_path, env=RELAY)

    text = (tmp_path / "alertmanager.yml").read_text()
    assert len(token) > 30
    assert token in text
    assert "hush" not in text


def test_a_secret_file_may_have_a_bom_and_crlf(tmp_path):
    (tmp_path / "key").write_bytes(b"\xef\xbb\xbf" + ROUTING_KEY.encode() + b"\r\n")
    env = {
        "LANDWATCH_PAGERDUTY_ROUTING_KEY_FILE": str(tmp_path / "key"),
        "LANDWATCH_PAGERDUTY_URL": "https://events.eu.pagerduty.com/v2/enqueue",
    }
    render(tmp_path, env=env)

    (pagerduty,) = read(tmp_path, "alertmanager.yml")["receivers"][0]["pagerduty_configs"]
    assert (pagerduty["routing_key"], pagerduty["url"]) == (
        ROUTING_KEY,
        env["LANDWATCH_PAGERDUTY_URL"],
    )


@pytest.mark.parametrize(
    ("args", "env", "cause"),
    [
        ("", {"LANDWATCH_SLACK_WEBHOOK_URL": "hooks.invalid/hush"}, "is not a URL"),
        ("", {"LANDWATCH_HEARTBEAT_URL": '"https://a.invalid/hush"'}, "is not a URL"),
        ("", {"LANDWATCH_PAGERDUTY_ROUTING_KEY": "${hush}"}, "is not a routing key"),
        ("", {"LANDWATCH_HEARTBEAT_URL_FILE": "/no/such/file"}, "cannot read"),
        ("", {"LANDWATCH_FEISHU_WEBHOOK_URL": "hush"}, "is not a URL"),
        ("", {"LANDWATCH_DINGTALK_SECRET": "hush"}, "set that too"),
        ("", RELAY | {"LANDWATCH_RELAY_TOKEN": "hush"}, "at least 16"),
        ("--exporter nowhere", {}, "--exporter"),
        ("--exporter a=x:1 --exporter a=y:1", {}, "used twice"),
        ("--web.external-url https://me:hush@example.org", {}, "plain URL"),
    ],
)
def test_a_bad_setting_is_named_without_its_secret_and_nothing_is_written(
    tmp_path, args, env, cause
):
    with pytest.raises(UsageError, match=cause) as raised:
        render(tmp_path, *args.split(), env=env)
    assert "hush" not in str(raised.value)
    assert not list(tmp_path.iterdir())


def test_it_does_not_overwrite_a_configuration_that_is_not_its_own(tmp_path):
    (tmp_path / "alertmanager.yml").write_text("route: {receiver: mine}\n")

    with pytest.raises(UsageError, match="was not written by landwatch"):
        render(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["route: {receiver: mine}\n"]


def test_a_folder_that_cannot_be_made_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(LandwatchError, match="cannot write"):
        render(tmp_path / "file" / "folder")


def test_the_shipped_alertmanager_file_is_valid_as_it_is():
    file = shipped("alertmanager/alertmanager.yml")
    assert b"1 templates" in subprocess.check_output([program("amtool"), "check-config", file])
