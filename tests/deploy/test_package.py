"""The package, built from a copy of the checkout and installed away from it."""

import shutil
import subprocess
import sys
import sysconfig
import tarfile
import zipfile

import pytest

from landwatch import __version__
from support.commands import PROJECT, eventually, free_port
from support.repos import Repo
from support.web import background, get

METADATA = {"LICENSE", "README.md", "pyproject.toml"}
STRAYS = (
    ".env",
    "alertmanager/slack-url",
    "alertmanager/secrets.yml",
    "docs/runbooks/notes.txt",
    "exporter/landwatch/.env",
    "exporter/landwatch/web/page/token",
    "grafana/provisioning/datasources/private.yml",
    "rules/site.rules.yml",
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(*folders):
    found = (file for folder in folders for file in (PROJECT / folder).rglob("*") if file.is_file())
    names = (str(file.relative_to(PROJECT)) for file in found)
    return {name for name in names if "__pycache__" not in name and "/tests/" not in name}


def shipped_files():
    return files_in("rules", "alertmanager", "grafana", "docs/runbooks")


@pytest.fixture
def source(tmp_path):
    """What .dockerignore lets through, which so has to be enough to build from."""
    rules = (PROJECT / ".dockerignore").read_text().splitlines()
    for allowed in (rule[1:] for rule in rules if rule.startswith("!")):
        for path in PROJECT.glob(allowed):
            copy = tmp_path / "source" / path.relative_to(PROJECT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                shutil.copytree(path, copy, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(path, copy)
    return Repo(tmp_path / "source")


def build(source):
    """Return the sdist, and the wheel that was built from it."""
    dist = source.path.with_name("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", dist, source)
    return next(dist.glob("*.tar.gz")), next(dist.glob("*.whl"))


def test_the_archives_hold_every_shipped_file_and_no_secret_or_stray_one(source):
    source.write(dict.fromkeys(STRAYS, "hush"))
    package = files_in("exporter")

    sdist, wheel = build(source)

    with tarfile.open(sdist) as archive:
        in_sdist = {name.partition("/")[2] for name in archive.getnames()}
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = set(archive.namelist())
    about = {name for name in in_wheel if ".dist-info/" in name}
    assert in_sdist == package | shipped_files() | METADATA | {"PKG-INFO"}
    assert in_wheel - about == {
        *(name.removeprefix("exporter/") for name in package),
        *(f"landwatch/_shipped/{name}" for name in shipped_files()),
    }
    assert any(name.endswith("/LICENSE") for name in about)


def from_wheel(source, venv):
    return ["-c", PROJECT / "constraints.txt", build(source)[1]]


def from_git(source, venv):
    """The wheel shows that the declared dependencies are enough, so this borrows the tests' own."""
    source.git("init", "-q")
    source.commit()
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return [
        "--no-deps",
        "--no-build-isolation",
        "--ignore-installed",
        f"git+{source.path.as_uri()}",
    ]


@pytest.mark.parametrize("package", [from_wheel, pytest.param(from_git, marks=pytest.mark.slow)])
def test_an_installed_copy_scans_renders_and_comes_up(package, source, repo, tmp_path):
    repo.branch("agent/login")
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip = (sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile")
    run(*pip, *package(source, venv))
    shutil.rmtree(source)
    landwatch = venv / "bin/landwatch"

    assert run(landwatch, "--version") == f"landwatch {__version__}\n"
    scan = subprocess.run([landwatch, "scan"], cwd=repo, capture_output=True, text=True)
    assert (scan.returncode, "agent/login" in scan.stdout) == (1, True), scan.stderr
    run(landwatch, "render", "rendered", cwd=tmp_path)
    assert "LandwatchUnmergedBranch" in (tmp_path / "rendered/landwatch.rules.yml").read_text()

    log = tmp_path / "up.log"
    addresses = {name: f"127.0.0.1:{free_port()}" for name in ("web", "prometheus", "alertmanager")}
    flags = [f"--{name}.listen-address={address}" for name, address in addresses.items()]
    with background([landwatch, "up", *flags], log, cwd=repo) as up:
        eventually(lambda: up.poll() is not None or "Scanned 1 repository" in log.read_text())
        assert "agent/login" in get(f"http://{addresses['web']}/").text
        assert get(f"http://{addresses['web']}/runbooks/Watchdog").status == 200
        rules = get(f"http://{addresses['prometheus']}/api/v1/rules")
        assert "LandwatchUnmergedBranch" in rules.text
    assert up.returncode == 0
