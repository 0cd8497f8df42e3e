"""Finds the project on a forge behind each of a repository's remotes."""

from landwatch.config.forges import HOSTED_FORGES, Project, find_project
from landwatch.config.settings import RepoSettings
from landwatch.git.refs import read_config, remote_names
from landwatch.git.runner import Git
from landwatch.git.snapshot import Snapshot
from landwatch.git.target import Target
from landwatch.model.text import to_os
from landwatch.system.deadline import Deadline


def find_projects(target: Target, deadline: Deadline) -> dict[str, Project]:
    """By remote. Its URL counts both as written, and as `insteadOf` rewrites it."""
    settings = target.settings
    if settings.forge is False or not (settings.forges or settings.forge):
        return {}
    if not target.location:
        project = settings.project_at(settings.url or "")
        return {"origin": project} if project else {}
    git = Git.inside(target.location.common_dir, deadline)
    config, projects = read_config(git), {}
    for name in remote_names(config):
        project = settings.project_at(config[f"remote.{to_os(name)}.url"]) or settings.project_at(
            git.text("ls-remote", "--get-url", "--", to_os(name))
        )
        if project:
            projects[name] = project
    return projects


def landing_remotes(snapshot: Snapshot) -> list[str]:
    """Those whose projects take pull requests for trunk: its own, and in a fork `upstream`."""
    return list(dict.fromkeys([snapshot.remote.name, "upstream"])) if snapshot.remote else []


def suggested_forge(snapshot: Snapshot, settings: RepoSettings) -> str | None:
    """The hosted forge that `--forge` would read, unless someone has said no to it."""
    urls = (snapshot.remote_urls.get(remote, "") for remote in landing_remotes(snapshot))
    project = next(filter(None, (find_project(url, HOSTED_FORGES) for url in urls)), None)
    return project.forge.host if project and settings.forge is not False else None
