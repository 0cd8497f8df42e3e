"""A FirstMate home whose watcher has stopped with a task in flight."""

import os

from landwatch.model.text import to_text
from landwatch.selftest.scratch import Scratch


def plant(scratch: Scratch) -> dict[str, str]:
    stalled, idle = scratch.folder / "stalled-home", scratch.folder / "idle-home"
    for home in (stalled, idle):
        beacon = home / "state" / ".last-watcher-beat"
        beacon.parent.mkdir(parents=True)
        beacon.touch()
        scratch.backdate(beacon)
        scratch.homes.append(home)
    meta = stalled / "state" / "unwatched.meta"
    meta.write_bytes(b"kind=ship\nproject=" + os.fsencode(scratch.repo.path) + b"\n")
    scratch.healthy["stalled_supervisor"] = to_text(idle.resolve())
    return {"stalled_supervisor": to_text(stalled.resolve())}
