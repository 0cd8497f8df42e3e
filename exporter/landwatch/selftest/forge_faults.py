"""A fault for each check on pull requests. The forge is a list in memory, and the git is real."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext

from msgspec.structs import replace

from landwatch.config.forges import ForgeSettings
from landwatch.forges.interface import Forge
from landwatch.model.forges import Details, Summary
from landwatch.selftest.scratch import AGE, Scratch

_FORGE = ForgeSettings(kind="gitea", url="https://forge.invalid")
_REMOTE = f"{_FORGE.url}/self/test"


class PlantedForge:
    """Has the pull requests that it is given."""

    list_shows_checks = True

    def __init__(self, pull_requests: list[tuple[Summary, Details]]) -> None:
        self._summaries = [summary for summary, _ in pull_requests]
        self._details = {summary.number: details for summary, details in pull_requests}

    def connect(self, *_: object) -> AbstractContextManager[Forge]:
        return nullcontext(self)

    def url_of(self, number: int) -> str:
        return f"{_REMOTE}/pulls/{number}"

    def list_open(self) -> list[Summary]:
        return [each for each in self._summaries if each.state == "open"]

    def list_updated(self, since: float) -> Iterator[Summary]:
        return (each for each in self._summaries if each.updated_at >= since)

    def read(self, numbers: Sequence[int]) -> list[Summary]:
        return [each for each in self._summaries if each.number in numbers]

    def find(self, branches: Collection[str], trunk: str) -> list[Summary]:
        return [each for each in self._summaries if each.branch in branches]

    def details(self, summaries: Sequence[Summary]) -> dict[int, Details]:
        return {each.number: self._details[each.number] for each in summaries}

    def lacking_permissions(self) -> list[str]:
        return []


def plant(scratch: Scratch) -> dict[str, str]:
    """The repository is its own remote, so every branch in it is pushed."""
    repo, then = scratch.repo, scratch.now - AGE
    repo.git("remote", "add", "origin", _REMOTE)
    repo.git("config", f"url.{repo.path}.insteadOf", _REMOTE)
    heads = {name: repo.branch(name) for name in ("forgotten", "red", "ready", "base")}
    repo.git("merge", "--squash", "base")
    repo.git("commit", "-m", "Squash")
    squash = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--create", "stacked", "base")
    heads["stacked"] = repo.commit("stacked")
    repo.git("switch", "main")

    def opened(number: int, name: str) -> Summary:
        return Summary(
            number=number,
            state="open",
            branch=name,
            head=heads[name],
            base="main",
            created_at=then,
            updated_at=then,
            conflict=False,
        )

    def merged(number: int, name: str, base: str, commit: str) -> Summary:
        summary = replace(opened(number, name), base=base, merge_commit=commit)
        return replace(summary, state="merged", ended_at=then)

    forge = PlantedForge(
        [
            (opened(1, "red"), Details(checks="failed", checks_at=then)),
            (opened(2, "ready"), Details(checks="passed", review="approved", reviewed_at=then)),
            (merged(3, "base", "main", squash), Details()),
            (merged(4, "stacked", "base", heads["stacked"]), Details()),
        ]
    )
    scratch.settings, scratch.connect = replace(scratch.settings, forges=(_FORGE,)), forge.connect
    scratch.healthy |= {"stranded_work": "base", "no_pull_request": "ready"}
    return {
        "no_pull_request": "forgotten",
        "blocked_pull_request": "red",
        "ready_to_merge": "ready",
        "stranded_work": "stacked",
    }
