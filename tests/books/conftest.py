import pytest


@pytest.fixture
def agent(repo):
    """A worktree on a branch of its own, both called `agent`."""
    return repo.worktree("agent")
