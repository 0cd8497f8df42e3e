"""Finds the commits of local trunk that its remote lacks."""

from landwatch.git.landing.graph import split
from landwatch.git.landing.prover import Prover
from landwatch.git.private import PrivateRepo
from landwatch.git.reflog import Move
from landwatch.git.snapshot import Snapshot
from landwatch.model.facts import Unpushed


def find_unpushed(repo: PrivateRepo, snapshot: Snapshot, moves: list[Move]) -> Unpushed | None:
    """`moves` is local trunk's reflog."""
    tip, remote_trunks = snapshot.local_trunk, snapshot.remote_trunks
    if not snapshot.remote or not tip or tip in remote_trunks:
        return None
    commits, graph = split(repo.git, [tip], remote_trunks or snapshot.pushed_tips)
    if not commits:
        return None
    parents = {parent for commit in commits.values() for parent in commit.parents}
    if graph and remote_trunks and parents.isdisjoint(remote_trunks):
        # They have diverged, as they do when the remote takes the same work by a squash.
        prover = Prover()
        prover.start(repo, remote_trunks)
        if not prover.landings(repo, [tip])[tip].pending:
            return None
    committed_at = min(commit.committed_at for commit in commits.values())
    authored_at = min(commit.authored_at for commit in commits.values())
    # `git pull --rebase` gives every one of them a new date, and pushes none.
    rebased = any("(finish)" in move.message and move.time >= committed_at for move in moves)
    return Unpushed(tip, len(commits), authored_at if rebased else committed_at, authored_at)
