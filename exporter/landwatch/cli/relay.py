"""`landwatch relay`: from Alertmanager to chat bots, a webhook or a command."""

import logging

import click

from landwatch.relay.settings import DEFAULT_RELAY_ADDRESS
from landwatch.system.http.address import parse_address


@click.command(
    "relay",
    epilog="""\b
Examples:
  export LANDWATCH_RELAY_TOKEN_FILE=~/.config/landwatch/relay-token
  LANDWATCH_FEISHU_WEBHOOK_URL_FILE=~/.config/landwatch/feishu landwatch relay
  LANDWATCH_NOTIFY_COMMAND='notify-send landwatch "$(cat)"' landwatch relay""",
)
@click.option(
    "--web.listen-address",
    "listen_address",
    metavar="HOST:PORT",
    envvar="LANDWATCH_RELAY_LISTEN_ADDRESS",
    default=DEFAULT_RELAY_ADDRESS,
    show_default=True,
    help="Where to listen. Leave out the host for every interface.",
)
def command(listen_address: str) -> None:
    """Pass alerts on to Feishu, DingTalk, WeCom, a webhook or a command.

    `landwatch up` starts this for you. An Alertmanager of your own posts to /alerts/DESTINATION,
    with LANDWATCH_RELAY_TOKEN as its bearer token. Each variable may be a _FILE instead.

    \b
      feishu    LANDWATCH_FEISHU_WEBHOOK_URL, and LANDWATCH_FEISHU_SECRET to sign (Lark too)
      dingtalk  LANDWATCH_DINGTALK_WEBHOOK_URL, and LANDWATCH_DINGTALK_SECRET to sign
      wecom     LANDWATCH_WECOM_WEBHOOK_URL
      webhook   LANDWATCH_WEBHOOK_URL, and LANDWATCH_WEBHOOK_SECRET to sign
      command   LANDWATCH_NOTIFY_COMMAND, which gets the message on stdin
    """
    from landwatch.relay.app import relay_server

    logging.getLogger("landwatch").setLevel(logging.INFO)
    server = relay_server(parse_address(listen_address))
    server.stop_on_signals()
    server.run()
