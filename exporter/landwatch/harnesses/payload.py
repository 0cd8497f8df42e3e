"""One event of Claude Code or Codex, as its hook gets it on standard input."""

import os
import re
from pathlib import Path

from landwatch.harnesses.checkouts import Checkout, checkout_around
from landwatch.model.errors import LandwatchError

Fields = dict[str, object]

_ID = re.compile(r"[\w.:@/+=-]{1,200}")
_MAX_PATH_LENGTH = 4096


class Payload:
    """A hook's input. A field that is missing or of another type reads as empty."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.event = self.text("hook_event_name")
        transcript = fields.get("transcript_path", "")
        # Codex's SessionStart and SessionEnd have no turn, but its transcripts have these names.
        self.is_codex = (
            "turn_id" in fields
            or transcript is None
            or os.path.basename(str(transcript)).startswith("rollout-")
        )
        self.agent = "codex" if self.is_codex else "claude-code"
        self.harness = "Codex" if self.is_codex else "Claude Code"

    def text(self, name: str) -> str:
        value = self.fields.get(name)
        return value if isinstance(value, str) else ""

    def id(self, name: str) -> str:
        if not _ID.fullmatch(value := self.text(name)):
            raise LandwatchError(f"its {name} is missing or is not an id, so nothing was recorded")
        return value

    def path(self, name: str) -> str:
        path = self.text(name)
        try:
            if len(path) <= _MAX_PATH_LENGTH and b"\0" not in os.fsencode(path):
                return path
        except UnicodeError:
            pass
        raise LandwatchError(f"its {name} is not a path, so nothing was recorded")

    def transcript(self, name: str = "transcript_path") -> str:
        """Empty if it is no path: the event is still worth recording."""
        try:
            return self.path(name)
        except LandwatchError:
            return ""

    @property
    def session(self) -> str | None:
        return self.text("session_id") if _ID.fullmatch(self.text("session_id")) else None

    @property
    def project_dir(self) -> str:
        """Where a session of Claude Code began. A Codex that it started inherits the variable."""
        return "" if self.is_codex else os.environ.get("CLAUDE_PROJECT_DIR", "")

    def checkouts(self) -> list[Checkout]:
        """Where the session is, then where it began if it has moved to another repository."""
        found: dict[Path, Checkout] = {}
        for folder in (self.path("cwd") or ".", self.project_dir):
            if folder and (checkout := checkout_around(Path(folder))):
                found.setdefault(checkout.common_dir, checkout)
        return list(found.values())

    def is_attended(self) -> bool | None:
        """Whether the session has a user at its keyboard. None if the harness does not say."""
        if self.is_codex:
            from landwatch.harnesses.transcripts import codex_originator

            originator = codex_originator(self.transcript())
            return not originator.endswith(("exec", "sdk_ts")) if originator else None
        if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return attended == "1"
        started_by = os.environ.get("CLAUDE_CODE_ENTRYPOINT")
        return not started_by.startswith("sdk") if started_by else None
