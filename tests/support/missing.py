"""Helpers for the tests of work that goes missing."""

import subprocess

from support.scanning import findings


def gone(repo, **flags):
    """The findings about work that has disappeared."""
    return {name: each for name, each in findings(repo, **flags).items() if each.is_gone}


def run(repo, *commands):
    for command in commands:
        repo.git(*command.split())


def clean_up(repo, worktree):
    repo.git("worktree", "remove", "--force", str(worktree))
    repo.git("branch", "-D", worktree.path.name)


def recover(finding):
    done = subprocess.run(finding.command, shell=True, check=True, capture_output=True, text=True)
    return done.stdout


def prune(repo):
    run(repo, "reflog expire --expire=now --all", "gc -q --prune=now")
