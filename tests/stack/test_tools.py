"""`make run`, and obtaining a release archive from a stand-in for the projects' download site."""

import hashlib
import io
import runpy
import subprocess
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from support.commands import PROJECT

installer = SimpleNamespace(**runpy.run_path(PROJECT / "scripts/install_tools.py"))
NAME = installer.archive_name("alertmanager")


@pytest.fixture
def release(tmp_path):
    folder = tmp_path / f"site/alertmanager/releases/download/v{installer.VERSIONS['alertmanager']}"
    folder.mkdir(parents=True)
    archive, sums = folder / f"{NAME}.tar.gz", folder / "sha256sums.txt"
    with tarfile.open(archive, "w:gz") as tar:
        for program in ("alertmanager", "amtool", "LICENSE"):
            content = f"#!/bin/sh\necho {program}\n".encode()
            member = tarfile.TarInfo(f"{NAME}/{program}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    sums.write_text(f"{'0' * 64}  another.tar.gz\n{digest}  {archive.name}\n")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        source = partial(installer.from_release, releases=f"http://127.0.0.1:{server.server_port}")
        yield SimpleNamespace(archive=archive, sums=sums, source=source)
        server.shutdown()


def test_without_apt_a_verified_release_is_installed(tmp_path, release, monkeypatch):
    monkeypatch.setenv("PATH", "")
    tools = tmp_path / "tools"

    assert installer.obtain("alertmanager", tools, installer.from_debian, release.source)

    assert sorted(file.name for file in (tools / "bin").iterdir()) == ["alertmanager", "amtool"]
    assert subprocess.check_output([tools / "bin/amtool"]) == b"amtool\n"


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

    assert not installer.obtain("alertmanager", tmp_path / "tools", release.source)

    assert cause in capsys.readouterr().err.partition("Could not obtain alertmanager")[2]
    assert not (tmp_path / "tools").exists()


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
