"""The plain files that come with landwatch: rules, routes, the dashboard and the runbooks."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_IN_WHEEL = _PACKAGE / "_shipped"


def shipped(relative_path: str) -> Path:
    """Return the file or folder that a checkout has at this path, such as `docs/runbooks`."""
    root = _IN_WHEEL if _IN_WHEEL.is_dir() else _PACKAGE.parents[1]
    return root / relative_path
