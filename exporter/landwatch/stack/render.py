"""Fills in the shipped Prometheus and Alertmanager files for one installation."""

import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from msgspec import Struct

from landwatch.config.secrets import read_secret, read_secret_file
from landwatch.model.errors import LandwatchError, UsageError
from landwatch.model.text import to_text
from landwatch.relay.settings import TOKEN_VARIABLE, checked_token, delivery_path
from landwatch.stack.receivers import Receivers
from landwatch.system.files import write_atomically
from landwatch.system.http.address import Address
from landwatch.system.shipped import shipped

RULES = "rules/landwatch.rules.yml"
RELAY_TOKEN_FILE = "relay-token"
_MARK = "Written by `landwatch render`, which will overwrite it."
_RUNBOOK_SERVER = re.compile(r"http://.*(?=/runbooks/)")


class Layout(Struct, frozen=True, kw_only=True):
    """Where the servers reach each other."""

    exporters: dict[str, Address]
    """By their `instance` label."""
    prometheus: Address
    alertmanager: Address
    relay: Address
    external_url: str | None = None
    """Where people open the runbooks. Default: the first exporter."""
    exporter_token: str | None = None


def instance_of(address: Address) -> str:
    """A loopback address would not tell the person on call which host is meant."""
    return to_text(socket.gethostname()) if address.local.is_loopback else str(address)


def render(folder: Path, layout: Layout, receivers: Receivers) -> list[Path]:
    """Write the files and return them. None holds its own path, so the folder can be moved."""
    rules = _rules(layout)
    relay_token = _relay_token(folder) if receivers.relayed else None
    documents = {
        "prometheus.yml": _dump(_prometheus(layout, receivers)),
        "landwatch.rules.yml": rules,
        "prometheusrule.yml": _dump(_prometheus_rule(rules)),
        "alertmanager.yml": _dump(_alertmanager(layout, receivers, relay_token)),
    }
    files = {name: f"# {_MARK}\n{text}" for name, text in documents.items()}
    files["landwatch.tmpl"] = f"{{{{/* {_MARK} */}}}}\n{_read('alertmanager/landwatch.tmpl')}"
    for name in files:
        _refuse_foreign(folder / name)
    if relay_token:
        files[RELAY_TOKEN_FILE] = relay_token + "\n"
    for name, text in files.items():
        write_private(folder / name, text)
    return [folder / name for name in files]


def write_private(file: Path, text: str) -> None:
    """Replace the file in one step. It is readable by its owner only from the start."""
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, text.encode())
    except OSError as error:
        raise LandwatchError(
            f"cannot write {to_text(file)}: {error.strerror}; choose a folder that you can write"
        ) from None


def _refuse_foreign(file: Path) -> None:
    with suppress(OSError), file.open("rb") as stream:
        if _MARK.encode() not in stream.readline(200):
            raise UsageError(
                f"{to_text(file)} was not written by landwatch; move it, or choose another folder"
            )


def _relay_token(folder: Path) -> str:
    """A generated one is kept, since a relay that is already running has read it."""
    if chosen := read_secret(TOKEN_VARIABLE):
        return checked_token(chosen)
    try:
        return checked_token(read_secret_file(str(folder / RELAY_TOKEN_FILE), TOKEN_VARIABLE))
    except UsageError:
        return secrets.token_urlsafe(32)


def _rules(layout: Layout) -> str:
    server = layout.external_url or next(iter(layout.exporters.values())).url
    return _RUNBOOK_SERVER.sub(lambda _: server.rstrip("/"), _read(RULES))


def _prometheus_rule(rules: str) -> dict[str, Any]:
    return {
        "apiVersion": "monitoring.coreos.com/v1",
        "kind": "PrometheusRule",
        "metadata": {"name": "landwatch", "labels": {"app.kubernetes.io/name": "landwatch"}},
        "spec": yaml.safe_load(rules),
    }


def _prometheus(layout: Layout, receivers: Receivers) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load(_read("rules/prometheus.yml"))
    config["alerting"]["alertmanagers"] = [
        {"static_configs": [{"targets": [str(layout.alertmanager.local)]}]}
    ]
    jobs = {job["job_name"]: job for job in config["scrape_configs"]}
    jobs["alertmanager"]["static_configs"] = [_target(layout.alertmanager)]
    jobs["prometheus"]["static_configs"] = [_target(layout.prometheus)]
    jobs["landwatch"]["static_configs"] = [
        _target(address, name) for name, address in layout.exporters.items()
    ]
    if layout.exporter_token:
        jobs["landwatch"]["authorization"] = {"credentials": layout.exporter_token}
    if receivers.relayed:
        config["scrape_configs"].append(
            {"job_name": "landwatch-relay", "static_configs": [_target(layout.relay)]}
        )
    return config


def _target(address: Address, name: str | None = None) -> dict[str, Any]:
    return {"targets": [str(address.local)], "labels": {"instance": name or instance_of(address)}}


def _alertmanager(layout: Layout, receivers: Receivers, relay_token: str | None) -> dict[str, Any]:
    config: dict[str, Any] = yaml.safe_load(_read("alertmanager/alertmanager.yml"))
    page, chat, heartbeat, digest, nobody = config["receivers"]
    (pagerduty,), (slack,) = page["pagerduty_configs"], page["slack_configs"]
    (slack_digest,) = digest["slack_configs"]
    del pagerduty["routing_key_file"], slack["api_url_file"], slack_digest["api_url_file"]

    pagers, chats, digests, pings = {}, {}, {}, {}
    if receivers.pagerduty_key:
        url = {"url": receivers.pagerduty_url} if receivers.pagerduty_url else {}
        pagers["pagerduty_configs"] = [{"routing_key": receivers.pagerduty_key, **url, **pagerduty}]
    if receivers.slack_url:
        chats["slack_configs"] = [{"api_url": receivers.slack_url, **slack}]
        digests["slack_configs"] = [{"api_url": receivers.slack_url, **slack_digest}]
    if receivers.relayed:
        bearer = {"authorization": {"credentials": relay_token}}
        chats["webhook_configs"] = [
            {"url": layout.relay.url + delivery_path(destination), "http_config": bearer}
            for destination in receivers.relayed
        ]
        digests["webhook_configs"] = [
            webhook | {"send_resolved": False} for webhook in chats["webhook_configs"]
        ]
    if receivers.heartbeat_url:
        (ping,) = heartbeat["webhook_configs"]
        pings["webhook_configs"] = [ping | {"url": receivers.heartbeat_url}]
    config["receivers"] = [
        {"name": page["name"], **pagers, **chats},
        {"name": chat["name"], **(chats or pagers)},
        {"name": heartbeat["name"], **pings},
        {"name": digest["name"], **digests},
        nobody,
    ]
    return config


def _read(relative_path: str) -> str:
    return shipped(relative_path).read_text(encoding="utf-8")


class _PlainDumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _dump(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_PlainDumper, sort_keys=False, width=200)
