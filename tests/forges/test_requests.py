"""What a poll costs, and that paging misses nothing."""

import time

import pytest

from forges.servers.stand_in import Pull
from landwatch.config.forges import ForgeSettings, Project
from landwatch.forges import poll
from landwatch.forges.client import Client
from landwatch.forges.connect import connect
from landwatch.forges.interface import ForgeError, Usage
from landwatch.model.times import HOUR
from landwatch.system.deadline import Deadline


def test_200_open_pull_requests_cost_five_requests_however_many_are_closed(hosted, monkeypatch):
    monkeypatch.setattr(poll, "MAX_UPDATED", 30)
    head, then = hosted.repo.branch("work"), time.time() - HOUR
    hosted.push("--all")
    for number in range(1, 5201):
        pull = Pull(number, f"claude/{number}", "main", head, created_at=then, updated_at=then)
        if number > 200:
            pull.state, pull.ended_at = "closed", then
        hosted.forge.pulls[number] = pull

    assert len(hosted.findings()) == 201
    assert hosted.scan().forge.requests <= 5


@pytest.mark.slow
@pytest.mark.parametrize("team", ["gitea"], indirect=True)
def test_gitea_is_asked_only_about_followed_pull_requests_and_shifting_hides_none(
    team, monkeypatch
):
    names = [f"work-{number}" for number in range(12)]
    for name in names:
        team.repo.branch(name)
    team.push("--all")
    team.forget(*names[1:])
    numbers = [team.forge.open(name) for name in names]
    monkeypatch.setattr(poll, "_OVERLAP", -5)
    team.scan()
    assert team.scan().forge.requests == 4  # what changed; then one's state, checks and reviews

    def close_one_between_pages(self, path, **query):
        if query["page"] == 2 and closing:
            team.forge.close(closing.pop())
        return get(self, path, **query)

    get, forge = (
        Client.get,
        ForgeSettings(kind="gitea", url=team.forge.url, token_file=str(team.token_file)),
    )
    monkeypatch.setattr(Client, "get", close_one_between_pages)
    with connect(Project(forge, team.forge.path), Usage(), Deadline(90)) as gitea:
        closing = numbers[:1]
        assert [each.number for each in gitea.list_open()] == numbers[1:]
        closing = numbers[1:4]
        with pytest.raises(ForgeError, match="kept shifting between pages"):
            gitea.list_open()


@pytest.mark.slow
@pytest.mark.parametrize("team", ["gitea"], indirect=True)
def test_gitea_finds_an_old_pull_request_with_the_head_that_was_merged(team, monkeypatch):
    team.repo.branch("agent/old#1")
    team.push("--all")
    team.forge.merge(team.forge.open("agent/old#1"))
    team.repo.switch("agent/old#1")
    team.repo.commit({"more.txt": "more\n"})
    team.push("agent/old#1")
    monkeypatch.setattr(poll, "LOOKBACK", -HOUR)
    assert team.states() == {"agent/old#1": "stranded_work commits_after_merge maintainer"}
