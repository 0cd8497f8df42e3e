"""Finds the token for a forge. Each token belongs to one host."""

import os
import re
import subprocess

from landwatch.config.forges import ForgeSettings
from landwatch.config.secrets import read_secret_file
from landwatch.forges.interface import ForgeError
from landwatch.model.errors import UsageError

_GITHUB = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_GITLAB = ("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN", "OAUTH_TOKEN")


def find_token(forge: ForgeSettings) -> str | None:
    """None if there is none, which will do for a public project on GitLab or Gitea."""
    if forge.token_file:
        try:
            token = read_secret_file(forge.token_file, "`token_file`")
        except UsageError as error:
            raise ForgeError(str(error)) from None
    elif forge.token_env:
        if not (token := os.environ.get(forge.token_env, "").strip()):
            raise ForgeError(f"{forge.token_env} is not set, and `token_env` names it")
    else:
        token = _from_variables(forge) or _from_command(forge)
    if token and not re.fullmatch(r"[!-~]+", token):
        raise ForgeError("the token has a space or another character that no token has")
    if not token and forge.kind == "github":
        raise ForgeError("there is no token; run `gh auth login`, or set `token_file`")
    return token or None


def _from_variables(forge: ForgeSettings) -> str:
    names: tuple[str, ...] = ()
    if forge.kind == "github":
        is_hosted = forge.host == "github.com" or forge.host.endswith(".ghe.com")
        names = _GITHUB if is_hosted else _ENTERPRISE
    elif forge.host == "gitlab.com" and _glab_host() == "gitlab.com":
        names = _GITLAB
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _glab_host() -> str:
    """The host that glab's variables are meant for."""
    host = os.environ.get("GITLAB_HOST") or os.environ.get("GITLAB_URI") or "gitlab.com"
    return host.lower().removeprefix("https://").rstrip("/")


def _from_command(forge: ForgeSettings) -> str:
    host = forge.url.split("/")[2]
    commands = {
        "github": ["gh", "auth", "token", "--hostname", host],
        "gitlab": ["glab", "config", "get", "token", "--global", "--host", host],
    }
    if forge.kind not in commands:
        return ""
    try:
        done = subprocess.run(
            commands[forge.kind],
            # glab would answer with these for any host.
            env={name: value for name, value in os.environ.items() if name not in _GITLAB},
            cwd="/",  # Not in a repository, whose config agents can write.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except FileNotFoundError:
        return ""
    except (OSError, subprocess.TimeoutExpired):
        raise ForgeError(f"`{' '.join(commands[forge.kind])}` gave no answer") from None
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
