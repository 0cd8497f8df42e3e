"""One repository to scan."""

from pathlib import Path

from msgspec import Struct

from landwatch.config.settings import RepoSettings
from landwatch.git.location import Location


class Target(Struct, frozen=True, kw_only=True):
    """A repository to scan: where it is, and its settings."""

    path: str
    """Its identity: the main checkout, the bare folder, or the URL without its credentials."""
    settings: RepoSettings
    ledger_dir: Path
    ledger_index: Path | None = None
    location: Location | None = None
    error: str | None = None
    """Why it cannot be reached."""
    homes: tuple[Path, ...] = ()
    """FirstMate homes that may have tasks for it."""
    supervised: tuple[Path, ...] = ()
    """Those whose supervisor it reports on, so that each is reported once."""

    @property
    def name(self) -> str:
        return self.settings.name or self.path
