import pytest

from forges.servers.gitea import GiteaServer
from forges.servers.github import GitHubStandIn
from forges.servers.gitlab import GitLabStandIn
from forges.servers.team import Team

STAND_INS = {"github": GitHubStandIn, "gitlab": GitLabStandIn}


@pytest.fixture(scope="session")
def gitea(tmp_path_factory):
    with GiteaServer.running(tmp_path_factory.mktemp("gitea")) as server:
        yield server


@pytest.fixture(params=["gitea", *STAND_INS])
def team(request, repo):
    """A clone, its project on each kind of forge in turn, and the people who work there."""
    if request.param == "gitea":
        yield Team(repo, request.getfixturevalue("gitea").create_project(repo))
    else:
        with STAND_INS[request.param].running(repo) as project:
            yield Team(repo, project)


@pytest.fixture(params=STAND_INS)
def hosted(request, repo):
    """The same on the stand-ins only, whose times and answers a test can set."""
    with STAND_INS[request.param].running(repo) as project:
        yield Team(repo, project)


@pytest.fixture
def github(repo):
    with GitHubStandIn.running(repo) as project:
        yield Team(repo, project)
