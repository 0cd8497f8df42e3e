"""What every forge offers. Nothing in it changes anything on the forge."""

from collections.abc import Collection, Iterator, Sequence
from typing import Protocol

from msgspec import Struct

from landwatch.model.errors import LandwatchError
from landwatch.model.forges import Details, Summary
from landwatch.model.times import HOUR

MAX_OPEN = 10_000
"""Open pull requests in one project."""


class ForgeError(LandwatchError):
    """The forge could not be read. The message names the cause, and never the token."""

    def __init__(self, message: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class Usage(Struct):
    """What the requests to a project have cost, and what the headers of the answers said."""

    requests: int = 0
    quota: int | None = None
    """Requests or points that are allowed in `quota_period`."""
    quota_period: float = HOUR
    quota_remaining: int | None = None
    clock_offset: float = 0
    """How far the forge's clock is ahead of ours."""


class Forge(Protocol):
    """One project on a forge. Every method may raise ForgeError."""

    list_shows_checks: bool
    """Whether a summary changes when its checks do. If not, each must be read on its own."""

    def url_of(self, number: int) -> str:
        """The page of a pull request."""

    def list_open(self) -> list[Summary]:
        """Every open pull request."""

    def list_updated(self, since: float) -> Iterator[Summary]:
        """The latest first. It may leave out open ones if `list_shows_checks`."""

    def read(self, numbers: Sequence[int]) -> list[Summary]:
        """Those of these that still exist."""

    def find(self, branches: Collection[str], trunk: str) -> list[Summary]:
        """The latest pull requests of these branches, however old."""

    def details(self, summaries: Sequence[Summary]) -> dict[int, Details]:
        """By number."""

    def lacking_permissions(self) -> list[str]:
        """What the token needs for the details, and does not have."""
