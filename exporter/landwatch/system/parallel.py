"""Runs git commands on all cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

WORKERS = min((os.cpu_count() or 2) + 1, 16)


@contextmanager
def in_background(
    work: Callable[[Item], Result], items: Iterable[Item], *, delay: float = 0
) -> Iterator[Callable[[], list[Result]]]:
    """Start the work, and yield a function that waits for its results, in order.

    The threads are daemons, unlike an executor's, so one stuck on a dead disk cannot keep the
    process from exiting. With a `delay` they hold back for that long, and the caller does what
    it can meanwhile: threads that run no git command only fight over the interpreter.
    """
    waiting = deque(enumerate(items))
    results: dict[int, Result] = {}
    errors: list[Exception] = []
    drained = threading.Event()

    def drain() -> None:
        while not errors:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = work(item)
            except Exception as error:
                errors.append(error)

    def drain_later() -> None:
        drained.wait(delay)
        drain()

    threads = [
        threading.Thread(target=drain_later, daemon=True) for _ in range(min(WORKERS, len(waiting)))
    ]

    def wait() -> list[Result]:
        if delay:
            drain()
            drained.set()
        for thread in threads:
            thread.join()
        if errors:
            raise errors[0]
        return [results[place] for place in range(len(results))]

    for thread in threads:
        thread.start()
    try:
        yield wait
    finally:
        waiting.clear()
        drained.set()
        for thread in threads:
            thread.join()


def in_shares(
    work: Callable[[list[Item]], Iterable[Result]], items: list[Item], least: int
) -> list[Result]:
    """Split one batch over the cores, unless a share would have fewer than `least` items."""
    size = max(-(-len(items) // WORKERS), least)
    shares = [items[start : start + size] for start in range(0, len(items), size)]
    with in_background(lambda share: list(work(share)), shares) as results:
        return [result for share in results() for result in share]
