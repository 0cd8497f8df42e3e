"""This process's environment variables."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def temporary_variables(**values: str) -> Iterator[None]:
    """Set variables until the block ends, so that no later child process inherits them."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
