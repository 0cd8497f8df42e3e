"""Where the exporter, Prometheus, Alertmanager and the relay are running."""

from pathlib import Path

import msgspec
from msgspec import Struct

from landwatch.config.secrets import read_secret
from landwatch.system.http.client import checked_url


class Addresses(Struct, frozen=True, kw_only=True):
    """The URLs of the servers that `landwatch up` started. The others are None."""

    exporter: str
    prometheus: str | None = None
    alertmanager: str | None = None
    relay: str | None = None


def addresses_file(state_dir: Path) -> Path:
    return state_dir / "stack" / "addresses.json"


def read_addresses(state_dir: Path) -> Addresses | None:
    """Return those of the latest `up` on this state folder, which may have stopped since."""
    try:
        return msgspec.json.decode(addresses_file(state_dir).read_bytes(), type=Addresses)
    except (OSError, ValueError):
        return None


def given_url(server: str, flag: str | None = None) -> str | None:
    """Return the URL in `--SERVER.url`, or else in `LANDWATCH_SERVER_URL`."""
    variable = f"LANDWATCH_{server.upper()}_URL"
    if not (url := flag or read_secret(variable)):
        return None
    origin = f"--{server}.url" if flag else variable
    return checked_url(url if "://" in url else f"http://{url}", origin).rstrip("/")
