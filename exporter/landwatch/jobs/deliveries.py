"""Finds the latest commit of trunk that touched the paths that a job delivers."""

from landwatch.git.runner import Git
from landwatch.model.declared import Delivery


def latest_delivery(git: Git, tip: str, globs: tuple[str, ...]) -> Delivery | None:
    """Along the first parents, so that merged work counts from when it was merged."""
    # One form lets `*` match slashes, and the other lets `**/` match no folder at all.
    names = (glob.removeprefix("./").lstrip("/") for glob in globs)
    pathspecs = [f":({magic}){name}" for name in names for magic in ("top", "top,glob")]
    options = ("--max-count=1", "--first-parent", "--timestamp")
    found = git.using(GIT_LITERAL_PATHSPECS="0").text("rev-list", *options, tip, "--", *pathspecs)
    time, _, commit = found.partition(" ")
    return Delivery(commit, int(time)) if commit else None
