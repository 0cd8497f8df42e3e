"""Reads the work history back from the store."""

import time
from contextlib import contextmanager

from landwatch.config.folders import default_state_dir
from landwatch.config.load import Flags, load_config
from landwatch.scanner.discovery import Discovery
from landwatch.scanner.watch import Watch
from landwatch.store.reading import work_history
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline
from support.scanning import scan


def recorded(since=0):
    """The history of the one repository on record."""
    (history,) = work_history(default_state_dir(), since, time.time() + 1)
    return history


@contextmanager
def serving(repo, interval, **flags):
    """Yields a function that scans and returns the report, with what a server keeps in between."""
    store = Store(default_state_dir())
    config = load_config(Flags(repos=(str(repo),), **flags))
    (target,) = Discovery(store, record=True).targets(config)
    watch = Watch(target, store, record=True)
    watch.interval = interval

    def scan_again():
        watch.scan(Deadline(120))
        return watch.report

    try:
        yield scan_again
    finally:
        watch.close()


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
