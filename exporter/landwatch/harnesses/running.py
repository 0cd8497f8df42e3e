"""Which of a session's agents have started and not stopped, kept from one hook to the next.

A harness says nothing of an agent that it cuts off. At the session's end, these files tell.
"""

import contextlib
import os
import time

from landwatch.harnesses.checkouts import Checkout

_KEPT_SECONDS = 30 * 24 * 3600
_STOPPED = ".stopped"


class RunningAgents:
    """A folder for one session, with a file for each agent that holds its transcript's path."""

    def __init__(self, checkout: Checkout, session: str) -> None:
        self._folder = checkout.common_dir / "landwatch" / "sessions" / _file_name(session)

    def add(self, agent: str, transcript: str) -> None:
        if not self._folder.is_dir():
            self._folder.mkdir(parents=True, exist_ok=True)
            self._remove_old_sessions()
        (self._folder / _file_name(agent)).write_bytes(os.fsencode(transcript))

    def stop(self, agent: str) -> bool:
        """Return whether it was running."""
        file = self._folder / _file_name(agent)
        try:
            file.replace(f"{file}{_STOPPED}")
        except (FileNotFoundError, NotADirectoryError):
            return False
        return True

    def forget(self, agent: str) -> None:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            (self._folder / _file_name(agent)).unlink()

    def running(self) -> dict[str, str]:
        """Each one's transcript."""
        return self._transcripts("")

    def pop_stopped(self) -> dict[str, str]:
        stopped = self._transcripts(_STOPPED)
        for agent in stopped:
            (self._folder / f"{_file_name(agent)}{_STOPPED}").unlink(missing_ok=True)
        return stopped

    def end(self) -> None:
        with contextlib.suppress(OSError):
            self._folder.rmdir()

    def _transcripts(self, suffix: str) -> dict[str, str]:
        found = {}
        for file in self._folder.iterdir() if self._folder.is_dir() else ():
            if file.suffix == suffix and file.is_file():
                with contextlib.suppress(FileNotFoundError):  # It stopped just now.
                    agent = file.stem.replace("%2F", "/").replace("%2E", ".")
                    found[agent] = os.fsdecode(file.read_bytes())
        return found

    def _remove_old_sessions(self) -> None:
        """Those that were killed, and so never ended."""
        for folder in self._folder.parent.iterdir():
            with contextlib.suppress(OSError):
                if folder.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                    import shutil

                    shutil.rmtree(folder)


def _file_name(name: str) -> str:
    return name.replace("/", "%2F").replace(".", "%2E")
