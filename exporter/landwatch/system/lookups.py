"""Asks many questions of the file system at once, and does not wait for those that hang."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Generic, TypeVar

from landwatch.model.errors import LandwatchError
from landwatch.model.text import to_text
from landwatch.model.times import format_duration
from landwatch.system.deadline import Deadline, OutOfTimeError
from landwatch.system.workers import Workers

T = TypeVar("T")


class Lookups(Generic[T]):
    """Kept between rounds, so that a question that hangs is not asked a second time."""

    def __init__(self, look: Callable[[str, Deadline], T]) -> None:
        self._look = look
        self._workers = Workers()
        self._running: dict[str, Deadline] = {}
        self._answers: dict[str, T | LandwatchError] = {}

    def ask(self, paths: Iterable[str], patience: float) -> dict[str, T | LandwatchError]:
        """A path that gives no answer in time keeps its last one, if it ever gave one."""
        wanted = list(dict.fromkeys(paths))
        for path in self._answers.copy().keys() - set(wanted):
            del self._answers[path]
        started = [path for path in wanted if path not in self._running]
        for path in started:
            while not self._workers.has_room():
                self._workers.pause()
            self._running[path] = Deadline(patience)
            self._workers.start(partial(self._answer, path))
        ends_at = time.monotonic() + patience + 0.5
        while not self._running.copy().keys().isdisjoint(started) and time.monotonic() < ends_at:
            self._workers.pause()
        late = f"timed out after {format_duration(max(patience, 1))}; is its disk mounted?"
        return {
            path: self._answers.get(path, LandwatchError(f"{to_text(path)}: {late}"))
            for path in wanted
        }

    def cancel(self) -> None:
        for deadline in self._running.copy().values():
            deadline.cancel()

    def _answer(self, path: str) -> None:
        try:
            self._answers[path] = self._look(path, self._running[path])
        except OutOfTimeError:
            pass
        except LandwatchError as error:
            self._answers[path] = error.with_traceback(None)
        except (OSError, ValueError, RuntimeError) as error:
            self._answers[path] = LandwatchError(
                f"cannot read {to_text(path)}: {to_text(str(error))}"
            )
        finally:
            del self._running[path]
