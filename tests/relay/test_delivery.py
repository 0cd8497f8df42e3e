import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.bots import KEY, SECRET, STAND_INS, FeishuBot, SignedWebhook, WeComBot, variables
from support.commands import eventually, free_port
from support.relay import alert, notification, relay_with

BOTS = ("feishu", "dingtalk", "wecom")


@pytest.mark.parametrize("name", STAND_INS)
def test_a_message_is_signed_and_shaped_as_the_service_demands(monkeypatch, name):
    with STAND_INS[name]() as bot, relay_with(monkeypatch, variables(name, bot)) as relay:
        assert relay.send(name, notification(alert("功能/登录")))[0] == 200

        assert relay.metric("notifications_delivered_total", name) == 1
        assert relay.metric("notifications_failed_total", name) == 0
    assert bot.texts == [
        "landwatch [1 FIRING] LandwatchUnmergedBranch (warning) in app\n- 功能/登录 is not in trunk"
    ]


@pytest.mark.parametrize("name", STAND_INS)
def test_a_storm_is_one_short_message_with_the_total_and_the_newest(monkeypatch, name):
    storm = [alert(f"{'分支' * 30}-{number}") for number in range(1999)]
    storm.insert(1234, alert("<!channel>", minute=1))
    with STAND_INS[name]() as bot, relay_with(monkeypatch, variables(name, bot)) as relay:
        assert relay.send(name, notification(*storm))[0] == 200

    (text,) = bot.texts
    title, *listed, rest = text.splitlines()
    assert "2,000 FIRING" in title
    assert "!channel>" in listed[0]
    assert rest == f"... and {2000 - len(listed):,} more"
    assert "<" not in text


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("feishu", "LANDWATCH_FEISHU_SECRET"),
        ("dingtalk", "LANDWATCH_DINGTALK_SECRET"),
        ("webhook", "HTTP 401"),
    ],
)
def test_a_wrong_secret_is_a_counted_failure_that_names_the_fix(monkeypatch, caplog, name, said):
    with (
        STAND_INS[name]() as bot,
        relay_with(monkeypatch, variables(name, bot, "another")) as relay,
    ):
        status, answer = relay.send(name)

        assert (status, bot.texts) == (424, [])
        assert said in answer
        assert said in caplog.text
        assert relay.metric("notifications_failed_total", name) == 1
        assert relay.metric("last_delivery_success", name) == 0


@pytest.mark.parametrize("name", BOTS)
def test_only_a_code_of_zero_is_a_delivery_and_no_failure_tells_a_secret(monkeypatch, caplog, name):
    with STAND_INS[name]() as bot, relay_with(monkeypatch, variables(name, bot)) as relay:
        echo = f"{bot.url} {SECRET}"
        answers = [
            (200, json.dumps({"code": 7, "errcode": 7, "msg": echo, "errmsg": echo}), 424),
            (200, f"<html>Sign in to reach {echo}</html>", 424),
            (200, "", 424),
            (200, "[]", 424),
            (200, '{"code": null, "errcode": null}', 424),
            (302, echo, 424),
            (503, echo, 502),
        ]
        said = ""
        for status, body, expected in answers:
            bot.answer = status, body
            answer = relay.send(name)
            assert answer[0] == expected, body
            said += answer[1]
        assert relay.metric("notifications_failed_total", name) == len(bot.calls) == len(answers)
        assert relay.metric("notifications_delivered_total", name) == 0
        said += relay.call("GET", "/metrics")[1]

    assert "hush" not in said + caplog.text


def test_a_success_after_a_failure_shows_as_healthy_again(monkeypatch):
    with WeComBot() as bot, relay_with(monkeypatch, variables("wecom", bot)) as relay:
        assert relay.metric("last_delivery_success", "wecom") == 1
        bot.answer = 500, ""
        relay.send("wecom")
        assert relay.metric("last_delivery_success", "wecom") == 0

        bot.answer = None
        relay.send("wecom")
        assert relay.metric("last_delivery_success", "wecom") == 1


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_an_unreachable_service_is_retried_and_its_url_is_not_told(monkeypatch, caplog, scheme):
    url = f"{scheme}://user:hush@127.0.0.1:{free_port()}/{KEY}"
    with relay_with(monkeypatch, {"LANDWATCH_WEBHOOK_URL": url}) as relay:
        status, answer = relay.send("webhook")

    assert status == 502
    assert "connection refused" in answer
    assert "hush" not in answer + caplog.text


@pytest.mark.parametrize("name", BOTS)
def test_a_burst_stays_within_the_rate_and_the_rest_is_handed_back(monkeypatch, name):
    with STAND_INS[name]() as bot, relay_with(monkeypatch, variables(name, bot)) as relay:
        with ThreadPoolExecutor(30) as pool:
            statuses = list(pool.map(lambda _: relay.send(name)[0], range(30)))

        assert {200} <= set(statuses) <= {200, 503}
        assert len(bot.texts) == statuses.count(200)
        assert relay.metric("notifications_deferred_total", name) == statuses.count(503)
    assert bot.refused == []


@pytest.mark.parametrize(
    ("name", "code"),
    [("feishu", 11232), ("dingtalk", 130101), ("dingtalk", 660026), ("wecom", 45009)],
)
def test_a_bot_that_says_slow_down_is_left_alone(monkeypatch, name, code):
    with STAND_INS[name]() as bot, relay_with(monkeypatch, variables(name, bot)) as relay:
        bot.answer = bot.reply(code, "")

        assert [relay.send(name)[0] for _ in range(3)] == [502, 503, 503]
    assert len(bot.calls) == 1


@pytest.mark.parametrize(("words", "status"), [("too many request", 502), ("Bad Request", 424)])
def test_feishus_9499_is_throttling_only_when_it_says_so(monkeypatch, words, status):
    with STAND_INS["feishu"]() as bot, relay_with(monkeypatch, variables("feishu", bot)) as relay:
        bot.answer = bot.reply(9499, words)

        assert relay.send("feishu")[0] == status


def test_a_hung_destination_holds_up_no_other(monkeypatch):
    with (
        SignedWebhook() as hung,
        FeishuBot() as bot,
        relay_with(monkeypatch, variables("webhook", hung) | variables("feishu", bot)) as relay,
        ThreadPoolExecutor(20) as pool,
    ):
        hung.open.clear()
        calls = [pool.submit(relay.send, "webhook") for _ in range(20)]
        eventually(lambda: hung.calls)

        assert relay.send("feishu")[0] == 200
        assert not all(call.done() for call in calls)
        hung.open.set()
    assert len(bot.texts) == 1


def test_the_webhook_gets_the_alerts_as_data_and_the_urls_password(monkeypatch):
    with SignedWebhook() as hook:
        hook.url = hook.url.replace("//", "//me:p%40ss@")
        with relay_with(monkeypatch, variables("webhook", hook)) as relay:
            relay.send("webhook", notification(alert(status="resolved")))

    assert hook.headers["Authorization"] == "Basic bWU6cEBzcw=="
    assert (hook.last["version"], hook.last["status"], hook.last["total"]) == (1, "resolved", 1)
    assert hook.last["alerts"][0]["labels"] == alert()["labels"]
