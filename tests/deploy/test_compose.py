"""compose.yaml as Compose reads it. No container runs: each service's command runs natively."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

import pytest
import yaml

from landwatch.stack.programs import prometheus_command
from landwatch.system.http.address import Address
from support.commands import PROJECT, eventually, free_port
from support.receivers import Receiver, Slack
from support.repos import Repo
from support.stack import program, shorten
from support.web import background, get

NOBODY = "65534:65534"
ONE_SHOT = ("git-settings", "render")


@cache
def compose_command():
    path = os.pathsep.join([os.environ["PATH"], str(PROJECT / ".tools/bin")])
    for name, *words in (["docker", "compose"], ["docker-compose"]):
        if found := shutil.which(name, path=path):
            version = subprocess.run([found, *words, "version"], capture_output=True, text=True)
            if version.stdout.startswith("Docker Compose version"):
                return [found, *words]
    pytest.fail("Docker Compose 2 is not on PATH; `make test` installs it")


def compose_config(env_file=os.devnull, **variables):
    env = {name: text for name, text in os.environ.items() if not name.startswith("COMPOSE_")}
    command = [*compose_command(), f"--env-file={env_file}", "config", "--format", "json"]
    # Named, so that a developer's own compose.override.yaml is left out.
    env["COMPOSE_FILE"] = "compose.yaml"
    return subprocess.run(command, cwd=PROJECT, env=env | variables, capture_output=True, text=True)


def services(env_file=os.devnull, **variables):
    done = compose_config(env_file, **{"LANDWATCH_REPOS": "/srv/my code", **variables})
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout.replace("$$", "$"))["services"]


def mounts(service):
    return {mount["target"]: mount for mount in service.get("volumes", ())}


def test_one_variable_is_needed_and_is_enough():
    refused = compose_config()

    assert refused.returncode != 0
    assert "folder that holds your repositories" in refused.stderr
    assert set(services()) == {"exporter", "prometheus", "alertmanager", "grafana", *ONE_SHOT}


@pytest.mark.parametrize("destination", ["FEISHU_", "DINGTALK_", "WECOM_", "", None])
def test_the_example_env_starts_the_relay_only_for_a_destination(destination, tmp_path):
    setting = f"LANDWATCH_{destination}WEBHOOK_URL="
    example = (PROJECT / ".env.example").read_text()
    (tmp_path / ".env").write_text(example.replace(f"#{setting}", f"{setting}https://a.example"))

    assert ("relay" in services(tmp_path / ".env")) == (destination is not None)


def test_the_example_env_names_exactly_the_variables_that_are_read():
    read = re.findall(r"(?<!\$)\$\{(\w+)", (PROJECT / "compose.yaml").read_text())
    offered = re.findall(r"^#?(\w+)=", (PROJECT / ".env.example").read_text(), re.MULTILINE)

    assert set(offered) == set(read) - {"HOME", "XDG_CONFIG_HOME"}


def test_every_service_is_pinned_checked_restarted_and_only_on_loopback():
    stack = services(COMPOSE_PROFILES="relay")
    assert {stack.pop(name)["restart"] for name in ONE_SHOT} == {"no"}

    for service in stack.values():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"])
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"][0] == "CMD"
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        for mount in mounts(service).values():
            assert mount.get("read_only") or (mount["type"] == "volume" and mount["source"])
    assert re.search(r"FROM python:\d+\.\d+\.\d+-", (PROJECT / "Dockerfile").read_text())
    assert mounts(stack["exporter"])["/srv/my code"]["source"] == "/srv/my code"


def test_prometheus_has_the_limits_that_up_gives_it():
    command = prometheus_command("prometheus", Address("", 9090), "/prometheus")
    limits = {flag for flag in command if re.search("capacity|retention", flag)}

    assert len(limits) == 2
    assert limits <= set(services()["prometheus"]["command"])


def test_the_documented_override_mounts_worktrees_beside_the_repositories(tmp_path):
    manual = (PROJECT / "docs/deployment.md").read_text()
    (example,) = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    (tmp_path / "override.yaml").write_text(example)

    mounted = mounts(services(COMPOSE_FILE=f"compose.yaml:{tmp_path}/override.yaml")["exporter"])

    worktrees = f"{Path.home()}/.codex/worktrees"
    assert (mounted[worktrees]["source"], mounted[worktrees]["read_only"]) == (worktrees, True)
    assert "/srv/my code" in mounted


def test_secrets_reach_only_the_services_that_need_them():
    secrets = {"LANDWATCH_SLACK_WEBHOOK_URL": "hush-slack", "LANDWATCH_WEBHOOK_SECRET": "hush-sign"}
    stack = services(COMPOSE_PROFILES="relay", **secrets)

    def holders(text):
        return {name for name, service in stack.items() if text in json.dumps(service)}

    assert (holders("hush-slack"), holders("hush-sign")) == ({"render"}, {"relay"})
    assert holders("/rendered") == {"render", "relay", "prometheus", "alertmanager"}
    assert {stack[name]["user"] for name in holders("/rendered")} == {NOBODY}


def test_only_the_exporter_gets_a_forge_token_and_only_when_asked():
    stack = services(LANDWATCH_GITEA_TOKEN="hush-asked", GH_TOKEN="hush-shell")

    assert stack["exporter"]["environment"].pop("GITEA_TOKEN") == "hush-asked"
    assert "hush" not in json.dumps(stack)


def test_only_a_service_with_no_network_sees_the_home_folder():
    stack = services(COMPOSE_PROFILES="relay", LANDWATCH_HOME="/home/someone")

    (seeing,) = (service for service in stack.values() if "/home/someone" in json.dumps(service))
    assert seeing["network_mode"] == "none"
    assert mounts(seeing)["/home/someone"]["read_only"]


def test_grafana_is_told_not_to_call_out():
    settings = services()["grafana"]["environment"]
    calls = "REPORTING|UPDATE|NEWS|PREINSTALL|RETRIEVAL|GRAVATAR"

    switches = {name: value for name, value in settings.items() if re.search(calls, name)}
    assert len(switches) == 8
    assert all((value == "true") == ("DISABLE" in name) for name, value in switches.items())


def test_grafana_has_no_login_and_finds_its_files_and_prometheus():
    stack = services()
    settings, mounted = stack["grafana"]["environment"], mounts(stack["grafana"])

    def provisioned(kind):
        folder = Path(mounted[f"/etc/grafana/provisioning/{kind}"]["source"])
        return yaml.safe_load((folder / "landwatch.yml").read_text())

    assert settings["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    port = stack["prometheus"]["ports"][0]["target"]
    assert provisioned("datasources")["datasources"][0]["url"] == f"http://prometheus:{port}"
    folder = provisioned("dashboards")["providers"][0]["options"]["path"]
    assert Path(mounted[folder]["source"], "landwatch.json").is_file()
    assert settings["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"] == f"{folder}/landwatch.json"


class Native:
    """Puts folders in place of volumes, and loopback ports in place of the container network."""

    def __init__(self, stack, folder):
        self.stack, self.folder = stack, folder
        self.ports = {port: free_port() for port in ("10418", "10419", "9090", "9093")}

    def address(self, port):
        return f"127.0.0.1:{self.ports[port]}"

    def translate(self, name, text):
        host = r"(?:exporter|prometheus|alertmanager|relay|127\.0\.0\.1|(?<==))"
        text = re.sub(rf"{host}:({'|'.join(self.ports)})\b", lambda m: self.address(m[1]), text)
        for target, mount in mounts(self.stack[name]).items():
            source = str(self.folder / mount["source"])
            text = re.sub(f"(^|(?<==)){re.escape(target)}", source, text)
        return text

    def command(self, name):
        service = self.stack[name]
        default = ["landwatch"] if "build" in service else [program(name)]
        words = [*(service.get("entrypoint") or default), *service["command"]]
        return [self.translate(name, word) for word in words]

    def env(self, name):
        path = [Path(sys.executable).parent, PROJECT / "deploy/compose", os.environ["PATH"]]
        settings = self.stack[name].get("environment", {})
        own = {variable: self.translate(name, text) for variable, text in settings.items()}
        return own | {"PATH": os.pathsep.join(map(str, path))}

    def run(self, name, command=None):
        outside = {key: text for key, text in os.environ.items() if not key.startswith("GIT_")}
        return subprocess.run(
            command or self.command(name),
            env=outside | self.env(name),
            capture_output=True,
            text=True,
        )

    def is_healthy(self, name):
        _, *check = self.stack[name]["healthcheck"]["test"]
        return self.run(name, [self.translate(name, word) for word in check]).returncode == 0


def test_a_destination_without_the_relay_stops_the_start(tmp_path):
    stack = services(LANDWATCH_WEBHOOK_URL="http://127.0.0.1:9/")

    done = Native(stack, tmp_path).run("render")

    assert (done.returncode, "COMPOSE_PROFILES=relay" in done.stderr) == (2, True)


def scan_in_container(repo, home, tmp_path):
    """The findings' subjects, and what git-settings complained of."""
    stack = services(
        LANDWATCH_REPOS=str(repo.path.parent),
        LANDWATCH_USER=f"{os.getuid()}:{os.getgid()}",
        LANDWATCH_HOME=str(home),
        XDG_CONFIG_HOME="",
    )
    native = Native(stack, tmp_path / "volumes")
    copied = native.run("git-settings")
    assert copied.returncode == 0, copied.stderr
    scan = native.run("exporter", ["as-owner", "landwatch", "scan", "--json", str(repo)])
    (report,) = json.loads(scan.stdout)["repos"]
    assert report["ok"], report["error"]
    return {each["subject"] for each in report["findings"]}, copied.stderr


@pytest.mark.parametrize(
    "files",
    [
        {".config/git/ignore": ".DS_Store\n", ".config/git/config": "[core]\nautocrlf\n"},
        {
            ".gitconfig": "[include]\npath = dotfiles/git\n[http]\nextraHeader = hush\n",
            "dotfiles/git": "[core]\nexcludesFile = ~/my ignores\nattributesFile = ~/attributes\n",
            "my ignores": ".DS_Store\n",
            "attributes": "* text=auto\n",
        },
    ],
    ids=["default places", "named places"],
)
def test_what_git_calls_clean_on_the_host_is_clean_in_the_container(repo, tmp_path, files):
    home = Repo(tmp_path / "home")
    home.write(files)
    repo.commit({"lines.txt": "one\ntwo\n"})
    clean, dirty = repo.worktree("clean"), repo.worktree("dirty")
    clean.commit({"work.txt": "work\n"})
    clean.write({".DS_Store": "x", "lines.txt": "one\r\ntwo\r\n"})
    clean.git("-c", "core.autocrlf=true", "add", "lines.txt")
    dirty.write({"notes.txt": "x"})
    for worktree in (clean, dirty):
        worktree.idle()

    found, complaints = scan_in_container(repo, home, tmp_path)

    assert (str(dirty) in found, str(clean) in found, complaints) == (True, False, "")
    assert "hush" not in (tmp_path / "volumes/state/config/git/config").read_text()


def test_an_unreadable_ignore_file_is_named_and_another_owner_is_no_obstacle(repo, tmp_path):
    home = Repo(tmp_path / "home")
    home.write({".gitconfig": "[core]\nexcludesFile = /not/mounted\n"})
    repo.branch("agent/login")
    if os.getuid() == 0:  # as Docker Desktop may show it
        subprocess.run(["chown", "-R", "4321", repo], check=True)

    found, complaints = scan_in_container(repo, home, tmp_path)

    assert found == {"agent/login"}
    assert "/not/mounted, which cannot be read" in complaints


def test_the_services_carry_a_late_branch_to_slack_and_through_the_relay(repo, tmp_path):
    repo.branch("agent/login")
    with ExitStack() as held:
        slack, webhook = (held.enter_context(closing(kind())) for kind in (Slack, Receiver))
        stack = services(
            PROJECT / ".env.example",
            LANDWATCH_REPOS=str(repo.path.parent),
            LANDWATCH_USER=f"{os.getuid()}:{os.getgid()}",
            LANDWATCH_HOST="build-1",
            LANDWATCH_WEB_BEARER_TOKEN="a-token-for-the-exporter",
            LANDWATCH_SLACK_WEBHOOK_URL=slack.url,
            LANDWATCH_WEBHOOK_URL=webhook.url,
        )
        native = Native(stack, tmp_path / "volumes")
        rendering = native.run("render")
        assert rendering.returncode == 0, rendering.stderr
        shorten(native.folder / "rendered", minute=30)
        assert not native.is_healthy("exporter")

        servers = ("exporter", "relay", "alertmanager", "prometheus")
        for name in servers:
            log = tmp_path / f"{name}.log"
            held.enter_context(background(native.command(name), log, native.env(name)))

        eventually(lambda: slack.messages("agent/login", "build-1"))
        assert "http://localhost:10418/runbooks/" in json.dumps(slack.bodies)
        eventually(lambda: "agent/login" in json.dumps(webhook.bodies))
        assert [name for name in servers if not native.is_healthy(name)] == []
        doctor = native.run("exporter", ["as-owner", "landwatch", "doctor"])
        assert re.search(r"^ok .*Prometheus scrapes the exporter", doctor.stdout, re.MULTILINE)
        health = f"http://{native.address('10418')}/-/healthy"
        assert get(health, Host="exporter:10418").status == 200
        assert get(health, Host="evil.example").status == 403
