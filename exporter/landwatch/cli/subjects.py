"""Matches what someone typed with the subjects of findings."""

import os
from collections.abc import Collection
from difflib import get_close_matches
from fnmatch import fnmatchcase

from landwatch.model.text import to_text

_SHORTEST_ID = 7


def spellings(typed: str) -> list[str]:
    """A subject may be typed as shown, as a full ref name, or as a relative path."""
    return [
        *([typed] if typed.isprintable() else []),
        to_text(typed.removeprefix("refs/heads/")),
        to_text(os.path.realpath(typed)),
    ]


def matching(typed: str, subjects: Collection[str]) -> list[str]:
    """An exact name wins, so that one with `[` or `*` in it never acts as a glob."""
    names = spellings(typed)
    for name in names:
        if name in subjects:
            return [name]
    is_id = len(typed) >= _SHORTEST_ID and all(char in "0123456789abcdef" for char in typed)
    return [
        subject
        for subject in subjects
        if any(fnmatchcase(subject, name) for name in names)
        or (is_id and len(subject) in (40, 64) and subject.startswith(typed))
    ]


def near_miss(typed: str, subjects: Collection[str]) -> str:
    near = get_close_matches(to_text(typed)[:200], subjects, n=1)
    return f"did you mean {near[0]}?" if near else "`landwatch scan` lists the subjects"
