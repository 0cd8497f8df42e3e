import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from support.bots import FeishuBot, WeComBot, variables
from support.commands import eventually, free_port, landwatch, running
from support.stack import Stack, program


def left_behind():
    return list(Path(os.environ["LANDWATCH_STATE_DIR"]).glob("drills/*"))


def links(output):
    return re.findall(r"^[ \dms]{7}  (\w+)", output, re.MULTILINE)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_drill_reaches_each_receiver_and_resolves_and_touches_nothing_else(repo, tmp_path):
    before = contents(repo.path)
    with FeishuBot() as bot, Stack(tmp_path, relayed=("feishu",)) as stack:
        stack.start()
        stack.serve(repo.path)
        stack.start_relay(variables("feishu", bot))

        done = landwatch("drill")

        assert done.returncode == 0, done.stdout + done.stderr
        name = re.search(r"landwatch-drill-\w+", done.stdout)[0]
        receivers = ["pagerduty", "slack", "feishu"]
        assert links(done.stdout) == [
            *("exporter", "scrape", "rule", "alertmanager", "route", *receivers),
            *("drill", "rule", "alertmanager", *receivers),
        ]
        assert len(stack.pagerduty.incidents(name)) == 1
        assert not stack.pagerduty.open_incidents(name)
        for state in ("FIRING", "RESOLVED"):
            assert stack.slack.messages(state, name)
            assert [text for text in bot.texts if state in text and name in text]
    assert not left_behind()
    assert contents(repo.path) == before


@pytest.mark.slow
def test_a_stall_drill_pages_for_its_own_scan_alone_on_a_stack_of_the_users_own(repo, tmp_path):
    with Stack(tmp_path) as stack:
        stack.start_prometheus()
        stack.start_alertmanager()
        stack.serve(repo.path, "--interval=3s")
        urls = {"LANDWATCH_PROMETHEUS_URL": stack.prometheus.url}

        done = landwatch("drill", "--stall", "--alertmanager.url", stack.alertmanager, env=urls)

        assert done.returncode == 0, done.stdout + done.stderr
        name = re.search(r"landwatch-drill-[\w-]+", done.stdout)[0]
        assert stack.pagerduty.incidents("LandwatchScanStale", name)
        assert not stack.pagerduty.incidents(str(repo.path))
        assert stack.slack.messages("RESOLVED", name)
    assert not left_behind()


def test_a_receiver_that_refuses_is_the_link_that_is_named(repo, tmp_path):
    with (
        FeishuBot() as bot,
        WeComBot() as other,
        Stack(tmp_path, relayed=("feishu", "wecom")) as stack,
    ):
        stack.start()
        stack.serve(repo.path)
        stack.start_relay(variables("feishu", bot, "wrong") | variables("wecom", other))

        done = landwatch("drill")
        assert done.returncode == 1
        assert "the first broken link is feishu" in done.stderr
        assert links(done.stdout)[-2:] == ["pagerduty", "slack"]

        # The failing bot was tried again and again, and the other heard of it once.
        name = re.search(r"landwatch-drill-\w+", done.stdout)[0]
        eventually(lambda: len(bot.refused) >= 3)
        assert len([text for text in other.texts if name in text and "FIRING" in text]) == 1

        # Alertmanager retries a 503 without calling it a failed notification.
        stack.pagerduty.status = 503
        done = landwatch("drill")
        assert done.returncode == 1
        assert "the first broken link is pagerduty" in done.stderr
    assert not left_behind()


@pytest.mark.slow
def test_an_interrupted_drill_clears_itself_away_and_its_page_resolves(repo, tmp_path):
    with Stack(tmp_path) as stack:
        stack.start()
        stack.serve(repo.path)
        with running("drill", "--stall", stdout=subprocess.PIPE) as drill:
            name = re.search(r"landwatch-drill-[\w-]+", drill.stdout.readline())[0]
            next(line for line in drill.stdout if "took the repository away" in line)
            drill.send_signal(signal.SIGSTOP)
            eventually(lambda: stack.pagerduty.open_incidents(name))
            drill.terminate()
            drill.send_signal(signal.SIGCONT)
            assert drill.wait() == 128 + signal.SIGTERM

        assert not left_behind()
        eventually(lambda: not stack.pagerduty.open_incidents(name))

        elsewhere = landwatch(
            *("drill", "--step-timeout=2s", f"--state-dir={tmp_path / 'other'}"),
            f"--exporter.url={stack.layout.exporters['host-a']}",
            f"--prometheus.url={stack.prometheus}",
            f"--alertmanager.url={stack.alertmanager}",
        )
        assert elsewhere.returncode == 1
        assert "the first broken link is exporter" in elsewhere.stderr
        assert "--state-dir" in elsewhere.stderr


@pytest.mark.slow
def test_a_route_that_leaves_out_the_pager_and_a_silence_are_each_named(repo, tmp_path):
    with Stack(tmp_path) as stack:
        file = stack.folder / "alertmanager.yml"
        config = yaml.safe_load(file.read_text())
        chat = {"matchers": ['repo=~"landwatch-drill-.+"'], "receiver": "landwatch-chat"}
        config["route"]["routes"].insert(0, chat)
        file.write_text(yaml.safe_dump(config))
        stack.start()
        stack.serve(repo.path)

        misrouted = landwatch("drill")
        amtool = [program("amtool"), f"--alertmanager.url={stack.alertmanager.url}"]
        silence = ["silence", "add", "severity=warning", "--author=test", "--comment=test"]
        subprocess.run([*amtool, *silence], check=True)
        silenced = landwatch("drill")

    assert (misrouted.returncode, silenced.returncode) == (1, 1)
    assert "link is route: the drill goes to landwatch-chat, which leaves out pagerduty" in (
        misrouted.stderr
    )
    assert "link is alertmanager: the alert is silenced" in silenced.stderr


def test_with_no_stack_running_the_drill_says_so_and_plants_nothing():
    unknown = landwatch("drill")
    closed = f"127.0.0.1:{free_port()}"
    stopped = landwatch("drill", "--prometheus.url", closed, "--alertmanager.url", closed)

    assert (unknown.returncode, stopped.returncode) == (1, 1)
    assert "landwatch up" in unknown.stderr
    assert "the first broken link is prometheus" in stopped.stderr
    assert not left_behind()
