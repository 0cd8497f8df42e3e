"""Finds the commits of local trunk that its remote lacks."""

from landwatch.git.landing.graph import walk
from landwatch.git.landing.prover import Prover
from landwatch.git.private import PrivateRepo
from landwatch.git.snapshot import Snapshot
from landwatch.model.facts import Unpushed


def find_unpushed(repo: PrivateRepo, snapshot: Snapshot) -> Unpushed | None:
    tip, remote_trunks = snapshot.local_trunk, snapshot.remote_trunks
    if not snapshot.remote or not tip or tip in remote_trunks:
        return None
    commits, forks = walk(repo.git, [tip], remote_trunks or snapshot.pushed.values())
    if not commits:
        return None
    if remote_trunks and forks.keys().isdisjoint(remote_trunks):
        # They have diverged, as they do when the remote takes the same work by a squash.
        prover = Prover()
        prover.start(repo, remote_trunks)
        if not prover.landings(repo, [tip])[tip].pending:
            return None
    return Unpushed(
        tip,
        commits=len(commits),
        oldest_at=min(commit.committed_at for commit in commits.values()),
        oldest_authored_at=min(commit.authored_at for commit in commits.values()),
    )
