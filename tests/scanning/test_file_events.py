"""Scans that skip `git status` where no file event has come, against scans that skip nothing."""

import itertools
import logging
import os
import random
import shutil
import time
from collections import Counter
from pathlib import Path

import pytest
from msgspec.structs import replace
from prometheus_client import CollectorRegistry

from landwatch.config.load import Flags, load_config
from landwatch.git.worktrees.status import StatusReader
from landwatch.metrics.file_events import FileEventCollector
from landwatch.model.file_events import FULL_READ_EVERY
from landwatch.scanner.discovery import Discovery
from landwatch.scanner.file_events import RepoEvents
from landwatch.scanner.watch import Watch
from landwatch.service import Monitor
from landwatch.store.store import Store
from landwatch.system import file_events, mounts
from landwatch.system.deadline import Deadline
from support.repos import Repo
from support.scanning import monitoring, next_report, write_config


class Server:
    """What `serve` does, one scan at a time."""

    def __init__(self, repo, monkeypatch):
        config = load_config(Flags(repos=(str(repo),)))
        self._store = Store(config.state_dir)
        (self._target,) = Discovery(self._store, record=True).targets(config)
        self.watch = Watch(self._target, self._store, record=True)
        self.supply = RepoEvents()
        self.supply.configure(self.watch, 60)
        self.reads = []
        edits = StatusReader.edits

        def counted(reader, source):
            self.reads.append(source.folder.name)
            return edits(reader, source)

        monkeypatch.setattr(StatusReader, "edits", counted)

    def scan(self, watch=None):
        """The uncommitted files of each worktree that has any."""
        self.reads = []
        with (watch or self.watch).looking(Deadline(120)) as (*_, view):
            self.facts = view.facts
        return {Path(w.path).name: set(w.changed) for w in view.facts.worktrees if w.changed}

    def full_scan(self):
        return self.scan(Watch(self._target, self._store, record=False))

    def drop_events(self):
        self.supply._events._inotify.read_events(event_buffer_size=8 << 20)

    @property
    def coverage(self):
        return self.supply.coverage(self.watch)


@pytest.fixture
def serve(monkeypatch):
    servers = []

    def start(repo, *, periodic_reads=False):
        servers.append(server := Server(repo, monkeypatch))
        if not periodic_reads:
            server.watch.observer.kept_statuses._turns = itertools.repeat(None)
        server.scan()
        return server

    yield start
    for server in servers:
        server.watch.close()
        server.supply.close()


def test_each_idle_worktree_is_read_once_in_a_period_and_not_all_at_once(repo, serve):
    for name in "abc":
        repo.worktree(name)
    server = serve(repo, periodic_reads=True)
    started, reads = time.time(), []
    for _ in range(FULL_READ_EVERY):
        server.scan()
        reads.append(server.reads)
    assert Counter(name for names in reads for name in names) == dict.fromkeys(["repo", *"abc"], 1)
    assert max(map(len, reads)) == 1
    assert server.coverage.read_in_full_at > started
    assert server.coverage.missed_changes == 0


def test_a_change_is_seen_by_the_next_scan_which_reads_only_that_worktree(repo, serve):
    repo.commit({".gitignore": "*.log\nbuild/\n"})
    work = repo.worktree("work")
    work.write({"logs/old.log": "x", "build/out": "x", "build/sub/out": "x"})
    (work.path / "empty").mkdir()
    server = serve(repo)

    def changed():
        found = server.scan()
        assert server.reads == ["work"]
        assert server.scan() == found
        assert server.reads == []
        return found.get("work", set())

    work.write({"new/deep/a": "x"})
    assert changed() == {"new/deep/a"}
    work.write({"new/deep/b": "x"})
    assert changed() == {"new/deep/a", "new/deep/b"}
    (work.path / "new").rename(work.path / "moved")
    assert changed() == {"moved/deep/a", "moved/deep/b"}
    (work.path / "moved/deep/a").unlink()
    assert changed() == {"moved/deep/b"}
    work.commit()
    assert changed() == set()
    work.git("reset", "--soft", "HEAD~")
    assert changed() == {"moved/deep/b"}
    work.commit()
    assert changed() == set()
    for name in ("logs/notes", "empty/notes"):
        work.write({name: "x"})
        assert changed() == {name}
        (work.path / name).unlink()
        assert changed() == set()
    work.git("add", "--force", "build/sub/out")
    work.commit()
    assert changed() == set()
    work.write({"build/sub/out": "edited"})
    assert changed() == {"build/sub/out"}
    work.write({".gitignore": "*.log\n"})
    assert changed() == {".gitignore", "build/out", "build/sub/out"}


@pytest.mark.parametrize("where", ["info/exclude", "core.excludesFile", "XDG_CONFIG_HOME"])
def test_an_ignore_rule_outside_the_worktree_is_followed(repo, serve, tmp_path, where):
    rules = {
        "info/exclude": repo.path / ".git/info/exclude",
        "core.excludesFile": tmp_path / "rules",
        "XDG_CONFIG_HOME": Path(os.environ["XDG_CONFIG_HOME"], "git/ignore"),
    }[where]
    if where == "core.excludesFile":
        repo.git("config", where, str(rules))
    rules.parent.mkdir(parents=True, exist_ok=True)
    rules.write_text("scratch/\n")
    repo.write({"scratch/a": "x"})
    server = serve(repo)
    assert server.scan() == {}
    rules.write_text("")
    assert server.scan() == {"repo": {"scratch/a"}}
    repo.write({"scratch/b": "x"})
    assert server.scan() == {"repo": {"scratch/a", "scratch/b"}}


def test_ignored_folders_take_no_watches_and_removed_worktrees_give_theirs_back(repo, serve):
    repo.commit({".gitignore": "node_modules/\n", "src/a": "x"})
    work = repo.worktree("work")
    server = serve(repo)
    assert server.coverage.watches == 4
    work.write({f"{top}node_modules/p{n}/index.js": "x" for n in range(5) for top in ("", "src/")})
    server.scan()
    assert server.coverage.watches == 4
    work.write({"node_modules/p1/more.js": "x"})
    assert server.scan() == {}
    assert server.reads == []
    repo.git("worktree", "remove", "--force", str(work))
    server.scan()
    assert server.coverage.watches == kernel_watches(server) == 2


def kernel_watches(server):
    descriptor = server.supply._events._inotify._inotify_fd
    return Path(f"/proc/self/fdinfo/{descriptor}").read_text().count("inotify wd:")


def test_a_worktree_inside_another_and_one_that_is_replaced(repo, serve, tmp_path):
    server = serve(repo)
    repo.git("worktree", "add", "-q", "-b", "inner", "trees/inner")
    assert server.scan() == {}
    repo.write({"trees/inner/a": "x"})
    assert server.scan() == {"inner": {"a"}}
    assert server.reads == ["inner"]
    inner = repo.path / "trees/inner"
    inner.rename(tmp_path / "away")
    shutil.copytree(tmp_path / "away", inner)
    server.scan()
    repo.write({"trees/inner/b": "x"})
    assert server.scan() == {"inner": {"a", "b"}}


def test_changes_in_a_submodule_and_in_an_untracked_repository_are_seen(repo, serve, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    repo.commit()
    server = serve(repo)
    assert (server.scan(), server.reads) == ({}, [])
    repo.write({"lib/new": "x"})
    assert server.scan() == {"repo": {"lib/new"}}
    Repo(repo.path / "lib").commit()
    assert server.scan() == {"repo": {"lib"}}
    Repo.create(repo.path / "cloned")
    assert server.scan() == {"repo": {"lib", "cloned"}}
    assert server.coverage.unwatched_worktrees == 1


def test_a_missed_event_is_made_good_within_a_period_and_counted(repo, serve):
    server = serve(repo, periodic_reads=True)
    repo.write({"new/a": "x"})
    server.drop_events()
    scans = [server.scan() for _ in range(FULL_READ_EVERY + 1)]
    assert scans[-2] == {"repo": {"new/a"}}
    assert server.coverage.missed_changes == 1
    repo.write({"new/b": "x"})
    assert server.scan() == {"repo": {"new/a", "new/b"}}


def test_everything_is_read_after_an_overflow_and_after_a_sleep(repo, serve, monkeypatch):
    work = repo.worktree("work")
    server = serve(repo)
    for count in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(repo.path / ("." if count % 2 else "file.txt"))
    work.write({"lost/in the overflow": "x"})
    assert server.scan() == {"work": {"lost/in the overflow"}}

    work.write({"while asleep": "x"})
    server.drop_events()
    wall_clock = time.time
    monkeypatch.setattr(time, "time", lambda: wall_clock() + 60)
    assert "while asleep" in server.scan()["work"]


@pytest.mark.parametrize("cause", ["share of 3 inotify watches", "type nfs4"])
def test_where_events_cannot_work_it_says_so_once_and_reads_every_time(
    repo, serve, tmp_path, monkeypatch, caplog, cause
):
    caplog.set_level(logging.INFO)
    work = repo.worktree("my work", "-b", "work")
    work.commit({"a/b/c/file": "x"})
    if "nfs4" in cause:
        point = str(work.path / "a").replace(" ", "\\040")
        (tmp_path / "mounts").write_text(f"disk / ext4 rw 0 0\nhost:/a {point} nfs4 rw 0 0\n")
        monkeypatch.setattr(mounts, "_MOUNTS", tmp_path / "mounts")
    else:
        (tmp_path / "limit").write_text("12\n")
        monkeypatch.setattr(file_events, "_USER_LIMIT", tmp_path / "limit")
    server = serve(repo, periodic_reads=True)
    for _ in range(FULL_READ_EVERY + 1):
        server.scan()
        assert "my work" in server.reads
    assert caplog.text.count(cause) == 1
    assert server.coverage.unwatched_worktrees == 1
    assert kernel_watches(server) == 1


def test_serve_exports_its_use_of_events_and_can_do_without(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(Monitor, "_test_self", lambda self: 3600)
    with monitoring(repo, config_file=write_config(tmp_path, "file_events: on")) as monitor:
        registry = CollectorRegistry()
        registry.register(FileEventCollector(monitor.report))

        def value(name):
            return registry.get_sample_value(f"landwatch_{name}", {"repo": str(repo)})

        scanned_at = next_report(monitor, repo).scanned_at
        assert (value("file_watches"), value("missed_changes_total")) == (1, 0)
        assert value("last_full_read_timestamp_seconds") == pytest.approx(scanned_at, abs=60)
        write_config(tmp_path, "file_events: off")
        monitor.reload()
        repo.write({"new": "x"})
        next_report(monitor, repo, lambda report: report.findings and not value("file_watches"))


def undated(worktrees):
    """Without the time at which each was read."""
    return [replace(w, files=w.files and replace(w.files, read_at=0)) for w in worktrees]


def change_something(chance, repo, worktrees):
    work = chance.choice(worktrees)
    path = "/".join(chance.choices("abc", k=chance.randint(1, 3)))
    folder = work.path / path
    action = chance.choice(["write"] * 4 + ["folder", "remove", "move", "commit", "ignore", "git"])
    if action == "write":
        work.write({f"{path}/{chance.choice(['x.txt', 'y.log'])}": str(chance.random())})
    elif action == "folder":
        folder.mkdir(parents=True, exist_ok=True)
    elif action == "remove":
        shutil.rmtree(folder, ignore_errors=True)
    elif action == "move":
        to = chance.choice(worktrees).path / chance.choice("abc")
        if folder.is_dir() and not to.exists():
            folder.rename(to)
    elif action == "commit":
        work.git("add", "--all", *chance.choice([(), ("--force",)]))
        work.git("commit", "-q", "--allow-empty", "-m", "work")
    elif action == "ignore":
        rules = "\n".join(chance.sample(["a/", "/b", "c/b/", "*.log", "!a/"], 2))
        chance.choice([work.path / ".gitignore", repo.path / ".git/info/exclude"]).write_text(rules)
    else:
        command = chance.choice(["reset --soft HEAD~", "reset --hard", "stash -u", "clean -fd"])
        work.git(*command.split(), check=False)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 9))]
)
def test_random_changes_with_dropped_events_end_as_a_full_scan_sees_them(repo, serve, seed):
    chance = random.Random(seed)
    (repo.path / ".git/info").mkdir(exist_ok=True)
    worktrees = [repo, repo.worktree("one"), repo.worktree("two")]
    server = serve(repo, periodic_reads=True)
    for step in range(24):
        for _ in range(3):
            change_something(chance, repo, worktrees)
        # The drops come last: until a full read, a folder whose event was lost has no watch.
        if step >= 20:
            server.drop_events()
            for _ in range(FULL_READ_EVERY - 1):
                server.scan()
        server.scan()
        kept = server.facts
        server.full_scan()
        assert undated(kept.worktrees) == undated(server.facts.worktrees), f"at step {step}"
        assert (kept.branches, kept.stashes) == (server.facts.branches, server.facts.stashes)
