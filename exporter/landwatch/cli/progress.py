"""A progress display that appears only on a terminal, and only once a scan is slow."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from landwatch.model.text import printable
from landwatch.scanner.once import Progress

_DELAY = 0.7


@contextmanager
def scan_progress(*, wanted: bool) -> Iterator[Progress]:
    started = time.monotonic()
    display: list[Progress] = []
    with ExitStack() as stack:

        def update(total: int, waiting: list[str]) -> None:
            if wanted and sys.stderr.isatty() and time.monotonic() - started > _DELAY:
                if not display:
                    display.append(stack.enter_context(_display()))
                display[0](total, waiting)

        yield update


@contextmanager
def _display() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("")
        yield lambda total, waiting: bar.update(
            task,
            total=total,
            completed=total - len(waiting),
            description=f"Scanning {printable(waiting[0])}",
        )
