"""Scans in the test's own process, with the real scanner and a real state folder."""

import os
import shutil
from contextlib import contextmanager

from landwatch.config.load import Flags, load_config
from landwatch.scanner.once import scan_once
from landwatch.service import Monitor
from support.commands import eventually


def scan_all(*repos, **flags):
    return scan_once(load_config(Flags(repos=tuple(map(str, repos)), **flags)))


def scan(repo, **flags):
    (report,) = scan_all(repo, **flags).repos
    return report


def findings(repo, **flags):
    """By `check:subject`, where a worktree's subject is its folder's name."""
    report = scan(repo, **flags)
    assert report.ok, report.error
    return {name_of(finding): finding for finding in report.findings}


def late(repo, **flags):
    report = scan(repo, **flags)
    assert report.ok, report.error
    return sorted(map(name_of, report.late(report.scanned_at)))


def name_of(finding):
    is_path = finding.subject.startswith("/")
    return f"{finding.check}:{finding.subject.rpartition('/')[2] if is_path else finding.subject}"


def write_config(folder, text):
    (folder / "config.yml").write_text(text)
    return str(folder / "config.yml")


def git_wrapper(folder, script):
    """A PATH on which `git` runs this shell script first."""
    wrapper = folder / "bin" / "git"
    wrapper.parent.mkdir(exist_ok=True)
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which("git")} "$@"\n')
    wrapper.chmod(0o755)
    return f"{wrapper.parent}:{os.environ['PATH']}"


@contextmanager
def monitoring(*repos, **flags):
    """Background scans, five times a second."""
    monitor = Monitor(Flags(repos=tuple(map(str, repos)), **{"interval": "200ms", **flags}))
    monitor.start()
    try:
        yield monitor
    finally:
        monitor.stop()


def next_report(monitor, name, condition=lambda report: report.ok):
    """The first report on one repository, from an attempt after now, that meets the condition."""

    def current():
        return next((each for each in monitor.report().repos if each.name == str(name)), None)

    stale = getattr(current(), "attempted_at", None)
    return eventually(
        lambda: (r := current()) and r.attempted_at not in (None, stale) and condition(r) and r
    )
