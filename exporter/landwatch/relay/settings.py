"""What `up`, `render` and `doctor` need to know about the relay."""

from landwatch.model.errors import UsageError

DEFAULT_RELAY_ADDRESS = "127.0.0.1:10419"
TOKEN_VARIABLE = "LANDWATCH_RELAY_TOKEN"
SHORTEST_TOKEN = 16
# Each destination, and the variable that switches it on.
DESTINATIONS = {
    "feishu": "LANDWATCH_FEISHU_WEBHOOK_URL",
    "dingtalk": "LANDWATCH_DINGTALK_WEBHOOK_URL",
    "wecom": "LANDWATCH_WECOM_WEBHOOK_URL",
    "webhook": "LANDWATCH_WEBHOOK_URL",
    "command": "LANDWATCH_NOTIFY_COMMAND",
}


def checked_token(token: str | None) -> str:
    if not token or len(token) < SHORTEST_TOKEN or not token.isascii():
        raise UsageError(
            f"set {TOKEN_VARIABLE} to at least {SHORTEST_TOKEN} ASCII characters, such as the "
            "output of `openssl rand -hex 16`, and give Alertmanager the same as a bearer token"
        )
    return token


def delivery_path(destination: str) -> str:
    """A path for each, so that Alertmanager retries a failing one without repeating the rest."""
    return f"/alerts/{destination}"
