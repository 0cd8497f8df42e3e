"""`landwatch hook --guard`: keeps an agent from ending its turn over work that nobody watches."""

import contextlib
import hashlib
import json
import time
from pathlib import Path

from landwatch.agents.liveness import coverage
from landwatch.agents.wakes import UNTRUSTED_TEXT
from landwatch.config.load import Flags, load_config
from landwatch.config.settings import Config
from landwatch.harnesses.payload import Fields, Payload
from landwatch.model.catalog import checks_about
from landwatch.model.errors import LandwatchError
from landwatch.model.report import Finding
from landwatch.model.text import counted, printable, shell_command, to_text
from landwatch.model.times import DAY
from landwatch.scanner.discovery import find_target
from landwatch.store.database import make_state_dir
from landwatch.system.files import modified_at, read_file

_SCAN_TIMEOUT = "20s"
_REMEMBERED_FOR = 30 * DAY
_MOST_LISTED = 5
_LONGEST_DETAIL = 300
_NOT_WORK = checks_about("job", "supervisor")


def guard_output(fields: Fields) -> dict[str, str] | None:
    """What to tell the harness, if anything."""
    if not (reason := reason_to_block(fields)):
        return None
    if Payload(fields).is_attended() is False:
        # The agent's reply to a block would replace the answer that a script is waiting for.
        return {"systemMessage": reason}
    return {"decision": "block", "reason": reason}


def reason_to_block(fields: Fields) -> str | None:
    payload = Payload(fields)
    checkouts = payload.checkouts()
    if not checkouts or fields.get("stop_hook_active"):
        return None
    config = load_config(Flags(repos=(to_text(checkouts[0].path),), timeout=_SCAN_TIMEOUT))
    (known,) = coverage(config, [find_target(config)], time.time())
    if not known.lapse or not (findings := _work_in_flight(config)):
        return None
    try:
        if not _remember(config, f"{payload.session} {known.report.path}", findings):
            return None
    except OSError:
        if fields.get("stop_hook_active") is not False:
            raise  # nothing would then prevent a loop
    pieces = counted(len({finding.work for finding in findings}), "piece", "pieces")
    start = shell_command("landwatch", "up", known.report.path)
    lines = [
        f"landwatch: {known.report.name} has {pieces} of work in flight, and {known.lapse}, so "
        f"nobody would notice if it never landed. Start the scanner in the background (`{start}`), "
        "or tell the user that it is not running."
    ]
    if held_up := [finding for finding in findings if finding.waiting_on == "author"]:
        lines += [*map(_quoted, held_up[:_MOST_LISTED]), UNTRUSTED_TEXT]
    return "\n".join(map(printable, lines))


def _quoted(finding: Finding) -> str:
    texts = (finding.subject, finding.detail)
    subject, detail = (json.dumps(text[:_LONGEST_DETAIL], ensure_ascii=False) for text in texts)
    return f"- {subject} waits on its author: {detail}"


def _work_in_flight(config: Config) -> list[Finding]:
    """The stored report is stale, so look afresh. That is not recorded: it is no scanner."""
    from landwatch.scanner.once import scan_once

    (report,) = scan_once(config, record=False).repos
    findings = [
        finding
        for finding in report.findings
        if finding.severity != "info" and finding.check not in _NOT_WORK
    ]
    if not findings and not report.ok:
        raise LandwatchError(f"cannot tell whether work is in flight: {report.error}")
    return findings


def _remember(config: Config, session: str, findings: list[Finding]) -> bool:
    """Note that the session is told of these. Returns whether any is news to it."""
    file = config.state_dir / "guard" / _digest(session)
    told = read_file(file).decode(errors="replace").split()
    if not (news := {_digest(f"{each.work} {each.reason}") for each in findings}.difference(told)):
        return False
    make_state_dir(config.state_dir)
    file.parent.mkdir(exist_ok=True)
    _remove_old(file.parent)
    file.write_text("\n".join([*told, *news]))
    return True


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:24]


def _remove_old(folder: Path) -> None:
    for file in folder.iterdir():
        if (modified_at(file) or 0) < time.time() - _REMEMBERED_FOR:
            with contextlib.suppress(FileNotFoundError):
                file.unlink()
