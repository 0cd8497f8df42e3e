"""The configured forges, and which project on them a remote's URL names."""

import re
from collections.abc import Iterable
from typing import Literal
from urllib.parse import unquote, urlsplit

from msgspec import Struct

Kind = Literal["github", "gitlab", "gitea"]

_KINDS: dict[str, Kind] = {
    "github": "github",
    "gitlab": "gitlab",
    "gitea": "gitea",
    "forgejo": "gitea",
}
_SCP_STYLE = re.compile(r"(?:[^/@]+@)?([^/:]+):(?!//)(.+)")
_PROJECT = re.compile(r"[\w.+-]+(/[\w.+-]+)+", re.ASCII)
_PORTS = {"http": 80, "https": 443}
_OTHER_SSH_HOSTS = {"github.com": "ssh.github.com", "gitlab.com": "altssh.gitlab.com"}


class ForgeSettings(Struct, frozen=True, kw_only=True):
    """One entry under `forges`."""

    kind: Kind
    url: str
    """With no slash at its end."""
    token_file: str | None = None
    token_env: str | None = None
    ssh_hosts: tuple[str, ...] = ()
    """Other names by which remotes reach it over ssh."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class Project(Struct, frozen=True):
    """A repository on a forge."""

    forge: ForgeSettings
    path: str
    """Such as `owner/name`. On GitLab it includes any subgroups."""

    @property
    def url(self) -> str:
        return f"{self.forge.url}/{self.path}"


HOSTED_FORGES = (
    ForgeSettings(kind="github", url="https://github.com"),
    ForgeSettings(kind="gitlab", url="https://gitlab.com"),
)
"""What `--forge` is short for."""


def find_project(remote_url: str, forges: Iterable[ForgeSettings]) -> Project | None:
    for forge in forges:
        try:
            path = _path_on(forge, remote_url)
        except ValueError:
            return None
        path = re.sub(r"(?i)\.git$", "", path.strip("/"))
        parts = path.split("/")
        # The path becomes part of a request's, and agents can write a remote's URL.
        is_plain = _PROJECT.fullmatch(path) and all(part.strip(".") for part in parts)
        if is_plain and (len(parts) == 2 or forge.kind == "gitlab"):
            return Project(forge, path)
    return None


def _path_on(forge: ForgeSettings, remote_url: str) -> str:
    """Empty if the remote is somewhere else."""
    if scp := _SCP_STYLE.fullmatch(remote_url):
        remote_url = f"ssh://{scp[1]}/{scp[2]}"
    remote, site = urlsplit(remote_url), urlsplit(forge.url)
    path = unquote(remote.path)
    if "ssh" in remote.scheme or remote.scheme == "git":
        names = (forge.host, _OTHER_SSH_HOSTS.get(forge.host), *map(str.lower, forge.ssh_hosts))
        return path if remote.hostname and remote.hostname in names else ""
    if remote.scheme not in _PORTS or remote.hostname not in (forge.host, f"www.{forge.host}"):
        return ""
    ports = {None if url.port == _PORTS[url.scheme] else url.port for url in (remote, site)}
    is_below = path.lower().startswith(f"{site.path.lower()}/")
    return path[len(site.path) :] if len(ports) == 1 and is_below else ""


def parse_kind(text: str) -> Kind:
    if text.lower() not in _KINDS:
        raise ValueError(f"{text[:40]!r} is not a kind of forge; write github, gitlab or gitea")
    return _KINDS[text.lower()]


def parse_url(text: str) -> str:
    """No error quotes it, since someone may have put a token in it."""
    try:
        url = urlsplit(text)
        is_url = url.scheme in _PORTS and url.hostname and url.port != 0
    except ValueError:
        is_url = False
    if not is_url or not re.fullmatch(r"[!-~]+", text):
        raise ValueError("write the forge's address, such as https://git.example.org")
    if "@" in url.netloc or url.query or url.fragment:
        raise ValueError("write only the forge's address; a token goes in `token_file`")
    site = re.sub(r"(/api(/v\d|/graphql)?)?/*$", "", url.path)
    return f"{url.scheme}://{url.netloc.lower()}{site}"


def parse_variable(text: str) -> str:
    """Capitals only, so that a token pasted here is refused and never shown in a message."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", text):
        raise ValueError("write the name of a variable in capitals, such as GH_TOKEN, not a token")
    return text


def parse_pull_requests(text: str) -> str:
    if text.lower() not in ("agents", "all"):
        raise ValueError(f"{text[:40]!r} is neither agents nor all; write one of those")
    return text.lower()
