"""Where `landwatch up` is running, for the commands that check on it."""

from pathlib import Path

import msgspec
from msgspec import Struct


class Addresses(Struct, frozen=True, kw_only=True):
    """URLs. One is unset when `up` did not start that server."""

    exporter: str
    prometheus: str | None = None
    alertmanager: str | None = None
    relay: str | None = None


def addresses_file(state_dir: Path) -> Path:
    return state_dir / "stack" / "addresses.json"


def read_addresses(state_dir: Path) -> Addresses | None:
    """Those of the latest `up` on this state folder, which may have stopped since."""
    try:
        return msgspec.json.decode(addresses_file(state_dir).read_bytes(), type=Addresses)
    except (OSError, ValueError):
        return None
