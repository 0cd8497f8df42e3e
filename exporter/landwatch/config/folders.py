"""Where landwatch keeps its own files. Agent hooks import this, so it stays light."""

import os
from pathlib import Path


def default_state_dir() -> Path:
    if chosen := os.environ.get("LANDWATCH_STATE_DIR"):
        return Path(chosen).expanduser().absolute()
    return _xdg_folder("XDG_STATE_HOME", ".local/state") / "landwatch"


def default_config_file() -> Path:
    return _xdg_folder("XDG_CONFIG_HOME", ".config") / "landwatch" / "config.yml"


def _xdg_folder(variable: str, fallback: str) -> Path:
    folder = Path(os.environ.get(variable, ""))
    return folder if folder.is_absolute() else Path(os.path.expanduser("~"), fallback)
