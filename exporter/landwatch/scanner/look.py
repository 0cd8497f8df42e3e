"""A fresh look at one repository, for a command that is about it. Nothing is recorded."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from landwatch.config.settings import Config
from landwatch.git.observer import GitView
from landwatch.git.runner import git_version
from landwatch.git.target import Target
from landwatch.git.worktrees.shadow import CacheError
from landwatch.model.errors import LandwatchError
from landwatch.model.report import RepoReport
from landwatch.model.text import printable
from landwatch.scanner.watch import Watch
from landwatch.store.store import Store
from landwatch.system.deadline import Deadline

log = logging.getLogger(__name__)


@contextmanager
def look_at(target: Target, config: Config) -> Iterator[tuple[RepoReport, GitView]]:
    git_version()
    store = Store(config.state_dir)
    watch = Watch(target, store, record=False)
    deadline = Deadline(target.settings.timeout)
    try:
        with watch.looking(deadline) as (report, _, view):
            if store.error:
                log.warning("%s", printable(store.error))
            yield report, view
    except BrokenPipeError:
        raise
    except (OSError, CacheError) as error:
        raise LandwatchError(f"cannot scan {target.name}: {error}") from error
    finally:
        deadline.cancel()
