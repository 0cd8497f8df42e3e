"""What the Dockerfile would install, asked of Debian. No image is built."""

import re

import pytest

from support.commands import PROJECT
from tool_sources import call, private_apt

RELATIVE_WORKTREES_SINCE = (2, 48)


@pytest.mark.slow
def test_the_image_s_git_can_open_worktrees_with_relative_paths(tmp_path):
    dockerfile = (PROJECT / "Dockerfile").read_text()
    base = re.search(r"FROM python:\S+-(\w+) ", dockerfile)[1]
    suite = re.search(r"apt-get install .*?(?:-t (\S+) )?git ", dockerfile)[1] or base

    address = call(*private_apt(suite, tmp_path), "download", "--print-uris", "git")

    assert suite.startswith(base)
    version = re.search(r"/git_(\d+)\.(\d+)", address).groups()
    assert tuple(map(int, version)) >= RELATIVE_WORKTREES_SINCE
