"""Prints pip constraints that pin each dependency to the lowest version in pyproject.toml.

What only the tests need keeps its version from constraints.txt.
"""

import re
import tomllib
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]


def lowest_versions() -> dict[str, str]:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    pins = dict(re.findall(r"^(\S+)==(\S+)$", (PROJECT / "constraints.txt").read_text(), re.M))
    for requirement in project["dependencies"]:
        bound = re.match(r"([\w.-]+)>=([\d.]+)", requirement)
        if not bound or bound[1] not in pins:
            raise SystemExit(f"{requirement} needs a lower bound, and a line in constraints.txt")
        pins[bound[1]] = bound[2]
    return pins


if __name__ == "__main__":
    for name, version in lowest_versions().items():
        print(f"{name}=={version}")
