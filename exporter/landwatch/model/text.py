"""Untrusted names as text: for storing, for terminals and for shell commands."""

import os
import re
import shlex
from functools import lru_cache

_NOT_TEXT = re.compile(r"[\udc80-\udcff]|\\(?=x[0-9a-f]{2})")
_ESCAPED_BYTE = re.compile(rb"\\x([0-9a-f]{2})")
# Control characters, line separators, and the marks that reorder text on screen.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
_URL_QUERY = re.compile(r"(://[^\s?'\"]*)\?[^\s'\"]*")


def to_text(name: bytes | str | os.PathLike[str]) -> str:
    r"""Return a path or ref name as valid Unicode, with each stray byte written `\xNN`.

    Distinct names stay distinct, and `to_os` reverses it. Every string in the model is in this
    form, because one lone surrogate in one label would fail a whole scrape.
    """
    text = name.decode(errors="surrogateescape") if isinstance(name, bytes) else os.fspath(name)
    if text.isascii() and "\\x" not in text:
        return text
    return _NOT_TEXT.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def to_os(text: str) -> str:
    """Return the name that `to_text` was given, for the file system or a command's arguments."""
    if "\\x" not in text:
        return text
    raw = text.encode(errors="surrogateescape")
    return os.fsdecode(_ESCAPED_BYTE.sub(lambda match: bytes([int(match[1], 16)]), raw))


def printable(text: str) -> str:
    """Return one line of text that cannot steer a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


@lru_cache(maxsize=16_384)  # Every scan quotes the same names again.
def shell_word(text: str) -> str:
    """Quote a name so that it is one inert, printable word when pasted into a shell."""
    name = to_os(text)
    if not _UNPRINTABLE.search(name):
        return shlex.quote(name)
    escaped = (
        chr(byte) if 0x20 <= byte < 0x7F and byte not in b"'\\!" else f"\\x{byte:02x}"
        for byte in name.encode(errors="surrogateescape")
    )
    return f"$'{''.join(escaped)}'"


def shell_command(*words: str) -> str:
    return " ".join(map(shell_word, words))


def without_credentials(text: str) -> str:
    """Remove the user, password and query from every URL in the text."""
    return _URL_QUERY.sub(r"\1", _URL_CREDENTIALS.sub("", text))


def counted(number: int, noun: str, plural: str = "") -> str:
    """Return "1 file" or "2 files"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def format_size(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.5:
            return f"{size:.0f} {unit}" if unit == "B" or size >= 10 else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"
