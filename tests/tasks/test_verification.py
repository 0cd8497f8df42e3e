"""A task is verified by its own change and by nothing else."""

import pytest

from support.repos import HOUR, Repo
from support.tasks import Board


class Story:
    """Task `t` on branch `work`, declared by the commands or by bare events, watched or not."""

    def __init__(self, repo, writer):
        repo.age = 2 * HOUR if writer == "commands, old dates" else 0
        self.repo, self.board, self.writer = repo, Board(repo), writer

    def start(self, name="t"):
        if self.writer.startswith("commands"):
            self.board.task("start", name, "--branch", "work")
        else:
            self.board.event("task.started", task=name, branch="work")
        self.step()

    def done(self, name="t"):
        self.step()
        if self.writer.startswith("commands"):
            self.board.task("done", name)
        else:
            self.board.event("task.done", task=name)
        self.step()

    def step(self):
        if self.writer == "events, watched":
            self.board.scan()

    def earlier(self):
        return Repo(self.repo.path, 3 * HOUR)

    def commit(self, files, on="work"):
        self.repo.switch(on)
        self.repo.commit(files)
        self.repo.switch("main")
        self.step()


@pytest.fixture(params=["commands", "commands, old dates", "events, watched"])
def story(request, repo):
    return Story(repo, request.param)


def fast_forward(repo):
    repo.git("merge", "--ff-only", "work")


def merge(repo):
    repo.git("merge", "--no-ff", "work")


def squash(repo):
    repo.squash("work")


def rebase(repo):
    repo.commit({"other.txt": "other\n"})
    repo.git("rebase", "main", "work")
    repo.switch("main")
    fast_forward(repo)


@pytest.mark.parametrize("land", [fast_forward, merge, squash, rebase])
def test_done_is_a_claim_until_the_change_lands_even_if_the_branch_is_deleted(story, land):
    story.start()
    story.repo.branch("work")
    story.done()
    if story.writer != "commands":
        assert story.board.state() == "done"

    land(story.repo)
    story.repo.git("branch", "-D", "work")

    assert story.board.state() == "verified"
    assert story.board.late(later=2 * HOUR) == set()


@pytest.mark.parametrize("land", [fast_forward, merge, squash])
def test_work_that_landed_and_was_deleted_before_done_is_verified(story, land):
    story.start()
    story.repo.branch("work")
    land(story.repo)
    story.repo.git("branch", "-D", "work")
    story.done()

    assert story.board.state() == "verified"


def no_branch(story):
    pass


def untouched_branch(story):
    story.repo.git("branch", "work")


def caught_up_with_trunk(story):
    story.repo.git("branch", "work")
    story.repo.commit({"theirs.txt": "theirs\n"})
    story.repo.switch("work")
    story.repo.git("merge", "--ff-only", "main")
    story.repo.switch("main")


def rebased_onto_trunk(story):
    story.repo.git("branch", "work")
    story.repo.commit({"theirs.txt": "theirs\n"})
    story.repo.git("rebase", "main", "work")
    story.repo.switch("main")


def empty_commit(story):
    story.repo.git("branch", "work")
    story.commit({})
    fast_forward(story.repo)


def change_and_its_revert(story):
    story.repo.branch("work")
    story.commit({"work.txt": None})
    fast_forward(story.repo)


def on_top_of_another_branch(story):
    story.repo.branch("theirs")
    story.repo.git("branch", "work", "theirs")
    story.step()
    story.repo.squash("theirs")


def commit_thrown_away(story):
    story.repo.branch("work")
    story.repo.commit({"theirs.txt": "theirs\n"})
    story.repo.git("branch", "-f", "work", "main")


@pytest.mark.parametrize(
    "pretend",
    [
        no_branch,
        untouched_branch,
        caught_up_with_trunk,
        rebased_onto_trunk,
        empty_commit,
        change_and_its_revert,
        on_top_of_another_branch,
        commit_thrown_away,
    ],
)
def test_done_with_nothing_of_its_own_in_trunk_is_reported(story, pretend):
    story.start()
    pretend(story)
    story.done()

    assert ("unlanded_task", "t") in story.board.late(later=2 * HOUR)
    assert story.board.state() == "done"


@pytest.mark.parametrize("land", [fast_forward, squash])
def test_what_had_landed_from_its_branch_before_it_began_is_not_its_own(story, land):
    story.earlier().branch("work")
    land(story.earlier())
    story.start()
    story.done()

    assert story.board.state() == "done"
    assert "no change of its own" in story.board.finding("unlanded_task").detail


def test_an_earlier_tasks_commit_does_not_verify_the_next_on_that_branch(story):
    story.start("first")
    story.repo.branch("work")
    story.done("first")
    if story.writer.startswith("events"):
        story.board.ahead += 2  # A reflog's times are whole seconds.
    story.start()
    story.done()
    squash(story.repo)

    assert (story.board.state("first"), story.board.state("t")) == ("verified", "done")


def test_a_later_tasks_commit_does_not_verify_the_one_before(story):
    story.repo.git("branch", "work")
    story.start()
    story.done()
    story.start("next")
    story.commit({"next.txt": "next\n"})
    story.done("next")
    fast_forward(story.repo)

    assert (story.board.state("t"), story.board.state("next")) == ("done", "verified")


def test_other_work_under_the_name_of_its_deleted_branch_does_not_verify_it(story):
    story.start()
    story.repo.branch("work")
    story.done()
    story.repo.git("branch", "-D", "work")
    story.repo.branch("work", {"other.txt": "other\n"})
    fast_forward(story.repo)

    assert story.board.state() == "done"


def test_part_of_its_change_in_trunk_is_not_enough(story):
    story.start()
    story.repo.branch("work")
    squash(story.repo)
    story.commit({"rest.txt": "rest\n"})
    story.done()

    assert story.board.state() == "done"


def test_it_is_followed_through_a_rebase_that_had_to_change_it(story):
    repo = story.repo
    story.start()
    repo.start("work")
    repo.edit_line(5, "mine")
    repo.switch("main")
    story.done()
    repo.edit_line(5, "theirs")
    repo.git("rebase", "main", "work", check=False)
    repo.write({"file.txt": "both\n"})
    repo.git("add", "file.txt")
    repo.git("rebase", "--continue")
    repo.switch("main")
    assert story.board.state() == "done"

    squash(repo)
    repo.git("branch", "-D", "work")

    assert story.board.state() == "verified"
