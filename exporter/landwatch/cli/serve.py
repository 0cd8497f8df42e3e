"""`landwatch serve`: the exporter."""

import logging
import os
import signal
import threading

import click

from landwatch import __version__
from landwatch.cli.options import serve_options
from landwatch.config.load import Flags, load_config
from landwatch.config.secrets import read_secret, read_secret_file
from landwatch.config.settings import DEFAULT_LISTEN_ADDRESS, Config, is_glob
from landwatch.model.text import printable, to_text
from landwatch.system.http.access import TOKEN_VARIABLE, parse_hosts
from landwatch.system.http.address import Address, parse_address

log = logging.getLogger(__name__)


@click.command(
    "serve",
    epilog="""\b
Examples:
  landwatch serve ~/code/app
  landwatch serve --config.file landwatch.yml --config.check
  landwatch serve --web.listen-address :10418 --web.bearer-token-file ~/.config/landwatch/token""",
)
@serve_options
@click.option("--config.check", "check_only", is_flag=True, help="Check the settings, and exit.")
@click.option(
    "--web.listen-address",
    "listen_address",
    metavar="HOST:PORT",
    envvar="LANDWATCH_WEB_LISTEN_ADDRESS",
    default=DEFAULT_LISTEN_ADDRESS,
    show_default=True,
    help="Where to listen. Leave out the host for every interface.",
)
@click.option(
    "--web.bearer-token-file",
    "token_file",
    type=click.Path(readable=False),
    help="Show the metrics, the page and the report only to those who send this file's token.",
)
@click.option(
    "--web.allowed-host",
    "allowed_hosts",
    metavar="NAME",
    multiple=True,
    envvar="LANDWATCH_WEB_ALLOWED_HOSTS",
    help="Answer to this host name as well as to localhost, and to no other. Repeatable.",
)
def command(
    flags: Flags,
    check_only: bool,
    listen_address: str,
    token_file: str | None,
    allowed_hosts: tuple[str, ...],
) -> None:
    """Scan in the background, and serve metrics and a status page.

    With no REPOS: those in the config, else the current one. SIGHUP reloads the config.
    """
    address = parse_address(listen_address)
    hosts = parse_hosts(allowed_hosts)
    if token_file is None:
        token = read_secret(TOKEN_VARIABLE)
    else:
        token = read_secret_file(token_file, "--web.bearer-token-file")
    if not address.is_loopback and not token:
        log.warning(
            "%s is open to other machines with no token: anyone who can reach it can read "
            "branch names and paths; set --web.bearer-token-file",
            address,
        )
    if check_only:
        _say_valid(load_config(flags))
        return
    logging.getLogger("landwatch").setLevel(logging.INFO)
    _serve(flags, address, token, hosts)


def _say_valid(config: Config) -> None:
    """A missing path is no error, since a config may be checked away from its host."""
    named = {entry.name for entry in config.repos}
    paths = [path for path in config.only if path not in named and ":" not in path]
    for path in paths + [entry.path for entry in config.repos if entry.path]:
        if not is_glob(path) and not os.path.lexists(path):
            log.warning("%s does not exist, so its scans would fail", printable(to_text(path)))
    file = config.file
    click.echo(f"{file} is valid." if file else "The settings are valid; no file was read.")


def _serve(flags: Flags, address: Address, token: str | None, hosts: frozenset[str]) -> None:
    from landwatch.service import Monitor
    from landwatch.system.http.server import Server
    from landwatch.web.app import ExporterApp
    from landwatch.web.source import Source

    # Until there is a config to reload, SIGHUP would end the process.
    signal.signal(signal.SIGHUP, lambda _number, _frame: None)
    monitor = Monitor(flags)
    app = ExporterApp(
        Source(monitor), token=token, hosts=hosts if hosts or address.is_loopback else None
    )
    server = Server(app, address)
    server.stop_on_signals()
    # On a thread of its own: a config on a hung disk must not hold up scrapes.
    signal.signal(
        signal.SIGHUP,
        lambda _number, _frame: threading.Thread(target=monitor.reload, daemon=True).start(),
    )
    log.info("landwatch %s is serving on %s", __version__, server.address.url)
    monitor.start()
    try:
        server.run()
    finally:
        monitor.stop()
    log.info("stopped")
