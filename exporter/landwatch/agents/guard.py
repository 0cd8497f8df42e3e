"""`landwatch hook --guard`: keeps an agent from ending its turn over work that nobody watches."""

import contextlib
import hashlib
import time
from pathlib import Path

from landwatch.agents.liveness import coverage
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.harnesses.subagents import Payload, session_checkouts, text_field
from landwatch.model.catalog import checks_about
from landwatch.model.errors import LandwatchError
from landwatch.model.text import counted, printable, shell_command, to_text
from landwatch.model.times import MINUTE
from landwatch.scanner.discovery import find_target
from landwatch.store.database import make_state_dir

_SCAN_TIMEOUT = "20s"
_HOLD_SECONDS = 10 * MINUTE
_NOT_WORK = checks_about("job", "supervisor")


def reason_to_block(payload: Payload) -> str | None:
    checkouts = session_checkouts(payload)
    if not checkouts:
        return None
    config = load_config(Flags(repos=(to_text(checkouts[0].path),), timeout=_SCAN_TIMEOUT))
    mark = _mark(config, payload)
    if payload.get("stop_hook_active"):
        with contextlib.suppress(OSError):
            mark.unlink()
        return None
    if _is_fresh(mark):
        return None
    (known,) = coverage(config, [find_target(config)], time.time())
    if not known.lapse or not (pieces := _work_in_flight(config)):
        return None
    try:
        _set(mark, config)
    except OSError:
        if payload.get("stop_hook_active") is not False:
            raise  # nothing would then prevent a loop
    start = shell_command("landwatch", "up", known.report.path)
    return printable(
        f"landwatch: {known.report.name} has {counted(pieces, 'piece', 'pieces')} of work in "
        f"flight, and {known.lapse}, so nobody would notice if it never landed. Start the scanner "
        f"in the background (`{start}`), or tell the user that it is not running."
    )


def _work_in_flight(config: Config) -> int:
    """The stored report is stale, so look afresh. That is not recorded: it is no scanner."""
    from landwatch.scanner.once import scan_once

    (report,) = scan_once(config, record=False).repos
    work = {
        finding.work
        for finding in report.findings
        if finding.severity != "info" and finding.check not in _NOT_WORK
    }
    if not work and not report.ok:
        raise LandwatchError(f"cannot tell whether work is in flight: {report.error}")
    return len(work)


def _mark(config: Config, payload: Payload) -> Path:
    """Says that this turn was blocked, for a harness that does not say so itself."""
    turn = [text_field(payload, name) for name in ("session_id", "turn_id", "prompt_id")]
    return config.state_dir / "guard" / hashlib.sha256(ascii(turn).encode()).hexdigest()[:24]


def _is_fresh(mark: Path) -> bool:
    try:
        return time.time() - mark.stat().st_mtime < _HOLD_SECONDS
    except OSError:
        return False


def _set(mark: Path, config: Config) -> None:
    make_state_dir(config.state_dir)
    mark.parent.mkdir(exist_ok=True)
    for old in mark.parent.iterdir():
        if not _is_fresh(old):
            old.unlink(missing_ok=True)
    mark.touch()
