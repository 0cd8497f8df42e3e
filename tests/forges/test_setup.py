"""From a config and a token to a forge that can be read."""

import os

import pytest

from landwatch.config.forges import HOSTED_FORGES, ForgeSettings, Project, find_project
from landwatch.config.load import Flags, load_config
from landwatch.forges import github as github_api
from landwatch.forges.interface import ForgeError
from landwatch.forges.tokens import find_token
from landwatch.model.errors import UsageError
from support.commands import landwatch
from support.live import Diagnosis
from support.scanning import write_config

OWN = ForgeSettings(kind="gitea", url="https://example.org:3000/git", ssh_hosts=("work",))
GITHUB, GITLAB = HOSTED_FORGES


@pytest.mark.parametrize(
    ("remote", "project"),
    [
        ("git@github.com:Owner/app.git", "https://github.com/Owner/app"),
        ("https://user:secret@GitHub.com/owner/app/", "https://github.com/owner/app"),
        ("ssh://git@ssh.github.com:443/owner/app.git", "https://github.com/owner/app"),
        ("https://gitlab.com/group/sub/app.git", "https://gitlab.com/group/sub/app"),
        ("https://example.org:3000/git/team/app.git", "https://example.org:3000/git/team/app"),
        ("work:team/app", "https://example.org:3000/git/team/app"),
        ("https://example.org/git/team/app.git", None),
        ("https://github.com.example.org/owner/app", None),
        ("https://github.com/owner/..", None),
        ("/srv/github.com/owner/app", None),
    ],
)
def test_a_remote_names_a_project_only_on_its_own_forge(remote, project):
    found = find_project(remote, (*HOSTED_FORGES, OWN))
    assert (found and found.url) == project


@pytest.mark.parametrize(
    ("site", "api"),
    [
        ("https://github.com", "https://api.github.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com"),
        ("https://code.example.org", "https://code.example.org/api"),
    ],
)
def test_each_kind_of_github_has_its_own_api(site, api):
    assert github_api.api_url(Project(ForgeSettings(kind="github", url=site), "a/b")) == api


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("{kind: github}", "needs `kind` and `url`"),
        ("{kind: svn, url: 'https://example.org'}", "not a kind of forge"),
        ("{kind: gitea, url: 'https://s3cret@example.org'}", "a token goes in `token_file`"),
        ("{kind: gitea, url: 'https://example.org', token_env: s3cret}", "not a token"),
    ],
)
def test_a_wrong_entry_is_refused_without_showing_a_secret(tmp_path, entry, problem):
    with pytest.raises(UsageError, match=problem) as refusal:
        load_config(Flags(config_file=write_config(tmp_path, f"forges: [{entry}]")))
    assert "s3cret" not in str(refusal.value)


def test_each_usual_token_is_for_one_host(tmp_path, monkeypatch):
    (tmp_path / "glab").write_text('#!/bin/sh\necho "${GITLAB_TOKEN:-saved-for-$6}"\n')
    (tmp_path / "glab").chmod(0o755)
    monkeypatch.setattr(os, "environ", {"PATH": str(tmp_path)})
    os.environ.update(GH_TOKEN="hosted", GITLAB_TOKEN="from-variable")

    def own(kind):
        return find_token(ForgeSettings(kind=kind, url="https://example.org"))

    assert (find_token(GITHUB), find_token(GITLAB)) == ("hosted", "from-variable")
    assert (own("gitlab"), own("gitea")) == ("saved-for-example.org", None)
    with pytest.raises(ForgeError, match="gh auth login"):
        own("github")


def test_a_hosted_forge_is_only_suggested(repo):
    repo.git("remote", "add", "origin", "git@github.com:owner/app.git")
    repo.git("update-ref", "refs/remotes/origin/main", "main")
    repo.git("update-ref", "refs/remotes/origin/work", repo.branch("work"))
    assert "Add --forge to read the pull requests on github.com" in landwatch("scan", repo).stdout
    assert "add --forge" in Diagnosis(repo).said("note", "forge")
    assert "forge" not in Diagnosis(repo, "--no-forge").checks("note")


def test_doctor_names_what_a_github_token_lacks(github):
    github.repo.branch("work")
    github.push("--all")
    github.forge.check(github.forge.open("work"), "lint", "failed")

    def doctor():
        return Diagnosis(github.repo, "--config.file", github.config)

    assert "reads the pull requests" in doctor().said("ok", "forge")
    github.forge.hides_checks = True
    assert "lacks read access to Checks" in doctor().said("warning", "forge")
    github.token_file.unlink()
    assert "No such file" in doctor().said("failed", "forge")


@pytest.mark.slow
@pytest.mark.parametrize("team", ["gitea"], indirect=True)
def test_gitea_names_a_wrong_token_a_missing_scope_and_a_rename(team):
    def failure(token):
        team.token_file.write_text(token)
        return Diagnosis(team.repo, "--config.file", team.config).said("failed", "forge")

    team.push("main")
    assert failure(team.forge.token) == ""
    assert "the token was refused" in failure("0" * 40)
    assert "required=[read:repository]" in failure(team.forge.server.new_token("read:user"))
    team.forge.call("PATCH", "", name="renamed")
    assert "if it was renamed, run `git remote set-url`" in failure(team.forge.token)
