"""The keys of the config file."""

import os
from collections.abc import Callable
from datetime import time
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from landwatch.config import forges, values
from landwatch.config.document import Value, read_document
from landwatch.config.settings import Config, Job, RepoSettings, is_glob, layered
from landwatch.model.agent_marks import AgentMarks
from landwatch.model.catalog import CHECKS
from landwatch.model.text import without_credentials
from landwatch.model.times import parse_duration

Reader = Callable[[Value], Any]


def _scalar(parse: Callable[[str], Any]) -> Reader:
    return lambda value: value.parsed(parse)


def _texts(value: Value) -> tuple[str, ...]:
    return tuple(item.text() for item in value.items())


def _limits(value: Value) -> dict[str, float | None]:
    return value.fields({name: _scalar(partial(values.parse_limit, name)) for name in CHECKS})


def _labels(value: Value) -> dict[str, str]:
    entries = value.entries()
    for name, entry in entries.items():
        try:
            values.parse_label_name(name)
        except ValueError as error:
            entry.fail(str(error))
    return {name: entry.text() for name, entry in entries.items()}


def _job(value: Value) -> Job:
    fields = value.fields(JOB_KEYS)
    if "every" not in fields:
        value.fail("needs `every`, such as `every: 24h`")
    return Job(**fields)


def _agent(value: Value) -> AgentMarks:
    return AgentMarks(**value.fields(dict.fromkeys(AgentMarks.__struct_fields__, _texts)))


def _forges(value: Value, file: Path) -> tuple[forges.ForgeSettings, ...]:
    by_url = {}
    for entry in value.items():
        fields = entry.fields(FORGE_KEYS)
        if not {"kind", "url"} <= fields.keys():
            entry.fail("needs `kind` and `url`, such as {kind: github, url: https://github.com}")
        if {"token_file", "token_env"} <= fields.keys():
            entry.fail("has both `token_file` and `token_env`; keep only one")
        if fields["url"] in by_url:
            entry.fail(f"duplicate url {fields['url']!r}; keep only one entry with it")
        if "token_file" in fields:
            fields["token_file"] = _absolute(fields["token_file"], file)
        by_url[fields["url"]] = forges.ForgeSettings(**fields)
    return tuple(by_url.values())


def _digest(value: Value) -> time:
    fields = value.fields(DIGEST_KEYS)
    if "at" not in fields:
        value.fail('needs `at`, such as `at: "08:00"`')
    at: time = fields["at"]
    return at


def _each(read: Reader) -> Reader:
    return lambda value: {name: read(entry) for name, entry in value.entries().items()}


FORGE_KEYS: dict[str, Reader] = {
    "kind": _scalar(forges.parse_kind),
    "url": _scalar(forges.parse_url),
    "token_file": Value.text,
    "token_env": _scalar(forges.parse_variable),
    "ssh_hosts": _texts,
}
JOB_KEYS: dict[str, Reader] = {
    "every": _scalar(values.parse_period),
    "grace": _scalar(parse_duration),
    "lands": _texts,
}
DIGEST_KEYS: dict[str, Reader] = {"at": _scalar(values.parse_time_of_day)}
BUDGET_KEYS: dict[str, Reader] = {
    "deadline": _scalar(values.or_off(values.parse_period)),
    "attempts": _scalar(values.or_off(values.parse_count)),
    "files": _scalar(values.or_off(values.parse_count)),
    "tokens": _scalar(values.or_off(values.parse_count)),
    "cost": _scalar(values.or_off(values.parse_amount)),
}
SHARED_KEYS: dict[str, Reader] = {
    "trunk": Value.text,
    "fetch": _scalar(values.parse_switch),
    "fetch_timeout": _scalar(values.parse_period),
    "forge": _scalar(values.parse_switch),
    "pull_requests": _scalar(forges.parse_pull_requests),
    "timeout": _scalar(values.parse_period),
    "file_events": _scalar(values.parse_switch),
    "ignore_branches": _texts,
    "release_branches": _texts,
    "ignore_paths": _texts,
    "limits": _limits,
    "labels": _labels,
    "branch_labels": _each(_labels),
    "pile_up": _scalar(values.or_off(values.parse_count)),
    "escalate_after": _scalar(values.or_off(values.parse_period)),
    "require_task": _scalar(values.parse_switch),
    "agents": _each(_agent),
    "budgets": lambda value: value.fields(BUDGET_KEYS),
}
REPO_KEYS: dict[str, Reader] = {
    "path": Value.text,
    "url": Value.text,
    "name": Value.text,
    "jobs": _each(_job),
    **SHARED_KEYS,
}
TOP_KEYS: dict[str, Reader] = {
    "interval": _scalar(values.parse_period),
    "repos": Value.items,
    "firstmate": _texts,
    "digest": _digest,
    "forges": lambda value: value,
    **SHARED_KEYS,
}


def read_config_file(file: Path, config: Config) -> Config:
    """Return `config` with the file's settings in it."""

    def read(root: Value) -> Config:
        fields = root.fields(TOP_KEYS)
        interval = fields.pop("interval", config.interval)
        entries = fields.pop("repos", [])
        homes = tuple(Path(_absolute(home, file)) for home in fields.pop("firstmate", ()))
        if "forges" in fields:
            fields["forges"] = _forges(fields["forges"], file)
        digest_at = fields.pop("digest", None)
        defaults = layered(config.defaults, fields)
        repos = _repos(entries, defaults, file)
        return replace(
            config,
            file=file,
            interval=interval,
            defaults=defaults,
            repos=repos,
            firstmate=homes,
            digest_at=digest_at,
        )

    return read_document(file, read)


def _repos(entries: list[Value], defaults: RepoSettings, file: Path) -> tuple[RepoSettings, ...]:
    repos = []
    taken: set[tuple[str, str]] = set()
    for entry in entries:
        fields = entry.fields(REPO_KEYS) if entry.is_mapping else {"path": entry.text()}
        if ("path" in fields) == ("url" in fields):
            entry.fail("needs either `path` or `url`, and only one of them")
        if "path" in fields:
            fields["path"] = _absolute(fields["path"], file)
            if "name" in fields and is_glob(fields["path"]):
                entry.fail("a glob cannot have a `name`; give that repository an entry of its own")
        for key in sorted(fields.keys() & {"path", "url", "name"}):
            shown = without_credentials(fields[key])
            if (key, shown) in taken:
                entry.fail(f"duplicate {key} {shown!r}; keep only one entry with it")
            taken.add((key, shown))
        repos.append(layered(defaults, fields))
    return tuple(repos)


def _absolute(path: str, file: Path) -> str:
    return os.path.abspath(file.parent / os.path.expanduser(path))
