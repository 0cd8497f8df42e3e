"""The places that install_tools.py gets programs from: Debian, releases, conda-forge and npm.

Each function raises one of FAILURES, with the cause, when its place cannot provide the program.
"""

import atexit
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import tarfile
import tempfile
import urllib.request
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import IO

FAILURES = (OSError, HTTPException, ValueError, KeyError, tarfile.TarError)
RELEASES = "https://github.com"
PROGRAMS = {"prometheus": ("prometheus", "promtool"), "alertmanager": ("alertmanager", "amtool")}
_DEBIAN_NAMES = {"prometheus": "prometheus", "alertmanager": "prometheus-alertmanager"}
_DEBIAN_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def call(*command: str | Path, folder: Path | None = None) -> str:
    if not shutil.which(command[0]):
        raise OSError(f"{command[0]} is not installed")
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise OSError(f"{Path(command[0]).name} failed: {done.stderr.strip()[-500:]}")
    return done.stdout


def put_program(file: Path, content: bytes) -> None:
    """Write it in one step, so that an interrupted run leaves nothing that looks installed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_bytes(content)
    draft.chmod(0o755)
    draft.replace(file)


def _put_launcher(file: Path, program: Path, redirection: str = "") -> None:
    line = f'exec {shlex.quote(str(program))} "$@" {redirection}'.rstrip()
    put_program(file, os.fsencode(f"#!/bin/sh\n{line}\n"))


def from_debian(project: str, suite: str, tools: Path) -> None:
    """Unpack the packages. Installing them would need root, and start a public service."""
    root = tools / f"debian-{suite}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        apt = _shared_apt(suite)
        call(*apt, "download", _DEBIAN_NAMES[project], folder=folder)
        (package,) = folder.glob("*.deb")
        # Prometheus 2's web pages use these, and Prometheus 3 has promtool in its own package.
        needs = call("dpkg-deb", "--field", package, "Depends")
        if more := re.findall(r"\b(?:libjs-[\w.-]+|fonts-[\w-]+|promtool)", needs):
            call(*apt, "download", *more, folder=folder)
        (root / "usr/share/prometheus").mkdir(parents=True, exist_ok=True)
        for package in folder.glob("*.deb"):
            call("dpkg-deb", "--extract", package, root)
    # A build from another suite may need a newer C library than this system has.
    call(root / "usr/bin" / _DEBIAN_NAMES[project], "--version")
    server, helper = PROGRAMS[project]
    _relocate(root, helper, tools / "bin" / helper)
    _relocate(root, _DEBIAN_NAMES[project], tools / "bin" / server)


@cache
def _shared_apt(suite: str) -> list[str]:
    """Reading a suite's list of packages takes seconds, so it is done once."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    return private_apt(suite, Path(folder))


def private_apt(suite: str, folder: Path) -> list[str]:
    """An apt-get that reads `suite` from this system's mirror and writes only to `folder`."""
    targets = call("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirror = re.search(r"^\S+/debian/$", targets, re.M)
    if not mirror or not os.path.exists(_DEBIAN_KEYRING):
        raise OSError("apt has no Debian mirror")
    (folder / "lists/partial").mkdir(parents=True)
    (folder / "sources.list").write_text(
        f"deb [signed-by={_DEBIAN_KEYRING}] {mirror[0]} {suite} main\n"
    )
    apt = [
        "apt-get",
        "-q",
        f"-oDir::Etc::SourceList={folder}/sources.list",
        "-oDir::Etc::SourceParts=",
        f"-oDir::State::Lists={folder}/lists",
        "-oDir::State::Status=/dev/null",
        f"-oDir::Cache={folder}",
        "-oAcquire::Languages=none",
    ]
    call(*apt, "update")
    return apt


def _relocate(root: Path, name: str, launcher: Path) -> None:
    """Debian's builds read their templates from a path that is compiled in and has no flag.

    That path is replaced by one of the same length, through a descriptor that the launcher opens.
    """
    built_in = b"/usr/share/prometheus"
    program = root / "usr/bin" / name
    moved = program.read_bytes().replace(built_in, b"/proc/self/fd/9".rjust(len(built_in), b"/"))
    put_program(program, moved)
    _put_launcher(launcher, program, "9<" + shlex.quote(str(root / "usr/share/prometheus")))


def _architecture() -> str:
    machine = platform.machine().lower()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def archive_name(project: str, version: str) -> str:
    return f"{project}-{version}.{platform.system().lower()}-{_architecture()}"


def gitea_name(version: str) -> str:
    system = "darwin-10.12" if platform.system() == "Darwin" else "linux"
    return f"gitea-{version}-{system}-{_architecture()}"


def _verified_download(base: str, name: str, checksums: str, into: IO[bytes]) -> None:
    with urllib.request.urlopen(f"{base}/{checksums}", timeout=30) as response:
        listing = response.read(1 << 20).decode()
    listed = re.search(rf"^([0-9a-f]{{64}}) [ *]{re.escape(name)}\r?$", listing, re.M)
    if not listed:
        raise ValueError(f"the release lists no checksum for {name}")
    with urllib.request.urlopen(f"{base}/{name}", timeout=30) as response:
        shutil.copyfileobj(response, into)
    into.seek(0)
    if hashlib.file_digest(into, "sha256").hexdigest() != listed[1]:
        raise ValueError(f"{name} does not match its checksum")
    into.seek(0)


def from_prometheus_release(project: str, version: str, tools: Path) -> None:
    base = f"{RELEASES}/prometheus/{project}/releases/download/v{version}"
    name = archive_name(project, version)
    with tempfile.TemporaryFile() as download:
        _verified_download(base, f"{name}.tar.gz", "sha256sums.txt", download)
        with tarfile.open(fileobj=download) as archive:
            for program in PROGRAMS[project]:
                if not (member := archive.extractfile(f"{name}/{program}")):
                    raise ValueError(f"{name}.tar.gz does not hold {program}")
                put_program(tools / "bin" / program, member.read())


def from_gitea_release(version: str, tools: Path) -> None:
    base, name = f"{RELEASES}/go-gitea/gitea/releases/download/v{version}", gitea_name(version)
    with tempfile.TemporaryFile() as download:
        _verified_download(base, name, f"{name}.sha256", download)
        put_program(tools / "bin/gitea", download.read())


def conda_environment(package: str, tools: Path, *options: str) -> Path:
    prefix = tools / package
    channel = ["--override-channels", "-cconda-forge"]
    call("micromamba", "create", "-qy", "-p", prefix, *channel, *options, package)
    return prefix


def from_conda_forge(program: str, tools: Path, *options: str) -> None:
    prefix = conda_environment(program, tools, *options)
    _put_launcher(tools / "bin" / program, prefix / "bin" / program)


def has_npm_packages(source: Path, folder: Path) -> bool:
    installed = folder / "installed.json"
    return installed.exists() and installed.read_bytes() == (source / "package.json").read_bytes()


def from_npm(source: Path, folder: Path, *options: str) -> None:
    """Install in `folder` what package.json in `source` lists."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(source / "package.json", folder)
    call("npm", "install", "--no-audit", "--no-fund", *options, folder=folder)
    shutil.copy(source / "package.json", folder / "installed.json")


def from_system(packages: list[str]) -> None:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        names = " ".join(packages)
        raise OSError(f"install them yourself (Debian: sudo apt-get install {names})")
    call("apt-get", "-q", "update")
    call("apt-get", "-qy", "install", "--no-install-recommends", *packages)
