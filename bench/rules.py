"""How long the rules take with 2,000 late findings, against the rules of the first release.

python bench/rules.py [RULES_FILE...]

Each file gets a Prometheus of its own, and all scrape one exporter. The time is Prometheus's own
`evaluationTime` for the group. A file that is named is measured in place of the shipped one.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median
from urllib.error import URLError
from urllib.request import urlopen

from measuring import missed, report

from landwatch.stack.programs import find_program, prometheus_command
from landwatch.system.http.address import Address
from metrics import exporter, make_repository

PROJECT = Path(__file__).resolve().parents[1]
RELEASED = PROJECT / "tests/fixtures/rules-v1/landwatch.rules.yml"
FINDINGS = 2000
TARGET = 0.5
SECONDS = 50


@contextmanager
def prometheus(folder: Path, rules: Path, target: str) -> Iterator[str]:
    folder.mkdir()
    (folder / "rules.yml").write_text(rules.read_text().replace("interval: 15s", "interval: 5s"))
    job = {"job_name": "landwatch", "static_configs": [{"targets": [target]}]}
    config = {"global": {"scrape_interval": "5s"}, "rule_files": ["rules.yml"]}
    (folder / "prometheus.yml").write_text(json.dumps(config | {"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = Address(*free.getsockname())
    command = prometheus_command(find_program("prometheus"), address, folder / "data")
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield address.url
        finally:
            process.kill()


def last_evaluation(url: str) -> dict[str, float]:
    """How long it took, by when it was. Empty until every finding has its alert."""
    with suppress(URLError), urlopen(f"{url}/api/v1/rules") as answer:
        for group in json.load(answer)["data"]["groups"]:
            if sum(len(rule.get("alerts", ())) for rule in group["rules"]) >= FINDINGS:
                return {group["lastEvaluation"]: group["evaluationTime"]}
    return {}


def main(files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as running:
        folder = Path(scratch)
        make_repository(folder / "repo", FINDINGS)
        target = running.enter_context(exporter(folder, "1h", os.environ["PATH"]))
        times = {
            running.enter_context(prometheus(folder / str(number), file, target)): {}
            for number, file in enumerate([RELEASED, *files])
        }
        for _ in range(SECONDS // 5):
            time.sleep(5)
            for url, taken in times.items():
                taken |= last_evaluation(url)
    # The first reading may be of the evaluation before the alerts fired.
    released, *others = (median(list(taken.values())[1:]) for taken in times.values())
    for file, seconds in zip(files, others, strict=True):
        figure = f"{seconds:.2f} s against {released:.2f} s, {seconds / released:.2f} times"
        measure = f"{file.name} on {FINDINGS:,} findings, at most {TARGET} times the first release"
        report(measure, figure, met=seconds <= TARGET * released)


if __name__ == "__main__":
    main([*map(Path, sys.argv[1:])] or [PROJECT / "rules/landwatch.rules.yml"])
    sys.exit(bool(missed))
