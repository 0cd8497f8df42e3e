"""`landwatch render`: a ready Prometheus and Alertmanager configuration."""

import re
from pathlib import Path

import click

from landwatch.config.secrets import read_secret
from landwatch.config.settings import DEFAULT_LISTEN_ADDRESS
from landwatch.model.errors import UsageError
from landwatch.model.text import printable, to_text
from landwatch.relay.settings import DEFAULT_RELAY_ADDRESS
from landwatch.stack.programs import DEFAULT_ALERTMANAGER_ADDRESS, DEFAULT_PROMETHEUS_ADDRESS
from landwatch.system.http.access import TOKEN_VARIABLE
from landwatch.system.http.address import Address, parse_address


@click.command(
    "render",
    context_settings={"show_default": True},
    epilog="""\b
Examples:
  LANDWATCH_SLACK_WEBHOOK_URL_FILE=~/.config/landwatch/slack landwatch render ./monitoring
  landwatch render ./monitoring --exporter build-1:10418 --exporter build-2:10418""",
)
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--exporter",
    "exporters",
    metavar="[NAME=]HOST:PORT",
    multiple=True,
    default=[DEFAULT_LISTEN_ADDRESS],
    help="An exporter to scrape, and the host name that its alerts show. Repeatable.",
)
@click.option(
    "--prometheus",
    metavar="HOST:PORT",
    default=DEFAULT_PROMETHEUS_ADDRESS,
    help="Where Prometheus scrapes itself.",
)
@click.option(
    "--alertmanager",
    metavar="HOST:PORT",
    default=DEFAULT_ALERTMANAGER_ADDRESS,
    help="Where Prometheus reaches Alertmanager.",
)
@click.option(
    "--relay",
    metavar="HOST:PORT",
    default=DEFAULT_RELAY_ADDRESS,
    help="Where both reach the relay, if one of its destinations is set.",
)
@click.option(
    "--web.external-url",
    "external_url",
    metavar="URL",
    help="Where people open an exporter, for links to runbooks. Default: the first exporter.",
)
def command(
    folder: Path,
    exporters: tuple[str, ...],
    prometheus: str,
    alertmanager: str,
    relay: str,
    external_url: str | None,
) -> None:
    """Write a Prometheus and Alertmanager configuration into DIR.

    The files hold secrets, and only their owner can read them. Receivers that are not set are left
    out, and their alerts go to the others. Each variable may be a _FILE instead.

    \b
      LANDWATCH_PAGERDUTY_ROUTING_KEY  critical alerts (LANDWATCH_PAGERDUTY_URL for an EU account)
      LANDWATCH_SLACK_WEBHOOK_URL      every alert
      LANDWATCH_HEARTBEAT_URL          pinged every minute while alerting works
      LANDWATCH_WEB_BEARER_TOKEN       the exporters' token, if they have one
      and the destinations in `landwatch relay --help`
    """
    from landwatch.stack.receivers import load_receivers
    from landwatch.stack.render import Layout, render

    layout = Layout(
        exporters=_by_name(exporters),
        prometheus=parse_address(prometheus, "--prometheus"),
        alertmanager=parse_address(alertmanager, "--alertmanager"),
        relay=parse_address(relay, "--relay"),
        external_url=checked_external_url(external_url),
        exporter_token=read_secret(TOKEN_VARIABLE),
    )
    receivers = load_receivers()
    for file in render(folder, layout, receivers):
        click.echo(f"Wrote {printable(to_text(file))}")
    click.echo("\n".join(receivers.describe()))


def checked_external_url(url: str | None) -> str | None:
    """It goes into a template and into every message, so it may hold no markup or password."""
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./~%-]*)?(?<!:)", url, re.ASCII):
        raise UsageError(
            "--web.external-url: write a plain URL with no password or query, "
            "such as https://landwatch.example.org"
        )
    return url


def _by_name(exporters: tuple[str, ...]) -> dict[str, Address]:
    from landwatch.stack.render import instance_of

    named: dict[str, Address] = {}
    for written in exporters:
        name, _, place = written.rpartition("=")
        address = parse_address(place, "--exporter")
        name = printable(name.strip()) or instance_of(address)
        if name in named or address in named.values():
            raise UsageError(
                f"--exporter {written}: its name or address is used twice; "
                "give each its own, as NAME=HOST:PORT"
            )
        named[name] = address
    return named
