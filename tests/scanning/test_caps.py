"""Past a cap, landwatch says so, keeps what matters most, and stays within its memory."""

import hashlib
import json
import os
import resource
import subprocess
import zlib

import pytest

from landwatch.model.caps import MAX_CHANGED_FILES, MAX_FINDINGS
from support.commands import LANDWATCH
from support.repos import Repo

MEMORY = 400 << 20


def scan_in_little_memory(repo, tmp_path):
    """The report, the metrics and the warnings. The limit holds for each git process too."""
    command = [
        *LANDWATCH,
        "scan",
        "--json",
        "--timeout",
        "10m",
        "--textfile",
        tmp_path / "m.prom",
        repo,
    ]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY)),
    )
    (report,) = json.loads(done.stdout)["repos"]
    assert report["ok"], report["error"]
    return report, (tmp_path / "m.prom").read_text(), done.stderr


@pytest.mark.slow
def test_half_a_million_untracked_files(repo, tmp_path):
    agent = repo.worktree("agent")
    make_files(agent.path, 500_000)
    try:
        report, metrics, warnings = scan_in_little_memory(repo, tmp_path)
    finally:
        subprocess.run(["rm", "-rf", agent.path], check=True)
    assert report["findings"][0]["detail"] == f"over {MAX_CHANGED_FILES:,} uncommitted files"
    assert f'landwatch_cap_reached{{cap="changed_files",repo="{repo}"}} 1.0' in metrics
    assert "ignore_paths" in warnings


def make_files(folder, count):
    """Hard links, which are far quicker to make than files."""
    for number in range(count // 1000):
        (part := folder / str(number)).mkdir()
        (part / "0").touch()
        descriptor = os.open(part, os.O_RDONLY)
        for name in range(1, 1000):
            os.link("0", str(name), src_dir_fd=descriptor, dst_dir_fd=descriptor)
        os.close(descriptor)


def store_zeros(repo, megabytes, ending):
    """Write a blob straight into the object store, since `git add` would take much longer."""
    header = b"blob %d\0" % ((megabytes << 20) + len(ending))
    digest, packer = hashlib.sha1(), zlib.compressobj(1)
    packed = b""
    for part in (header, *[bytes(1 << 20)] * megabytes, ending):
        digest.update(part)
        packed += packer.compress(part)
    name = digest.hexdigest()
    repo.write({f".git/objects/{name[:2]}/{name[2:]}": packed + packer.flush()})
    return name


def commit_blob(repo, branch, parent, blob):
    tree = repo.git("mktree", stdin=f"100644 blob {blob}\tmodel.bin\n")
    repo.git(
        "update-ref",
        f"refs/heads/{branch}",
        repo.git("commit-tree", "-m", branch, "-p", parent, tree),
    )


@pytest.mark.slow
def test_a_gigabyte_on_a_branch(tmp_path):
    source = Repo.create(tmp_path / "source")
    source.commit({"file.txt": None, "model.bin": "small"})
    source.git("config", "core.bare", "true")
    (source.path / ".git/index").unlink()
    repo = Repo(source.path / ".git")
    huge, small = store_zeros(source, 1024, b""), store_zeros(source, 0, b"other")
    commit_blob(repo, "open", "main", huge)
    assert scan_in_little_memory(repo, tmp_path)[0]["findings"][0]["detail"] == "1 commit, 1 file"

    commit_blob(repo, "main", "main", small)
    report, metrics, _ = scan_in_little_memory(repo, tmp_path)
    assert "cannot tell: model.bin is over 32 MiB" in report["findings"][0]["detail"]
    assert f'landwatch_cap_reached{{cap="file_size",repo="{source}"}} 1.0' in metrics

    commit_blob(repo, "main", "main", huge)
    assert scan_in_little_memory(repo, tmp_path)[0]["findings"] == []


def test_more_findings_than_are_exported(repo, tmp_path):
    young, old = repo.branch("young", age=0), repo.branch("old")
    names = [f"{young} refs/heads/a{number:05}\n" for number in range(MAX_FINDINGS)]
    repo.write({".git/packed-refs": "".join([*names, f"{old} refs/heads/z\n"])})
    report, metrics, warnings = scan_in_little_memory(repo, tmp_path)
    assert len(report["findings"]) == MAX_FINDINGS + 3
    assert metrics.count("\nlandwatch_finding_age_seconds{") == MAX_FINDINGS
    assert 'subject="z"' in metrics
    assert f'landwatch_late_findings{{check="unmerged_branch",repo="{repo}"}} 2.0' in metrics
    assert f'landwatch_cap_reached{{cap="findings",repo="{repo}"}} 1.0' in metrics
    assert "late ones first" in warnings
