"""The public metrics. After a deliberate change: UPDATE_GOLDEN=1 pytest tests/metrics"""

import os
import pkgutil
import re
import subprocess
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace
from prometheus_client import CollectorRegistry, generate_latest

import landwatch.metrics
from landwatch import __version__
from landwatch.metrics import findings as metrics
from landwatch.metrics import tasks as task_metrics
from landwatch.metrics.families import PREFIX
from landwatch.model.declared import DeclaredSummary, JobStatus, Run
from landwatch.model.history import AlarmEnding, HistorySummary
from landwatch.model.report import (
    FetchStatus,
    Finding,
    RepoReport,
    Report,
    SelfTest,
    WorktreeUsage,
)
from landwatch.system.shipped import shipped
from support.stack import program

GOLDEN = Path(__file__).with_name("exposition.txt")
NOW = 1_000_000
NAMES = {PREFIX + name for name in metrics.GAUGES | task_metrics.GAUGES}
ALL_NAMES = {
    PREFIX + name + suffix
    for module in pkgutil.iter_modules(landwatch.metrics.__path__, "landwatch.metrics.")
    for table, suffix in {"GAUGES": "", "COUNTERS": "_total", "HISTOGRAMS": ""}.items()
    for name in getattr(import_module(module.name), table, ())
}


def finding(check, subject, age, **more):
    return Finding(check=check, subject=subject, since=NOW - age, limit=3600, detail="", **more)


APP = RepoReport(
    name="app",
    path="/srv/app",
    ok=True,
    scanned_at=NOW - 10,
    duration=0.25,
    checks=("unmerged_branch", "awaiting_merge", "dirty_worktree", "unlanded_task"),
    findings=(
        finding("unmerged_branch", "agent/login", 7200, labels={"team": "identity"}),
        finding("awaiting_merge", 'agent/"搜索"\\xff', 60),
        finding("dirty_worktree", "/srv/wt\n1", 4000, branch="agent/login"),
        finding("unlanded_task", "docs", 5000, branch="agent/docs", taken_until=NOW + 600),
    ),
    history=HistorySummary(
        endings={"": AlarmEnding(check="unmerged_branch", subject="agent/sso", outcome="landed")}
    ),
    covered=(finding("unmerged_branch", "agent/docs", 5100),),
    worktrees=(
        WorktreeUsage(path="/srv/wt\n1", branch="agent/login", reclaimable=False, size=1000),
        WorktreeUsage(path="/srv/done", branch=None, reclaimable=True, size=500),
        WorktreeUsage(path="/srv/unmeasured", branch=None, reclaimable=True),
    ),
    declared=DeclaredSummary(
        by_state={"done": 1, "verified": 3},
        done_to_landed={"median": 60, "p90": 600, "max": 900},
        first_attempt_success=0.75,
        tokens_per_verified=1200,
        cost_per_verified=0.5,
        jobs=(
            JobStatus(
                name="digest",
                succeeded_at=NOW - 90,
                running=False,
                latest=Run(id="1", started_at=NOW - 100, ended_at=NOW - 90, outcome="success"),
            ),
        ),
    ),
    fetch=FetchStatus(NOW - 500, "refused"),
    caps={"file_size": "a file is too large"},
    skipped_ledger_lines=2,
    labels={"team": "web"},
    pile_up=3,
    escalate_after=14400,
)
REPORT = Report(
    repos=(APP, RepoReport(name="pending", path="/srv/pending")),
    interval=60,
    git_version="2.39.5",
    self_test=SelfTest(NOW - 100, {"unmerged_branch": True, "lost_work": False}),
    config_loaded_at=NOW - 1000,
)


def exposition(report=REPORT, now=NOW):
    registry = CollectorRegistry()
    registry.register(metrics.ReportCollector(lambda: report, lambda: now))
    registry.register(task_metrics.TaskCollector(lambda: report))
    return generate_latest(registry).decode().replace(f'"{__version__}"', '"VERSION"')


def test_the_exposition_is_the_golden_one_and_has_every_metric():
    if os.environ.get("UPDATE_GOLDEN"):
        GOLDEN.write_text(exposition(), encoding="utf-8")
    assert exposition() == GOLDEN.read_text(encoding="utf-8")
    assert set(re.findall(r"^# TYPE (\w+)", exposition(), re.M)) == NAMES


def test_promtool_finds_nothing_wrong():
    check = [program("promtool"), "check", "metrics"]
    done = subprocess.run(check, input=exposition().encode(), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_a_text_file_promises_no_self_test():
    assert "self_test" not in exposition(replace(REPORT, self_test=None))


def test_ages_and_lateness_move_between_scans():
    later = exposition(now=NOW + 3600)
    assert 'landwatch_late_findings{check="awaiting_merge",repo="app",team="web"} 1.0' in later
    assert '{branch="agent/login",repo="app",team="identity"} 10800.0' in later


def test_past_the_cap_the_newest_late_findings_are_kept_and_the_count_stays_true(monkeypatch):
    monkeypatch.setattr(metrics, "MAX_FINDINGS", 2)
    ages = {"early": 10, "oldest": 9000, "late": 5000, "later": 4000}
    findings = tuple(finding("unmerged_branch", name, age) for name, age in ages.items())

    text = exposition(replace(REPORT, repos=(replace(APP, findings=findings),)))

    assert re.findall(r'finding_age_seconds.*subject="(\w+)"', text) == ["later", "late"]
    assert 'landwatch_late_findings{check="unmerged_branch",repo="app",team="web"} 3.0' in text


def test_the_docs_list_exactly_these_metrics_and_the_rules_use_no_other():
    def named_in(path, pattern):
        names = re.findall(pattern, shipped(path).read_text(), re.M)
        return {name for name in names if not name.startswith("landwatch_relay_")}

    assert named_in("docs/metrics.md", r"^\| `(landwatch_\w+)") == ALL_NAMES
    assert named_in("rules/landwatch.rules.yml", r"\blandwatch_\w+") <= ALL_NAMES
