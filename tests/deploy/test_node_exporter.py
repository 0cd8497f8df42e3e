"""The manual's crontab line, against Debian's own node_exporter."""

import re
import shlex
import subprocess

import pytest

from support.commands import PROJECT, eventually, free_port, landwatch
from support.stack import answers
from support.web import background, get
from tool_sources import call, private_apt


@pytest.mark.slow
def test_the_crontab_line_writes_where_debian_s_node_exporter_reads(repo, tmp_path):
    repo.branch("agent/login")
    manual = (PROJECT / "docs/deployment.md").read_text()
    line = re.search(r"^\*/5 .*/landwatch (.*) >/dev/null$", manual, re.M)[1]
    call(
        *private_apt("bookworm", tmp_path), "download", "prometheus-node-exporter", folder=tmp_path
    )
    call("dpkg-deb", "--extract", *tmp_path.glob("*.deb"), tmp_path / "root")
    program = tmp_path / "root/usr/bin/prometheus-node-exporter"
    usage = subprocess.check_output([program, "--help"], stderr=subprocess.STDOUT, text=True)
    default = re.search(r'--collector.textfile.directory="(.*?)"', usage)[1]
    unpacked, address = f"{tmp_path}/root{default}", f"127.0.0.1:{free_port()}"
    assert f"{default}/" in line

    assert landwatch(*shlex.split(line.replace(default, unpacked)), cwd=repo).returncode == 1

    only_textfile = ["--collector.disable-defaults", "--collector.textfile"]
    places = [f"--collector.textfile.directory={unpacked}", f"--web.listen-address={address}"]
    with background([program, *only_textfile, *places], tmp_path / "log"):
        eventually(lambda: answers(f"http://{address}/metrics"))
        metrics = get(f"http://{address}/metrics").text
    assert "\nnode_textfile_scrape_error 0\n" in metrics
    assert re.search(r'^landwatch_late_findings\{check="unmerged_branch".* 1$', metrics, re.M)
