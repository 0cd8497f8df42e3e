"""The question that every stage of the proof asks, and its answers."""

from msgspec import Struct

from landwatch.git.landing.changes import Changes
from landwatch.git.landing.graph import Commit
from landwatch.git.landing.merges import Merge
from landwatch.model.facts import Method


class Claim(Struct, frozen=True, eq=False):
    """That some trunk commit holds the change from one tree to another."""

    bases: tuple[str, ...]
    """Trunk commits that the work started from. They and their ancestors prove nothing."""
    start_tree: str
    end: Commit
    changes: Changes
    merged: tuple[str, ...]
    """Trunk commits that the work had merged by its end. They prove nothing either."""
    after: str | None = None
    """The trunk commit that took the work's earlier part. The proof must descend from it."""

    def onto(self, tree: str) -> Merge:
        return Merge(self.start_tree, tree, self.end.tree)


class Proof(Struct, frozen=True):
    commit: Commit
    method: Method


class Miss(Struct, frozen=True):
    watch: frozenset[str]
    """File names. Only a new trunk commit that touches one of them can change this answer."""
    doubt: str = ""
    """Why the search could not be finished."""
    undone: bool = False
    """Trunk has the change, but also something that the work took back."""
