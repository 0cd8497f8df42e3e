"""Reflogs: how each branch and each HEAD came to be where it is."""

import re
from pathlib import Path

from msgspec import Struct

from landwatch.git.refs import GitConfig, ref_storage
from landwatch.git.runner import Git
from landwatch.model.text import to_os, to_text
from landwatch.system.files import read_file

_MAX_BYTES = 64 << 20
_LINE = re.compile(r"^[0-9a-f]{40,64} ([0-9a-f]{40,64}) [^\t\n]*> (\d{1,12}) \S+\t?(.*)$", re.M)
_SHOWN = re.compile(r"^([0-9a-f]{40,64}) \S*@\{(\d{1,12})\} (.*)$", re.M)
_REBASE = re.compile(r"(rebase|pull)[^:]*\(\w+\)")


class Move(Struct, frozen=True, gc=False):
    """One entry of a reflog: the commit that the ref moved to, when, and why."""

    commit: str
    time: int
    message: str

    @property
    def made_a_commit(self) -> bool:
        return self.message.startswith(("commit", "cherry-pick", "revert", "am:")) or (
            ": Merge made" in self.message
        )

    @property
    def is_rebase(self) -> bool:
        return bool(_REBASE.match(self.message))

    @property
    def is_reset(self) -> bool:
        return self.message.startswith(("reset:", "branch:", "checkout:"))

    @property
    def builds_on_the_last(self) -> bool:
        """It added to the commit before it, amended that, or took one step of a rebase."""
        is_step = self.is_rebase and not re.search(r"\((start|finish)\)", self.message)
        return self.made_a_commit or is_step or self.message.endswith(": Fast-forward")

    @property
    def onto(self) -> str | None:
        """The commit that a rebase was onto, if this entry says."""
        if self.is_rebase and "(start)" in self.message:
            return self.commit
        found = re.search(r"\(finish\): \S+ onto (\w+)$", self.message)
        return found[1] if found else None

    @property
    def switched_to(self) -> str | None:
        is_switch = self.message.startswith("checkout: moving from ")
        return self.message.rpartition(" to ")[2] if is_switch else None

    @property
    def renamed_from(self) -> str | None:
        found = re.match(r"[Bb]ranch: renamed refs/heads/(\S+) to ", self.message)
        return found[1] if found else None

    @property
    def only_caught_up(self) -> bool:
        return self.message.startswith(
            ("rebase", "merge", "pull", "commit (merge)", "Branch: renamed")
        )


class Reflogs:
    """Each log has its oldest move first, and is empty if it is missing or unreadable."""

    def __init__(self, git: Git, common_dir: Path, config: GitConfig) -> None:
        self._git = git
        self._common_dir = common_dir
        self._in_files = ref_storage(config) == "files"

    def of_head(self, git_dir: Path) -> list[Move]:
        return self._read(git_dir, "HEAD")

    def of_branch(self, branch: str) -> list[Move]:
        return self.of_ref(f"refs/heads/{branch}")

    def of_stash(self) -> list[Move]:
        return self.of_ref("refs/stash")

    def of_ref(self, ref: str) -> list[Move]:
        return [] if ".." in ref or "\0" in ref else self._read(self._common_dir, to_os(ref))

    def created_from(self, branch: str) -> str:
        """The name that the branch was started from; empty if the logs do not say."""
        first = next(iter(self.of_branch(branch)), None)
        start = first.message.partition("branch: Created from ")[2] if first else ""
        if start != "HEAD":
            return start
        # `git switch --create` leaves the name in the log of HEAD.
        for move in reversed(self.of_head(self._common_dir)):
            words = move.message.split(" ")
            is_switch = words[0] == "checkout:" and words[5:] == [branch]
            if is_switch and first and (move.commit, move.time) == (first.commit, first.time):
                start = words[3]
        return start

    def _read(self, git_dir: Path, ref: str) -> list[Move]:
        if self._in_files:
            try:
                found = _LINE.findall(to_text(read_file(f"{git_dir}/logs/{ref}", _MAX_BYTES)))
            except OSError:
                return []
        else:
            options = ("--no-show-signature", "--no-notes", "--date=unix", "--format=%H %gD %gs")
            git = Git.inside(git_dir, self._git.deadline)
            shown = git.attempt("log", "--walk-reflogs", *options, ref, "--").stdout
            found = _SHOWN.findall(to_text(shown))[::-1]
        return [Move(commit, int(time), message) for commit, time, message in found]
