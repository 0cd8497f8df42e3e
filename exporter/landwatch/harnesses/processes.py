"""Tells which process a harness runs in, and later whether that process is gone."""

import os
import re
from pathlib import Path

from landwatch.ledger.append import host_name

_CLAUDE_LOCK = r"claude (?:session|agent) .* \(pid ([0-9]{1,9})(?: start ([^)]*))?\)"


def boot_id() -> str | None:
    """The same in every container on one Linux kernel, where host names differ."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    except OSError:
        return None


def harness_process() -> str:
    """The process that ran this hook, as `HOST BOOT NAMESPACE PID START`. Unknown parts are `-`."""
    pid = os.getppid()
    for _ in range(2):  # There may be a shell in between.
        name, _, parent, start = _status(pid) or ("", "", "0", "-")
        if name == "codex" or str(pid) == os.environ.get("CLAUDE_PID"):
            return " ".join((*_here(), str(pid), start))
        pid = int(parent)
    return " ".join((*_here(), "-", "-"))


def has_died(process: str, lock_reason: str | None) -> bool:
    """Whether a `harness_process` is certainly gone. If it names none, a worktree's lock may."""
    match process.split():
        case [host, boot, namespace, pid, start]:
            own_host, own_boot, own_namespace = _here()
            if boot != own_boot:
                return host == own_host and "-" not in (boot, own_boot)
            if namespace != own_namespace or (boot == "-" and host != own_host):
                return False
            if re.fullmatch("[0-9]{1,9}", pid):
                return not _is_running(int(pid), start)
    return is_abandoned(lock_reason)


def is_abandoned(lock_reason: str | None) -> bool:
    """Whether Claude Code locked a worktree from a process that has since ended."""
    # From landwatch's own container, every process of the host would seem to have ended.
    if os.environ.get("LANDWATCH_CONTAINER"):
        return False
    holder = re.fullmatch(_CLAUDE_LOCK, (lock_reason or "").strip())
    return holder is not None and not _is_running(int(holder[1]), holder[2] or "-")


def _is_running(pid: int, start: str) -> bool:
    if status := _status(pid):
        _, state, _, started = status
        is_another = start.isdigit() and start != started  # Process ids are used again.
        return state != "Z" and not is_another
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _status(pid: int) -> tuple[str, str, str, str] | None:
    """Its name, state, parent and start time, where there is a /proc."""
    try:
        head, _, rest = os.fsdecode(Path(f"/proc/{pid}/stat").read_bytes()).rpartition(") ")
    except OSError:
        return None
    fields = rest.split()
    return head.partition("(")[2], fields[0], fields[1], fields[19]


def _here() -> tuple[str, str, str]:
    try:
        namespace = os.readlink("/proc/self/ns/pid")
    except OSError:
        namespace = "-"
    return host_name(), boot_id() or "-", namespace
