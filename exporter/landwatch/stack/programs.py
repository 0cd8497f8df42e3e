"""Finding and starting Prometheus and Alertmanager."""

import os
import shutil
from pathlib import Path

from landwatch.system.http.address import Address

DEFAULT_PROMETHEUS_ADDRESS = "127.0.0.1:9090"
DEFAULT_ALERTMANAGER_ADDRESS = "127.0.0.1:9093"


def find_program(name: str) -> str | None:
    """Look for it on PATH. Debian calls Alertmanager `prometheus-alertmanager`."""
    found = shutil.which(name) or shutil.which(f"prometheus-{name}")
    return found and os.path.abspath(found)


# Both run in the rendered folder. Given its path, they would read any `[` in it as a glob, and
# silently load no rules or templates.
def prometheus_command(program: str, address: Address, data: Path) -> list[str]:
    return [
        program,
        "--config.file=prometheus.yml",
        f"--web.listen-address={address}",
        f"--storage.tsdb.path={data}",
        "--storage.tsdb.retention.size=2GB",
        # The default would drop alerts when more than one repository is at its cap of findings.
        "--alertmanager.notification-queue-capacity=100000",
        "--log.level=warn",
    ]


def alertmanager_command(program: str, address: Address, data: Path) -> list[str]:
    return [
        program,
        "--config.file=alertmanager.yml",
        f"--web.listen-address={address}",
        f"--storage.path={data}",
        "--cluster.listen-address=",
        "--log.level=warn",
    ]
