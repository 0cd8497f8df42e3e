"""Names and durations, fuzzed."""

import os
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from landwatch.model.text import printable, shell_word, to_os, to_text, without_credentials
from landwatch.model.times import format_duration, parse_duration

NAMES = st.lists(
    st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9", b"'", b"\n", b"$(", "修".encode()])
    | st.binary(max_size=2)
).map(b"".join)


@given(NAMES)
def test_any_name_becomes_valid_text_and_comes_back(name):
    text = to_text(name)
    assert text.encode().decode() == text
    assert os.fsencode(to_os(text)) == name


@settings(max_examples=40)
@given(NAMES.filter(lambda name: b"\0" not in name))
@example(b"$(touch x) `id` !! \x1b[2J \xff'")
def test_a_shell_reads_a_quoted_name_as_that_name(name):
    word = shell_word(to_text(name))
    assert printable(word) == word
    assert subprocess.check_output(["bash", "-c", f"printf %s {word}"]) == name


def test_escape_sequences_and_reordering_marks_are_shown_and_not_obeyed():
    assert printable("a\x1b[2J\n\u202eb修") == "a\\x1b[2J\\n\\u202eb修"


def test_urls_lose_their_credentials():
    text = "cannot reach 'https://a:p@ss@host/x.git?token=1' or git@host:y.git"
    assert without_credentials(text) == "cannot reach 'https://host/x.git' or git@host:y.git"


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("500ms", 0.5), ("1.5H", 5400), ("1d 2h", 93600), ("2w", 1209600)],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


@given(st.text("0123456789.smhdwy -e٣", max_size=30))
def test_any_text_is_a_sane_duration_or_is_refused(text):
    try:
        seconds = parse_duration(text)
    except ValueError:
        seconds = 0
    assert 0 <= seconds <= 10 * 365 * 86400


@given(st.integers(0, 10**8))
def test_a_printed_duration_reads_back_nearly_the_same(seconds):
    assert seconds * 0.95 <= parse_duration(format_duration(seconds)) <= seconds
