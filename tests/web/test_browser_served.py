"""A real server's page in a browser: its commands in a shell, and Alertmanager's silences."""

import json
import os
import subprocess
import sys
import time

import pytest

from landwatch.model.times import format_time
from landwatch.system.http.client import request
from support.commands import eventually, landwatch
from support.stack import Stack
from support.web import serving


def test_a_row_s_commands_explain_take_and_close_it_with_the_server_s_settings(
    browser, repo, tmp_path
):
    def run(word):
        (command,) = (each for each in commands if word in each)
        path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-c", command],
            env=os.environ | {"PATH": path},
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode in (0, 1), done.stderr
        return done.stdout

    def shows(selector, words):
        browser.refresh()
        return any(words in text for text in browser.texts(selector))

    # It is in main, so only a command that keeps --trunk agrees with the page.
    name = "it's-$HOME"
    repo.git("branch", "dev")
    repo.branch(name)
    repo.squash(name)
    config = tmp_path / "my config.yml"
    config.write_text(f"repos: [{{path: '{repo}', name: app, ignore_branches: [main]}}]")
    flags = ("--config.file", config, "--trunk=dev", "--interval=1s")

    with serving(tmp_path / "log", *flags) as server:
        browser.open(server.url)
        assert browser.texts("#late .name") == [name]
        browser.find("#late summary").click()
        commands = browser.texts("#late code")

        assert "has not landed" in run("landwatch explain")
        run("landwatch take")
        eventually(lambda: shows("#late .tag", "taken by"))
        run("--false-alarm")
        eventually(lambda: shows("#closed h3", f"false alarm {name}"))
        assert browser.texts("#late .name") == []


@pytest.mark.slow
def test_a_real_silence_shows_on_both_pages_and_in_the_report(browser, repo, tmp_path, monkeypatch):
    repo.branch("codex/muted")
    repo.branch("loud")
    silence = {
        "matchers": [{"name": "agent", "value": "codex", "isRegex": False}],
        "startsAt": format_time(time.time()),
        "endsAt": format_time(time.time() + 600),
        "createdBy": "bo",
        "comment": "known",
    }
    with Stack(tmp_path) as stack:
        stack.start_alertmanager()
        url, headers = stack.alertmanager.url, {"Content-Type": "application/json"}
        assert (
            request(f"{url}/api/v2/silences", json.dumps(silence).encode(), headers).status == 200
        )
        monkeypatch.setenv("LANDWATCH_ALERTMANAGER_URL", url)
        with serving(tmp_path / "log", repo) as server:
            for path in ("/", "/work"):
                browser.open(server.url + path)
                assert browser.texts("#silences .name") == ['agent="codex"']
                assert browser.texts("li:has(.tag.warning) .name") == ["codex/muted"]
            assert 'Silences (1)\n  agent="codex"' in landwatch("report", repo).stdout
