"""Reads the work history back from the store."""

import time

from landwatch.config.folders import default_state_dir
from landwatch.store.reading import work_history
from support.scanning import scan


def recorded(since=0):
    """The history of the one repository on record."""
    (history,) = work_history(default_state_dir(), since, time.time() + 1)
    return history


def pieces(repo, **flags):
    """Scan, and return every piece of work: those that have ended, then the open ones."""
    report = scan(repo, **flags)
    assert report.ok, report.error
    history = recorded()
    found = [*history.ended, *history.open]
    assert len({piece.id for piece in found}) == len(found)
    return found


def outcomes(repo, **flags):
    """Scan, and return the subject and outcome of each. A path is given as its last part."""
    found = pieces(repo, **flags)
    names = (p.subject.rpartition("/")[2] if p.subject[0] == "/" else p.subject for p in found)
    return sorted(zip(names, (piece.outcome or "open" for piece in found), strict=True))
