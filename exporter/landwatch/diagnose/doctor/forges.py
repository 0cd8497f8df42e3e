"""Checks that each forge can be read, and that each token has what it needs."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress

from landwatch.config.forges import HOSTED_FORGES, ForgeSettings, Project, find_project
from landwatch.config.settings import Config
from landwatch.diagnose.doctor.results import Result, failed, note, ok, warning
from landwatch.forges.connect import connect
from landwatch.forges.interface import ForgeError, Usage
from landwatch.forges.tokens import find_token
from landwatch.model.report import RepoReport
from landwatch.model.text import shell_command
from landwatch.system.deadline import Deadline

_NEEDS = {
    "github": "read access to Metadata, Pull requests, Contents, Commit statuses, Checks and "
    "Actions, or the classic scope `repo`",
    "gitlab": "the scope `read_api`, and the Reporter role",
    "gitea": "the scope `read:repository`",
}


def check_forges(config: Config, repos: Sequence[RepoReport]) -> Iterator[Result]:
    in_use = set()
    for repo in repos:
        if repo.suggested_forge:
            why = "to say why each branch waits, and to catch a merge that never reached trunk"
            yield note("forge", f"{repo.name} is on {repo.suggested_forge}; add --forge {why}")
        forges = (*config.defaults.forges, *HOSTED_FORGES)
        if repo.forge and (project := find_project(repo.forge.url, forges)):
            in_use.add(project.forge)
            yield from _check_project(repo, project)
    for forge in config.defaults.forges:
        yield from _check_token_file(forge)
        if forge not in in_use and forge not in HOSTED_FORGES:
            yield _check_unused(forge)


def _check_project(repo: RepoReport, project: Project) -> Iterator[Result]:
    assert repo.forge
    fix = f"mend that; the token needs {_NEEDS[project.forge.kind]}"
    if repo.forge.error:
        yield failed("forge", f"{repo.name}: {repo.forge.error}", fix)
        return
    try:
        with connect(project, Usage(), Deadline(60)) as forge:
            lacking = forge.lacking_permissions()
    except ForgeError as error:
        yield failed("forge", f"{repo.name}: cannot read {project.url}: {error}", fix)
        return
    for each in lacking:
        yield warning("forge", f"{repo.name}: the token lacks {each}", "give it that permission")
    if not lacking:
        yield ok("forge", f"{repo.name}: reads the pull requests of {project.url}")


def _check_unused(forge: ForgeSettings) -> Result:
    try:
        find_token(forge)
    except ForgeError as error:
        return failed("forge", f"{forge.url}: {error}", "correct that entry under `forges`")
    fix = "compare `url` with `git remote -v`, and list any ssh alias under `ssh_hosts`"
    return warning("forge", f"no watched repository is read on {forge.url}", fix)


def _check_token_file(forge: ForgeSettings) -> Iterator[Result]:
    with suppress(OSError):
        if forge.token_file and os.stat(forge.token_file).st_mode & stat.S_IROTH:
            detail = f"other users may be able to read {forge.token_file}"
            yield warning("forge", detail, shell_command("chmod", "600", forge.token_file))
