"""Three-way merges of trees, many to a process."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from landwatch.git.landing.changes import numbered_tree
from landwatch.git.private import PrivateRepo
from landwatch.git.runner import GitError, lines
from landwatch.system.parallel import in_shares

_RESULT = re.compile(r"([01])\0([0-9a-f]+)\0((?:[^\0]+\0)*)\0")
_CONFLICT = re.compile(
    rb"^<{7} [0-9a-f]{40,}.*?^>{7} [0-9a-f]{40,}[^\n]*\n", re.MULTILINE | re.DOTALL
)


class Merge(NamedTuple):
    """The three trees, or the three blobs, of a merge."""

    base: str
    ours: str
    theirs: str


class Merged(Struct, frozen=True):
    """The result of a merge. Its tree has conflict markers unless it was clean."""

    clean: bool
    tree: str
    conflicts: frozenset[str]

    def gives(self, tree: str) -> bool:
        return self.clean and self.tree == tree


def merge_all(repo: PrivateRepo, merges: Iterable[Merge]) -> dict[Merge, Merged]:
    wanted = list(dict.fromkeys(merges))
    if not wanted:
        return {}
    # Git 2.39 cannot be told the merge base, so each merge gets a three-commit history of its own.
    requests = []
    for merge in wanted:
        base = _commit(repo, merge.base)
        requests.append(f"{_commit(repo, merge.ours, base)} {_commit(repo, merge.theirs, base)}")
    results = in_shares(lambda share: _merge(repo, share), requests, least=6)
    if len(results) != len(wanted):
        raise GitError("git merge-tree: its answer was cut short")
    return {
        merge: Merged(clean == "1", tree, frozenset(paths.split("\0")[:-1]))
        for merge, (clean, tree, paths) in zip(wanted, results, strict=True)
    }


def _merge(repo: PrivateRepo, requests: list[str]) -> list[tuple[str, str, str]]:
    options = ("--stdin", "--name-only", "--no-messages")
    output = repo.git.run("merge-tree", *options, stdin=lines(*requests))
    return _RESULT.findall(output.decode(errors="surrogateescape"))


def unchanged_by_merge(repo: PrivateRepo, merges: list[Merge]) -> set[Merge]:
    """Those merges of blobs that are clean, and give `ours`."""

    def unchanged(share: list[Merge]) -> list[Merge]:
        trees = Merge(*(numbered_tree(repo, blobs) for blobs in zip(*share, strict=True)))
        result = merge_all(repo, [trees])[trees]
        changed = set(result.conflicts)
        if result.tree != trees.ours:
            changed.update(
                repo.git.text("diff-tree", "--name-only", trees.ours, result.tree).split()
            )
        return [merge for number, merge in enumerate(share) if f"{number:08d}" not in changed]

    return set(in_shares(unchanged, merges, least=20))


def common_tree(repo: PrivateRepo, bases: tuple[str, ...]) -> str:
    """The tree that git would use as the merge base, when there are several."""
    merged, tree = bases[0], ""
    for base in bases[1:]:
        options = ("--write-tree", "--allow-unrelated-histories")
        output = repo.git.attempt("merge-tree", *options, merged, base)
        if output.status not in (0, 1) or not output.stdout:
            raise GitError(f"git merge-tree: {output.complaint}")
        tree = output.stdout.split(b"\n", 1)[0].decode()
        merged = _commit(repo, tree, merged, base)
    return tree


def resolves(conflicted: bytes, resolved: bytes) -> bool:
    """Whether the two versions of a file differ only inside the first one's conflicts."""
    first, *rest = _CONFLICT.split(conflicted)
    if not rest or not resolved.startswith(first):
        return False
    *middle, last = rest
    place = len(first)
    for part in middle:
        if (found := resolved.find(part, place)) < 0:
            return False
        place = found + len(part)
    return resolved[place:].endswith(last)


def _commit(repo: PrivateRepo, tree: str, *parents: str) -> str:
    header = "".join([f"tree {tree}\n", *(f"parent {parent}\n" for parent in parents)])
    return repo.write(
        "commit", f"{header}author a <a> 1 +0000\ncommitter a <a> 1 +0000\n\n".encode()
    )
