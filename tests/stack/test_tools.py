"""`make run`, and obtaining a release archive from a stand-in for the projects' download site."""

import hashlib
import io
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import install_tools
import tool_sources
from install_tools import CURRENT
from support.commands import PROJECT

VERSION = CURRENT.versions["alertmanager"]
NAME = tool_sources.archive_name("alertmanager", VERSION)


def script(output):
    return f"#!/bin/sh\necho {output}\n".encode()


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The folder that is served as the download site, to a machine without apt or micromamba."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setattr(tool_sources, "RELEASES", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("PATH", "")
        yield tmp_path / "site"
        server.shutdown()


@pytest.fixture
def release(site):
    folder = site / f"prometheus/alertmanager/releases/download/v{VERSION}"
    folder.mkdir(parents=True)
    archive, sums = folder / f"{NAME}.tar.gz", folder / "sha256sums.txt"
    with tarfile.open(archive, "w:gz") as tar:
        for program in ("alertmanager", "amtool", "LICENSE"):
            member = tarfile.TarInfo(f"{NAME}/{program}")
            member.size = len(script(program))
            tar.addfile(member, io.BytesIO(script(program)))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    sums.write_text(f"{'0' * 64}  another.tar.gz\n{digest}  {archive.name}\n")
    return SimpleNamespace(archive=archive, sums=sums)


def test_make_run_gets_a_current_release_of_what_is_missing_and_keeps_the_rest(tmp_path, release):
    programs = tmp_path / "tools/bin"
    tool_sources.put_program(programs / "prometheus", script("version 2.42.0"))

    assert all(install_tools.for_run(programs.parent))

    assert {file.name: subprocess.check_output([file]) for file in programs.iterdir()} == {
        "alertmanager": b"alertmanager\n",
        "amtool": b"amtool\n",
        "prometheus": b"version 2.42.0\n",
    }


@pytest.mark.parametrize(
    ("printed", "current"),
    [("2.53.3", False), ("3.4.9", False), ("3.5.0", True), ("3.15.1", True), ("unknown", False)],
)
def test_the_tests_do_not_settle_for_an_older_prometheus(tmp_path, printed, current):
    tool_sources.put_program(tmp_path / "prometheus", script(f"prometheus, version {printed}"))

    assert install_tools.is_at_least("3.5.3", tmp_path / "prometheus", "--version") == current


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda release: release.archive.write_bytes(b"other"), "does not match its checksum"),
        (lambda release: release.sums.write_text("<html>"), "lists no checksum"),
        (lambda release: release.sums.unlink(), "404"),
    ],
)
def test_an_archive_that_cannot_be_verified_is_not_installed(
    tmp_path, release, capsys, spoil, cause
):
    spoil(release)

    assert not install_tools.obtain_from_pair("alertmanager", CURRENT, tmp_path / "tools")

    assert cause in capsys.readouterr().err.partition("Could not obtain alertmanager")[2]
    assert not (tmp_path / "tools").exists()


def test_gitea_comes_from_its_own_release(tmp_path, site):
    folder, name = (
        site / "go-gitea/gitea/releases/download/v1.2.3",
        tool_sources.gitea_name("1.2.3"),
    )
    tool_sources.put_program(folder / name, script("gitea"))
    digest = hashlib.sha256(script("gitea")).hexdigest()
    (folder / f"{name}.sha256").write_text(f"{digest}  {name}\n")

    tool_sources.from_gitea_release("1.2.3", tmp_path)

    assert subprocess.check_output([tmp_path / "bin/gitea"]) == b"gitea\n"


@pytest.mark.parametrize(
    ("written", "passed"),
    [
        ('/my code/it\'s $(info x) `id` "app" *', ['/my code/it\'s $(info x) `id` "app" *']),
        ("~/my app", ["/home/someone/my app"]),
        ("", []),
    ],
)
def test_make_run_passes_the_path_on_as_one_word(tmp_path, written, passed):
    for name, script in (("python", "true"), ("landwatch", 'printf "%s\\n" "$@"')):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    make = ["make", "-s", "-o", ".venv/installed", "run", f"BIN={tmp_path}", f"REPO={written}"]

    output = subprocess.check_output(
        make, cwd=PROJECT, env={"HOME": "/home/someone", "PATH": "/usr/bin:/bin"}, text=True
    )

    assert output.splitlines() == ["up", "--", *passed]
