"""Runs the exporter, Prometheus, Alertmanager and the relay together."""

import os
import re
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from landwatch.model.errors import LandwatchError
from landwatch.model.text import printable, to_text
from landwatch.relay.settings import TOKEN_VARIABLE
from landwatch.stack.processes import ServerProcesses
from landwatch.stack.programs import alertmanager_command, find_program, prometheus_command
from landwatch.stack.receivers import Receivers
from landwatch.stack.render import RELAY_TOKEN_FILE, Layout, render, write_private
from landwatch.stack.terminal import TerminalAlerts
from landwatch.system.files import locked
from landwatch.system.http.address import Address
from landwatch.system.http.client import UnreachableError, request
from landwatch.system.stack_addresses import Addresses, addresses_file

# -P keeps Python from importing from the current folder, which an agent may be able to write.
_LANDWATCH = [sys.executable, "-P", "-m", "landwatch"]
_START_TIMEOUT = 300
_POLL_SECONDS = 2
# Alertmanager 0.25 logs the whole URL of a webhook that fails, and such a URL is a secret.
_URL_SECRETS = re.compile(r"(https?://)(?:[^/\s]*@)?([^/?\s\"\\]*)[^\s\"\\]*")
_RETIRE_OTHERS = """\
# Written by `landwatch up`, which has one exporter: alerts under an earlier host name are over.
groups:
  - name: landwatch-retired
    rules:
      - record: landwatch:retired
        expr: |
          group by (instance) (last_over_time(landwatch:exporter_up{{instance!={name}}}[1h]))
"""


class LocalStack:
    """The servers of `landwatch up`. `serve_arguments` are passed on to the exporter."""

    def __init__(
        self,
        serve_arguments: Sequence[str],
        state_dir: Path,
        layout: Layout,
        receivers: Receivers,
        say: Callable[[str], None],
    ) -> None:
        self._serve_arguments = serve_arguments
        self._state_dir = state_dir
        self._folder = state_dir / "stack"
        self._layout = layout
        self._receivers = receivers
        self._say = say
        self._servers = ServerProcesses(self._log)
        ((self._instance, self._exporter),) = layout.exporters.items()

    def run(self, after_first_scan: Callable[[dict[str, bool]], None]) -> None:
        """Run until Ctrl-C or SIGTERM. The callback is told whether each path's scan worked."""
        with _exclusive_use(self._folder), self._servers:
            addresses = self._start()
            write_private(addresses_file(self._state_dir), msgspec.json.encode(addresses).decode())
            self._print_addresses(addresses)
            terminal = None
            if addresses.alertmanager and not self._receivers.channels:
                terminal = TerminalAlerts(addresses.alertmanager)
            scanned = None
            while True:
                if scanned is None and (scanned := self._first_scan()) is not None:
                    after_first_scan(scanned)
                for line in terminal.news() if terminal else ():
                    self._say(line)
                self._servers.pause(_POLL_SECONDS)

    def _start(self) -> Addresses:
        layout, folder = self._layout, self._folder
        prometheus, alertmanager = find_program("prometheus"), find_program("alertmanager")
        render(folder, layout, self._receivers)
        name = msgspec.json.encode(self._instance).decode()
        write_private(folder / "renamed.rules.yml", _RETIRE_OTHERS.format(name=name))

        serve = ["serve", f"--web.listen-address={self._exporter}", *self._serve_arguments]
        # SIGHUP is passed on only once the exporter can handle it. Earlier, it would end both.
        signal.signal(signal.SIGHUP, lambda _number, _frame: None)
        digest_link = {"LANDWATCH_EXPORTER_URL": layout.external_url} if layout.external_url else {}
        self._servers.start("exporter", _LANDWATCH + serve, os.environ | digest_link)
        self._wait_until_ready("exporter", self._exporter, "/-/healthy")
        signal.signal(signal.SIGHUP, lambda number, _: self._servers.send("exporter", number))
        if not (prometheus and alertmanager):
            return Addresses(exporter=self._exporter.url)

        if self._receivers.relayed:
            token = {TOKEN_VARIABLE: "", f"{TOKEN_VARIABLE}_FILE": str(folder / RELAY_TOKEN_FILE)}
            relay = ["relay", f"--web.listen-address={layout.relay}"]
            self._servers.start("relay", _LANDWATCH + relay, os.environ | token)
            self._wait_until_ready("relay", layout.relay, "/-/healthy")
        # landwatch's variables hold secrets, which these two read from the rendered files.
        plain = {key: text for key, text in os.environ.items() if not key.startswith("LANDWATCH_")}
        for name, build, program, address in (
            ("Alertmanager", alertmanager_command, alertmanager, layout.alertmanager),
            ("Prometheus", prometheus_command, prometheus, layout.prometheus),
        ):
            command = build(program, address, folder / f"{name.lower()}-data")
            self._servers.start(name, command, plain, folder)
            self._wait_until_ready(name, address, "/-/ready")
        return Addresses(
            exporter=self._exporter.url,
            prometheus=layout.prometheus.url,
            alertmanager=layout.alertmanager.url,
            relay=layout.relay.url if self._receivers.relayed else None,
        )

    def _wait_until_ready(self, name: str, address: Address, path: str) -> None:
        deadline = time.monotonic() + _START_TIMEOUT
        while time.monotonic() < deadline:
            self._servers.pause(0.1)
            with suppress(UnreachableError):
                if request(address.url + path).status == 200:
                    return
        raise LandwatchError(f"{name} does not answer at {address.url}, so everything was stopped")

    def _print_addresses(self, addresses: Addresses) -> None:
        for name, url in msgspec.structs.asdict(addresses).items():
            if url:
                self._say(f"{name.capitalize():<13} {url}")
        if not addresses.prometheus:
            missing = [n for n in ("Prometheus", "Alertmanager") if not find_program(n.lower())]
            self._say(
                f"{' and '.join(missing)} cannot be found on PATH, so only the exporter is "
                "running: no alert will be sent, and nobody will be paged.\n"
                "Install them (Debian: apt install prometheus prometheus-alertmanager; "
                "others: https://prometheus.io/download/), and start again."
            )
        else:
            self._say("\n".join(self._receivers.describe()))
            if not self._receivers.channels:
                self._say("Alerts will be printed here, the first within a minute.")
        self._say("Press Ctrl-C to stop.")

    def _first_scan(self) -> dict[str, bool] | None:
        """Whether each path's scan worked, or None until all have been tried."""
        token = self._layout.exporter_token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        try:
            answer = request(f"{self._exporter.url}/api/v1/report", headers=headers)
            repos = msgspec.json.decode(answer.body)["repos"]
        except (UnreachableError, ValueError):
            return None
        done = all(repo["ok"] or repo["error"] for repo in repos)
        return {repo["path"]: repo["ok"] for repo in repos} if done else None

    def _log(self, name: str, line: str) -> None:
        if name == "Alertmanager":
            line = _URL_SECRETS.sub(r"\1\2", line)
        self._say(f"{name}: {printable(line)}")


@contextmanager
def _exclusive_use(folder: Path) -> Iterator[None]:
    """Lock the folder, because a second `up` would overwrite the first one's configuration."""
    with ExitStack() as held:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            held.enter_context(locked(folder / "up.lock", wait=False))
        except BlockingIOError:
            raise LandwatchError(
                f"`landwatch up` is already running on {to_text(folder.parent)}; "
                "stop it, or choose another --state-dir"
            ) from None
        except OSError as error:
            raise LandwatchError(
                f"cannot write {to_text(folder)}: {error.strerror}; choose another --state-dir"
            ) from None
        yield
