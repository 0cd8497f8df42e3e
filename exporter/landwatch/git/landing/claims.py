"""The question that every stage of the proof asks, and its answers."""

from msgspec import Struct

from landwatch.git.landing.changes import Changes
from landwatch.git.landing.graph import Commit
from landwatch.git.landing.merges import Merge
from landwatch.model.facts import Method


class Claim(Struct, frozen=True, eq=False):
    """The claim that some trunk commit holds the change from one tree to another."""

    bases: tuple[str, ...]
    """Trunk commits that the work started from. They and their ancestors prove nothing."""
    start_tree: str
    end: Commit
    changes: Changes
    merged: tuple[str, ...]
    """Trunk commits that the work had merged by its end. They prove nothing either."""
    since: Commit | None = None
    """If it is about a later part of a branch, the commit with which the part before it ends."""
    after: tuple[str, ...] = ()
    """Trunk commits that took earlier parts. The proof must descend from them."""

    def onto(self, tree: str) -> Merge:
        return Merge(self.start_tree, tree, self.end.tree)


class Proof(Struct, frozen=True):
    """The trunk commit that holds a claim's change, and how that was shown."""

    commit: Commit
    method: Method


class Miss(Struct, frozen=True):
    """The answer that no trunk commit proves a claim."""

    watch: frozenset[str]
    """File names. Only a new trunk commit that touches one of them can change this answer."""
    doubt: str = ""
    """Why the search could not be finished."""
    undone: bool = False
    """Trunk has the change, but also something that the work took back."""
