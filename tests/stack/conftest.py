import os
import shlex
import shutil

import pytest


@pytest.fixture
def wrapped_git(tmp_path):
    """Return the environment of an exporter whose git first runs some lines of shell."""

    def wrap(lines):
        folder = tmp_path / "wrapped-git"
        folder.mkdir()
        real = shlex.quote(shutil.which("git"))
        (folder / "git").write_text(f'#!/bin/sh\n{lines}\nexec {real} "$@"\n')
        (folder / "git").chmod(0o755)
        return {"PATH": f"{folder}:{os.environ['PATH']}"}

    return wrap
