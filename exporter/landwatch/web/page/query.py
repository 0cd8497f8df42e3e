"""What the reader asked a page to show, as it stands in the address."""

from collections.abc import Mapping
from urllib.parse import urlencode

from msgspec import Struct

_LONGEST_SEARCH = 500


class Query(Struct, frozen=True, kw_only=True):
    """Every link between the pages carries it, so that no click loses the filter."""

    search: str = ""
    check: str = ""
    show_all: bool = False
    since: str = ""

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, str]) -> "Query":
        return cls(
            search=arguments.get("q", "").strip()[:_LONGEST_SEARCH],
            check=arguments.get("check", "").strip().lower()[:_LONGEST_SEARCH],
            show_all="all" in arguments,
            since=arguments.get("since", "")[:_LONGEST_SEARCH],
        )

    @property
    def filters(self) -> bool:
        return bool(self.search or self.check)

    def link(self, path: str = "", **changes: str) -> str:
        """`path` with this query. A change to the empty string drops that argument."""
        kept = {"q": self.search, "check": self.check, "since": self.since}
        arguments = kept | {"all": "1" if self.show_all else ""} | changes
        written = urlencode({name: value for name, value in arguments.items() if value})
        return f"{path}?{written}" if written else path or "?"
