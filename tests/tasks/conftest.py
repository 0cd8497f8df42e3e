import pytest

from support.tasks import Board


@pytest.fixture
def board(repo):
    repo.age = 0
    return Board(repo)
