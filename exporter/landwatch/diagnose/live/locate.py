"""Finds the running stack: the user's own, or else the one that `landwatch up` started."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import asdict

from landwatch.config.secrets import read_secret
from landwatch.diagnose.live.services import Alertmanager, Exporter, LiveStack, Prometheus, Relay
from landwatch.system.http.access import TOKEN_VARIABLE
from landwatch.system.stack_addresses import given_url, read_addresses


def find_stack(state_dir: Path, flags: Mapping[str, str | None]) -> LiveStack:
    """`flags` has a URL or None for each server. If any is given, those of `up` are not used."""
    urls = {server: url for server, flag in flags.items() if (url := given_url(server, flag))}
    if not urls and (addresses := read_addresses(state_dir)):
        urls = {server: url for server, url in asdict(addresses).items() if url}
    token = read_secret(TOKEN_VARIABLE)
    return LiveStack(
        exporter=Exporter(urls["exporter"], token) if "exporter" in urls else None,
        prometheus=Prometheus(urls["prometheus"]) if "prometheus" in urls else None,
        alertmanager=Alertmanager(urls["alertmanager"]) if "alertmanager" in urls else None,
        relay=Relay(urls["relay"]) if "relay" in urls else None,
    )
