"""Obtains the programs that `make run` and `make test` need and PATH lacks.

    python scripts/install_tools.py run|test

They go into .tools/bin. Only the tests' system packages are installed outside it.
"""

import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import urllib.request
from http.client import HTTPException
from pathlib import Path

RELEASES = "https://github.com/prometheus"
# The release lines that Debian 12 has, and so the ones that the tests exercise.
VERSIONS = {"prometheus": "2.42.0", "alertmanager": "0.25.1"}
PROGRAMS = {"prometheus": ("prometheus", "promtool"), "alertmanager": ("alertmanager", "amtool")}
DEBIAN_NAMES = {"prometheus": "prometheus", "alertmanager": "prometheus-alertmanager"}
# Each program that the tests run, and its Debian package.
SYSTEM_PACKAGES = {
    "chromium": "chromium",
    "git-lfs": "git-lfs",
    "node": "nodejs",
    "npm": "npm",
    "ps": "procps",
    "fish": "fish",
    "zsh": "zsh",
}
if sys.platform == "linux":
    SYSTEM_PACKAGES["systemd-analyze"] = "systemd"
_OTHER_NAMES = {
    "alertmanager": ["prometheus-alertmanager"],
    "chromium": ["chromium-browser", "google-chrome"],
}
_FAILURES = (OSError, HTTPException, ValueError, KeyError, tarfile.TarError)


def is_present(program: str, tools: Path) -> bool:
    path = os.pathsep.join([os.environ.get("PATH", ""), str(tools / "bin")])
    return any(shutil.which(name, path=path) for name in [program, *_OTHER_NAMES.get(program, [])])


def call(*command: str | Path, folder: Path | None = None) -> str:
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
    """In one step, so that an interrupted run leaves nothing that looks installed."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_suffix(".draft")
    draft.write_bytes(content)
    draft.chmod(0o755)
    draft.replace(file)


def from_debian(project: str, tools: Path) -> None:
    """Unpack, because installing needs root and starts a service on every interface."""
    if not shutil.which("apt-get"):
        raise OSError("this system has no apt-get")
    root = tools / "debian"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "lists" / "partial").mkdir(parents=True)
        apt = ["apt-get", "-q", f"-oDir::State::Lists={folder}/lists", f"-oDir::Cache={folder}"]
        call(*apt, "update")
        call(*apt, "download", DEBIAN_NAMES[project], folder=folder)
        (package,) = folder.glob("*.deb")
        # Prometheus's web pages use these, and newer releases package promtool by itself.
        needs = call("dpkg-deb", "--field", package, "Depends")
        if more := re.findall(r"\b(?:libjs-[\w.-]+|fonts-[\w-]+|promtool)", needs):
            call(*apt, "download", *more, folder=folder)
        root.mkdir(parents=True, exist_ok=True)
        for package in folder.glob("*.deb"):
            call("dpkg-deb", "--extract", package, root)
    server, helper = PROGRAMS[project]
    _relocate(root, DEBIAN_NAMES[project], tools / "bin" / server)
    _relocate(root, helper, tools / "bin" / helper)


def _relocate(root: Path, name: str, launcher: Path) -> None:
    """Debian's builds read their templates from a path that is compiled in and has no flag.

    It is replaced by one of the same length, through a descriptor that the launcher opens.
    """
    built_in = b"/usr/share/prometheus"
    program = root / "usr/bin" / name
    moved = program.read_bytes().replace(built_in, b"/proc/self/fd/9".rjust(len(built_in), b"/"))
    put_program(program, moved)
    words = [shlex.quote(str(path)) for path in (program, root / "usr/share/prometheus")]
    (root / "usr/share/prometheus").mkdir(parents=True, exist_ok=True)
    put_program(launcher, os.fsencode('#!/bin/sh\nexec {} "$@" 9<{}\n'.format(*words)))


def archive_name(project: str) -> str:
    machine = platform.machine().lower()
    machine = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    return f"{project}-{VERSIONS[project]}.{platform.system().lower()}-{machine}"


def from_release(project: str, tools: Path, releases: str = RELEASES) -> None:
    """Nothing is unpacked unless it matches the checksum that the release lists."""
    base, name = (
        f"{releases}/{project}/releases/download/v{VERSIONS[project]}",
        archive_name(project),
    )
    with urllib.request.urlopen(f"{base}/sha256sums.txt", timeout=30) as response:
        listing = response.read(1 << 20).decode()
    listed = re.search(rf"^([0-9a-f]{{64}}) [ *]{re.escape(name)}\.tar\.gz\r?$", listing, re.M)
    if not listed:
        raise ValueError(f"the release lists no checksum for {name}.tar.gz")
    with tempfile.TemporaryFile() as download:
        with urllib.request.urlopen(f"{base}/{name}.tar.gz", timeout=30) as response:
            shutil.copyfileobj(response, download)
        download.seek(0)
        if hashlib.file_digest(download, "sha256").hexdigest() != listed[1]:
            raise ValueError(f"{name}.tar.gz does not match its checksum")
        download.seek(0)
        with tarfile.open(fileobj=download) as archive:
            for program in PROGRAMS[project]:
                if not (member := archive.extractfile(f"{name}/{program}")):
                    raise ValueError(f"{name}.tar.gz does not hold {program}")
                put_program(tools / "bin" / program, member.read())


def from_conda_forge(package: str, tools: Path) -> None:
    if not shutil.which("micromamba"):
        raise OSError("micromamba is not on PATH")
    prefix = tools / package
    call(
        "micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-cconda-forge", package
    )


def compose_from_conda_forge(package: str, tools: Path) -> None:
    """Debian 12's is version 1, which cannot read compose.yaml."""
    from_conda_forge(package, tools)
    program = shlex.quote(str(tools / package / "bin" / package))
    put_program(tools / "bin" / package, os.fsencode(f'#!/bin/sh\nexec {program} "$@"\n'))


def from_system(packages: str, _tools: Path) -> None:
    if not shutil.which("apt-get") or os.geteuid() != 0:
        raise OSError(f"install them yourself (Debian: sudo apt-get install {packages})")
    call("apt-get", "-q", "update")
    call("apt-get", "-qy", "install", "--no-install-recommends", *packages.split())


def obtain(what: str, tools: Path, *sources) -> bool:
    print(f"Obtaining {what} ...", flush=True)
    causes = []
    for source in sources:
        try:
            source(what, tools)
            return True
        except _FAILURES as error:
            causes.append(str(error))
    print(f"Could not obtain {what}: {'; '.join(causes)}", file=sys.stderr)
    return False


def has_compose(tools: Path) -> bool:
    for command in (["docker", "compose"], ["docker-compose"], [tools / "bin/docker-compose"]):
        try:
            if not call(*command, "version", "--short").startswith("1."):
                return True
        except OSError:
            continue
    return False


def main(purpose: str, tools: Path) -> int:
    obtained = [
        obtain(project, tools, from_debian, from_release)
        for project, programs in PROGRAMS.items()
        if not all(is_present(each, tools) for each in programs[: 1 if purpose == "run" else 2])
    ]
    if purpose == "run":
        return 0  # `landwatch up` runs the exporter without them, and says what that means.
    if missing := [name for each, name in SYSTEM_PACKAGES.items() if not is_present(each, tools)]:
        obtained.append(obtain(" ".join(missing), tools, from_system))
    if not has_compose(tools):
        obtained.append(obtain("docker-compose", tools, compose_from_conda_forge))
    if not os.environ.get("GIT_CURRENT") and not (tools / "git/bin/git").exists():
        obtain("git", tools, from_conda_forge)
    return 0 if all(obtained) else 1


if __name__ == "__main__":
    if sys.argv[1:] not in (["run"], ["test"]):
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(__file__).resolve().parents[1] / ".tools"))
