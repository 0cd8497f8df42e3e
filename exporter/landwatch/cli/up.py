"""`landwatch up`: the exporter, Prometheus and Alertmanager together."""

import os
import time
from contextlib import ExitStack
from functools import partial

import click

from landwatch.cli.backlog import backlog_hints
from landwatch.cli.options import Decorator, serve_options
from landwatch.cli.render import checked_external_url
from landwatch.config.load import Flags, load_config
from landwatch.config.secrets import read_secret
from landwatch.config.settings import DEFAULT_LISTEN_ADDRESS, Config, is_glob
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport, Report
from landwatch.model.text import counted, to_text
from landwatch.relay.settings import DEFAULT_RELAY_ADDRESS
from landwatch.stack.programs import DEFAULT_ALERTMANAGER_ADDRESS, DEFAULT_PROMETHEUS_ADDRESS
from landwatch.system.http.access import TOKEN_VARIABLE
from landwatch.system.http.address import Address, listen, parse_address

_DEFAULTS = {
    "web": DEFAULT_LISTEN_ADDRESS,
    "prometheus": DEFAULT_PROMETHEUS_ADDRESS,
    "alertmanager": DEFAULT_ALERTMANAGER_ADDRESS,
    "relay": DEFAULT_RELAY_ADDRESS,
}


def _address_option(server: str, called: str) -> Decorator:
    fallback = "" if server == "web" else ", or a free port if that is taken"
    return click.option(
        f"--{server}.listen-address",
        server,
        metavar="HOST:PORT",
        envvar=f"LANDWATCH_{server.upper()}_LISTEN_ADDRESS",
        help=f"Where {called} listens. Default: {_DEFAULTS[server]}{fallback}.",
    )


@click.command(
    "up",
    epilog="""\b
Examples:
  landwatch up ~/code/app
  LANDWATCH_SLACK_WEBHOOK_URL_FILE=~/.config/landwatch/slack landwatch up '~/code/*'""",
)
@serve_options
@_address_option("web", "the exporter")
@_address_option("prometheus", "Prometheus")
@_address_option("alertmanager", "Alertmanager")
@_address_option("relay", "the relay")
@click.option(
    "--web.external-url",
    "external_url",
    metavar="URL",
    help="Where people open the exporter, for links to runbooks.",
)
def command(flags: Flags, external_url: str | None, **written: str | None) -> None:
    """Run the exporter, Prometheus and Alertmanager, and alert whoever is on call.

    With no REPOS: those in the config, else the current one. `landwatch render --help` lists the
    variables that set receivers; with none, alerts are printed here. SIGHUP reloads the config.
    """
    from landwatch.stack.receivers import load_receivers
    from landwatch.stack.render import Layout, instance_of
    from landwatch.stack.up import LocalStack

    config = load_config(flags)
    _refuse_typos(config)
    receivers = load_receivers()
    addresses = _free_addresses(written)
    layout = Layout(
        exporters={instance_of(addresses["web"]): addresses["web"]},
        prometheus=addresses["prometheus"],
        alertmanager=addresses["alertmanager"],
        relay=addresses["relay"],
        external_url=checked_external_url(external_url),
        exporter_token=read_secret(TOKEN_VARIABLE),
    )
    stack = LocalStack(serve_arguments(flags), config.state_dir, layout, receivers, click.echo)
    stack.run(partial(_summarise, config))
    click.echo("Stopped. Nothing is being watched.")


def serve_arguments(flags: Flags) -> list[str]:
    """Write the options that `up` shares with `serve` as a command line again."""
    arguments = []
    for option in command.params:
        value = getattr(flags, option.name or "", None)
        if value is None or not isinstance(option, click.Option):
            continue
        if isinstance(value, bool):
            arguments += (option.opts if value else option.secondary_opts)[:1]
        else:
            values = value if option.multiple else [value]
            arguments += [f"{option.opts[0]}={each}" for each in values]
    return [*arguments, "--", *flags.repos]


def _stored_reports(config: Config) -> list[RepoReport]:
    """An unreadable state folder gives none here. The exporter raises an alert for it."""
    from landwatch.store.reading import stored_reports

    try:
        return stored_reports(config.state_dir)
    except LandwatchError:
        return []


def _refuse_typos(config: Config) -> None:
    """Refuse a path that does not exist, unless it was once scanned: then it should alert."""
    known = {entry.name for entry in config.repos}
    known |= {repo.path for repo in _stored_reports(config) if repo.scanned_at}
    for written in config.only:
        if os.path.lexists(written) or is_glob(written) or ":" in written:
            continue
        if not known & {written, to_text(os.path.realpath(written))}:
            raise LandwatchError(f"{to_text(written)} does not exist; check the path")


def _free_addresses(written: dict[str, str | None]) -> dict[str, Address]:
    """Bind each address first, so that a server already on it is not mistaken for ours."""
    addresses = {}
    with ExitStack() as sockets:
        for server in sorted(_DEFAULTS, key=lambda server: not written[server]):
            origin = f"--{server}.listen-address"
            address = parse_address(written[server] or _DEFAULTS[server], origin)
            try:
                bound = listen(address, origin)
            except LandwatchError:
                # Debian's packages run a Prometheus and an Alertmanager on the usual ports.
                if written[server] or server == "web":
                    raise
                bound = listen(Address(address.host, 0), origin)
            addresses[server] = Address(address.host, sockets.enter_context(bound).getsockname()[1])
    return addresses


def _summarise(config: Config, scanned: dict[str, bool]) -> None:
    good = sum(scanned.values())
    failed = f"; {len(scanned) - good} could not be scanned" if good < len(scanned) else ""
    click.echo(f"Scanned {counted(good, 'repository', 'repositories')}{failed}.")
    repos = tuple(repo for repo in _stored_reports(config) if scanned.get(repo.path))
    report = Report(repos=repos, interval=config.interval, git_version="")
    for line in backlog_hints(report, time.time()):
        click.echo(line)
