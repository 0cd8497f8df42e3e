"""Counts the requests of a poll in which nothing has changed.

Usage: python bench/forge_requests.py

GitHub and GitLab are the tests' stand-ins, with 200 open pull requests that are all followed.
Gitea is real, with five items to a page. It needs the tools that `make test` installs.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[1]
sys.path.append(str(PROJECT / "tests"))

from forges.servers.gitea import GiteaServer  # noqa: E402
from forges.servers.github import GitHubStandIn  # noqa: E402
from forges.servers.gitlab import GitLabStandIn  # noqa: E402
from forges.servers.stand_in import Pull  # noqa: E402
from forges.servers.team import Team  # noqa: E402
from landwatch.forges import poll  # noqa: E402
from support.repos import DAY, Repo  # noqa: E402

OPEN, CLOSED = 200, 50_000
MOST_REQUESTS = 5
HOURLY_QUOTA = {"github": 5000, "gitlab": 2000 * 60}


def add_branches(repo: Repo, count: int) -> list[str]:
    names, main = [f"work/{number}" for number in range(count)], repo.tip()
    commits = (
        f"commit refs/heads/{name}\ncommitter A <a@example.org> {int(time.time())} +0000\n"
        f"data 0\nfrom {main}\nM 644 inline {name}\ndata {len(name)}\n{name}\n"
        for name in names
    )
    subprocess.run(
        ["git", "-C", repo, "fast-import", "--quiet"], input="".join(commits).encode(), check=True
    )
    return names


def hosted(stand_in: type, folder: Path, closed: int) -> bool:
    repo = Repo.create(folder / "repo")
    with stand_in.running(repo) as forge:
        team, names = Team(repo, forge), add_branches(repo, OPEN)
        team.push("--all")
        tips, then = forge.branches(), time.time() - DAY
        for number in range(1, OPEN + closed + 1):
            name = names[number - 1] if number <= OPEN else f"old/{number}"
            pull = Pull(number, name, "main", tips.get(name, tips["main"]))
            pull.created_at = pull.updated_at = then
            if number > OPEN:
                pull.state, pull.ended_at = "closed", then
            forge.pulls[number] = pull
        forge.sync = lambda: None  # Nothing is pushed from here on.
        first = team.scan()
        assert len(first.findings) == OPEN, first.forge.error
        points = getattr(forge, "points", 0)
        requests = team.scan().forge.requests
        cost = getattr(forge, "points", requests) - points
    share = 60 * cost / HOURLY_QUOTA[forge.kind]
    print(
        f"{forge.kind}, {OPEN} open and {closed:,} closed: {first.forge.requests} requests at "
        f"first, then {requests}; once a minute, that is {share:.1%} of the quota"
    )
    return requests <= MOST_REQUESTS and share < 0.1


def gitea(folder: Path) -> bool:
    repo = Repo.create(folder / "repo")
    counts = {}
    with GiteaServer.running(folder) as server:
        team, names = Team(repo, server.create_project(repo)), add_branches(repo, 12)
        team.push("--all")
        for name in names:
            team.forge.open(name)
        poll._OVERLAP = -5  # in place of waiting a minute for the list to settle
        for followed in (12, 6, 1):
            os.environ["LANDWATCH_STATE_DIR"] = str(folder / f"state-{followed}")
            repo.git("branch", "-qD", *names[followed:], check=False)
            team.scan()
            counts[followed] = team.scan().forge.requests
            print(f"gitea, 12 open and {followed} followed: {counts[followed]} requests")
    return all(requests <= 1 + 3 * followed for followed, requests in counts.items())


def main() -> int:
    os.environ["PATH"] = f"{PROJECT / '.tools/bin'}{os.pathsep}{os.environ['PATH']}"
    results = []
    for stand_in in (GitHubStandIn, GitLabStandIn):
        for closed in (0, CLOSED):
            with tempfile.TemporaryDirectory() as folder:
                os.environ["LANDWATCH_STATE_DIR"] = f"{folder}/state"
                results.append(hosted(stand_in, Path(folder), closed))
    with tempfile.TemporaryDirectory() as folder:
        results.append(gitea(Path(folder)))
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
