"""One name for a remote, whichever protocol and login a clone reaches it with."""

import os
import re

from landwatch.git.snapshot import Snapshot
from landwatch.model.text import without_credentials

_URL = re.compile(r"[\w+]+://(?P<host>[^/]+?)(?::\d*)?/(?P<path>.*)", re.DOTALL)
_SCP_STYLE = re.compile(r"(?:[^/]*@)?(?P<host>[^/:]+):(?!//)(?P<path>.*)", re.DOTALL)


def remote_address(snapshot: Snapshot, clone: str) -> str | None:
    """Return `github.com/acme/app` for trunk's remote, or its path if it is a folder."""
    url = snapshot.remote and snapshot.remote_urls.get(snapshot.remote.name)
    if not url:
        return None
    url = without_credentials(url)
    if found := _URL.fullmatch(url) or _SCP_STYLE.fullmatch(url):
        return f"{found['host']}/{found['path'].strip('/')}".lower().removesuffix(".git")
    return os.path.normpath(os.path.join(clone, url.removeprefix("file://")))
