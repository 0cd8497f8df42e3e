"""Finds the running stack: the user's own, or else the one that `landwatch up` started."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import asdict

from landwatch.config.secrets import read_secret
from landwatch.diagnose.live.services import Alertmanager, Exporter, LiveStack, Prometheus, Relay
from landwatch.stack.addresses import read_addresses
from landwatch.system.http.access import TOKEN_VARIABLE
from landwatch.system.http.client import checked_url


def find_stack(state_dir: Path, flags: Mapping[str, str | None]) -> LiveStack:
    """`flags` has a URL or None for each part. The two sources are never mixed."""
    urls = {}
    for part, flag in flags.items():
        variable = f"LANDWATCH_{part.upper()}_URL"
        if url := flag or read_secret(variable):
            origin = f"--{part}.url" if flag else variable
            urls[part] = checked_url(url if "://" in url else f"http://{url}", origin)
    if not urls and (addresses := read_addresses(state_dir)):
        urls = {part: url for part, url in asdict(addresses).items() if url}
    token = read_secret(TOKEN_VARIABLE)
    return LiveStack(
        exporter=Exporter(urls["exporter"], token) if "exporter" in urls else None,
        prometheus=Prometheus(urls["prometheus"]) if "prometheus" in urls else None,
        alertmanager=Alertmanager(urls["alertmanager"]) if "alertmanager" in urls else None,
        relay=Relay(urls["relay"]) if "relay" in urls else None,
    )
