"""Agents work at random, and each task's piece of work is held against their own record."""

import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from forges.servers.github import GitHubStandIn
from forges.servers.team import Team
from landwatch.cli.main import landwatch
from support.agents import Agents
from support.history import recorded, serving
from support.scanning import write_config

# A scan that dies at one of the SQL statements with which it records what it saw.
DYING_SCAN = """
import os, signal, sqlite3, sys
from landwatch.config.load import Flags, load_config
from landwatch.scanner.once import scan_once
connect, left = sqlite3.connect, int(sys.argv[3])
def count(statement):
    global left
    if count.is_recording or statement.startswith("INSERT INTO repos"):
        count.is_recording, left = True, left - 1
        if not left or statement == "COMMIT":
            os.kill(os.getpid(), signal.SIGKILL)
count.is_recording = False
def traced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(count)
    return connection
sqlite3.connect = traced
scan_once(load_config(Flags(repos=(sys.argv[1],), config_file=sys.argv[2])))
"""


class DeclaringAgents(Agents):
    """They also declare tasks, recover lost branches and, given a forge, open pull requests."""

    def __init__(self, repo, seed, forge=None):
        super().__init__(repo, seed)
        self.forge = forge
        self.pieces = {}
        """The id of each task's piece of work, by the task's slot, once a scan has seen it."""
        self.declared = {}
        self.pulls = {}
        self.recoverable = []

    def choices(self, task):
        if task.slot in self.pulls and task.fate != "landed":
            if task.fate == "declined":
                return {"gc": 1, "leave": 3}
            return {"update": 2, "merge_pull": 2, "decline": 1}
        choices = super().choices(task)
        if task.slot in self.pulls:
            del choices["reuse"]
        if task.fate == "open" and task.slot not in self.declared and not task.commits:
            choices["declare"] = 3
        if task.commits and self.declared.get(task.slot) == "running" and not task.edit:
            choices["report_done"] = 2
        if self.forge and task.fate == "open" and task.commits and not task.edit:
            choices["open_pull"] = 5
        if self.recoverable:
            choices["recover"] = 4
        if "rename" in choices:
            choices["rename"] = 1.5
        return choices

    def declare(self, task):
        task.tree.age = 0  # A task's commits are those made after it started.
        self._run(task, "start")
        self.declared[task.slot] = "running"

    def report_done(self, task):
        self._run(task, "done")
        self.declared[task.slot] = "done"

    def clean_up(self, task):
        tip, is_as_seen = task.tree.tip(), not task.since_scan
        super().clean_up(task)
        if task.fate == "lost" and task.was_seen and is_as_seen:
            self.recoverable.append((task, tip))

    def recover(self, _task):
        task, tip = self.recoverable.pop()
        self.repo.git("branch", task.name, tip)
        self.repo.git("worktree", "add", "-q", str(task.tree), task.name)
        task.fate, task.has_branch = "open", True
        task.since_scan.append("recover")

    def open_pull(self, task):
        self.repo.git("push", "-q", "origin", "main", task.name)
        self.pulls[task.slot] = self.forge.open(task.name)

    def update(self, task):
        self.random.choice((self.commit, self.amend))(task)
        self.repo.git("push", "-qf", "origin", task.name)

    def merge_pull(self, task):
        self.repo.git("push", "-q", "origin", "main")
        style = self.random.choice(("squash", "merge"))
        self.forge.merge(self.pulls[task.slot], style, delete=self.random.random() < 0.5)
        self.repo.git("pull", "-q", "--ff-only", "origin", "main")
        task.fate = "landed"

    def decline(self, task):
        self.forge.close(self.pulls[task.slot])
        task.fate = "declined"

    def leave(self, task):
        task.has_branch = False

    def _run(self, task, verb):
        words = ["task", verb, f"T-{task.slot}", "-C", str(task.tree)]
        done = CliRunner().invoke(landwatch, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output


def check(agents, earlier):
    """`earlier` has the ids of the pieces that had ended at the last check."""
    history = recorded()
    everything = [*history.ended, *history.open]
    story = "\n".join([*agents.log, *map(repr, everything)])
    by_id = {piece.id: piece for piece in everything}
    assert len(by_id) == len(everything), story

    for task in agents.tasks:
        if task.commits and task.fate == "open" and task.slot not in agents.pieces:
            own = [p for p in history.open if p.branch == task.name and p.tip == task.tree.tip()]
            assert len(own) == 1, f"{task.name} has {len(own)} pieces\n{story}"
            agents.pieces[task.slot] = own[0].id
        if task.slot in agents.pieces:
            assert agents.pieces[task.slot] in by_id, f"{task.name} has vanished\n{story}"
            piece = by_id[agents.pieces[task.slot]]
            fates = {task.fate}
            if task.fate in ("landed", "empty") and task.loss in agents.must | agents.may:
                fates.add("lost")  # It dropped some commits, and what landed was never seen.
            assert (piece.outcome or "open") in fates, f"{task.name}: {piece}\n{story}"
            assert task.fate != "open" or piece.subject == task.name, story
            if task.fate == "open" and task.slot in agents.pulls:
                assert piece.pull_request.number == agents.pulls[task.slot], story
            if task.fate == "open" and task.slot in agents.declared:
                assert piece.task == f"T-{task.slot}", story

    landed = [piece for piece in history.ended if piece.outcome == "landed"]
    assert {p.commit for p in landed} <= set(agents.repo.git("rev-list", "main").split()), story
    assert len(landed) <= sum(task.fate == "landed" for task in agents.tasks), story
    assert earlier <= {piece.id for piece in landed}, story
    alive = {task.name for task in agents.live if task.fate == "open"}
    for piece in history.open:
        assert piece.branch in alive or piece.task or {*piece.stashes} & {*agents.stashes}, story
    return {piece.id for piece in landed}


def play(agents, config, scans):
    landed, chance = set(), agents.random
    with ExitStack() as server:
        scan = None
        for _ in range(scans):
            for _ in range(chance.choice((1, 2, 3, 5))):
                agents.act()
            if scan is None or chance.random() < 0.4:
                server.close()
                if scan and chance.random() < 0.4:
                    agents.log.append("kill -9")
                    arguments = [agents.repo, config, str(chance.randint(1, 25))]
                    died = subprocess.run([sys.executable, "-c", DYING_SCAN, *arguments])
                    assert died.returncode == -signal.SIGKILL
                agents.log.append("restart")
                scan = server.enter_context(serving(agents.repo, None, config_file=config))
            report = scan()
            assert (report.ok, report.error) == (True, None)
            agents.scanned()
            landed = check(agents, landed)
    counted = sum(each.ended.get("landed", 0) for each in report.history.agents.values())
    assert counted == len(landed)


SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_piece_is_open_or_has_its_one_true_ending(repo, tmp_path, seed):
    play(DeclaringAgents(repo, seed), write_config(tmp_path, ""), scans=15)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_the_same_with_pull_requests(repo, seed):
    with GitHubStandIn.running(repo) as forge:
        repo.git("push", "-q", "origin", "main")
        play(DeclaringAgents(repo, seed, forge), Team(repo, forge).config, scans=15)
