"""Secrets, from `LANDWATCH_*` variables or the files that `LANDWATCH_*_FILE` name."""

import os

from landwatch.model.errors import UsageError

MAX_SECRET_BYTES = 8192


def read_secret(variable: str) -> str | None:
    """Return None when it is not set. No error ever quotes the value."""
    value = os.environ.get(variable, "").strip()
    file = os.environ.get(f"{variable}_FILE")
    if value and file:
        raise UsageError(f"both {variable} and {variable}_FILE are set; unset one")
    return read_secret_file(file, f"{variable}_FILE") if file else value or None


def read_secret_file(file: str, origin: str) -> str:
    # Someone may have put the secret itself where its file's name belongs.
    shown = (
        file if file.startswith(("/", "~", ".")) or os.path.exists(file) else "the file it names"
    )
    try:
        with open(os.path.expanduser(file), encoding="utf-8-sig") as stream:
            content = stream.read(MAX_SECRET_BYTES + 1)
    except OSError as error:
        raise UsageError(f"{origin}: cannot read {shown}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{origin}: {file} is not UTF-8 text; save it as that") from None
    if len(content) > MAX_SECRET_BYTES or len(content.strip().splitlines()) != 1:
        raise UsageError(f"{origin}: {file} must hold the secret on one line, and nothing else")
    return content.strip()
