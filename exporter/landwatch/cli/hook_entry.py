"""`landwatch hook` as a harness runs it. Agents wait for it, so it imports next to nothing."""

import contextlib
import json
import os
import select
import time

from landwatch.harnesses.payload import Fields, Payload
from landwatch.harnesses.recording import record
from landwatch.model.errors import LandwatchError

MAX_INPUT_BYTES = 32 << 20
_INPUT_TIMEOUT = 5.0


def run_hook(arguments: list[str]) -> None:
    """Never raises, and prints nothing but the guard's decision."""
    event = "hook"
    try:
        if unknown := [argument for argument in arguments if argument != "--guard"]:
            _log(event, f"ignored {len(unknown)} unknown arguments; see `landwatch hook --help`")
        payload = _read_payload()
        event = Payload(payload).event[:40] or event
        record(payload)
        if event == "Stop" and "--guard" in arguments:
            _guard(payload)
    except LandwatchError as error:
        _log(event, str(error))
    except BaseException as error:  # to a harness, an exit code is an order
        _log(event, f"{type(error).__name__}: {error}")


def _guard(payload: Fields) -> None:
    import logging

    from landwatch.agents.guard import guard_output

    logging.disable()
    if output := guard_output(payload):
        os.write(1, json.dumps(output).encode() + b"\n")


def _read_payload() -> Fields:
    if os.isatty(0):
        return {}
    try:
        payload = json.loads(_read_input().decode("utf-8-sig", errors="surrogateescape"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise LandwatchError("its input is not a JSON object, so nothing was recorded")
    return payload


def _read_input() -> bytearray:
    """Until the input ends, or the time is up: a caller that keeps it open must not hang."""
    data = bytearray()
    ends_at = time.monotonic() + _INPUT_TIMEOUT
    while select.select([0], [], [], max(ends_at - time.monotonic(), 0))[0]:
        if not (chunk := os.read(0, 1 << 20)):
            break
        data += chunk
        if len(data) > MAX_INPUT_BYTES:
            raise LandwatchError(
                f"its input is over {MAX_INPUT_BYTES >> 20} MiB, so nothing was recorded"
            )
    return data


def _log(event: str, message: str) -> None:
    from landwatch.config.folders import default_state_dir
    from landwatch.harnesses.error_log import log_error

    with contextlib.suppress(Exception):  # there may be no home folder to log to
        log_error(default_state_dir(), f"{event}: {message}")
