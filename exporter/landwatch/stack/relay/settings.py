"""What `up`, `render` and `doctor` need to know about the relay."""

import os

DEFAULT_RELAY_ADDRESS = "127.0.0.1:10419"
TOKEN_VARIABLE = "LANDWATCH_RELAY_TOKEN"
# Each destination, and the variable that switches it on.
DESTINATIONS = {
    "feishu": "LANDWATCH_FEISHU_WEBHOOK_URL",
    "dingtalk": "LANDWATCH_DINGTALK_WEBHOOK_URL",
    "wecom": "LANDWATCH_WECOM_WEBHOOK_URL",
    "webhook": "LANDWATCH_WEBHOOK_URL",
    "command": "LANDWATCH_NOTIFY_COMMAND",
}


def configured_destinations() -> list[str]:
    """Those whose variable or `_FILE` variable is set. No file is read."""
    return [
        name
        for name, variable in DESTINATIONS.items()
        if os.environ.get(variable, "").strip() or os.environ.get(f"{variable}_FILE")
    ]


def delivery_path(destination: str) -> str:
    """A path for each, so that Alertmanager retries a failing one without repeating the rest."""
    return f"/alerts/{destination}"
