"""Whether Codex trusts a hook. It skips one that it does not, and says nothing."""

import hashlib
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from landwatch.model.errors import LandwatchError

_DEFAULT_TIMEOUT = 600


class CodexTrust:
    """What Codex's `config.toml` records about the hooks in the `hooks.json` beside it."""

    def __init__(self, hooks_file: Path) -> None:
        self._paths = (hooks_file, hooks_file.parent.resolve() / hooks_file.name)
        file = hooks_file.with_name("config.toml")
        try:
            self._state = tomllib.loads(file.read_text("utf-8-sig"))["hooks"]["state"]
        except (FileNotFoundError, KeyError, TypeError):
            self._state = {}
        except (OSError, ValueError) as error:
            raise LandwatchError(f"cannot read {file}: {error}") from error

    def allows(self, event: str, position: tuple[int, int], handler: dict[str, Any]) -> bool:
        """Trust goes with a hook's position in the file, and with a hash of what it runs."""
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", event).lower()
        hook = {"async": False, "timeout": _DEFAULT_TIMEOUT} | handler
        identity = {"event_name": name, "hooks": [hook]}
        text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        trusted = f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
        keys = [f"{path}:{name}:{position[0]}:{position[1]}" for path in self._paths]
        return any(
            isinstance(entry := self._state[key], dict)
            and entry.get("trusted_hash") == trusted
            and entry.get("enabled") is not False
            for key in keys
            if key in self._state
        )
