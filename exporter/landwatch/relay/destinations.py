"""Each place that the relay delivers to. No error quotes an answer, which may echo a secret."""

import base64
import contextlib
import hmac
import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar
from urllib.parse import urlencode, urlsplit

import msgspec

from landwatch.config.secrets import read_secret
from landwatch.model.errors import UsageError
from landwatch.model.times import MINUTE
from landwatch.relay.message import Notification, compose
from landwatch.relay.rate_limit import Rate
from landwatch.relay.settings import DESTINATIONS
from landwatch.system.http.client import UnreachableError, checked_url, request

COMMAND_TIMEOUT = 10.0
_MAX_ANSWER_BYTES = 1 << 16


class DeliveryError(Exception):
    """A destination did not take a message."""

    def __init__(self, cause: str, *, retry_in: float | None = None) -> None:
        super().__init__(cause)
        self.retry_in = retry_in
        """How long to leave the destination alone; unset when trying again soon is no use."""


class Destination(ABC):
    """Somewhere that a notification can be delivered as text."""

    max_bytes: ClassVar[int] = 4000
    rates: ClassVar[tuple[Rate, ...]] = ()
    """A little under the published limits, since the service counts by its own clock."""

    def deliver(self, notification: Notification) -> None:
        self._send(compose(notification, self.max_bytes), notification)

    @abstractmethod
    def _send(self, text: str, notification: Notification) -> None: ...


class _Service(Destination):
    """A destination that takes JSON over HTTP."""

    def __init__(self, url: str, secret: str | None = None) -> None:
        self._url = url
        self._secret = secret

    def _post(self, url: str, body: bytes, headers: Mapping[str, str] | None = None) -> bytes:
        sent = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
        try:
            answer = request(url, body, sent, _MAX_ANSWER_BYTES)
        except UnreachableError as error:
            raise DeliveryError(f"{error}; check the URL and the network", retry_in=0) from None
        self._check_body(answer.body)
        if answer.status == 429:
            raise DeliveryError("HTTP 429: too many messages", retry_in=10)
        if answer.status >= 500:
            raise DeliveryError(f"HTTP {answer.status}: the service is failing", retry_in=0)
        if answer.status >= 300:
            raise DeliveryError(f"HTTP {answer.status}; check the URL")
        return answer.body

    def _check_body(self, body: bytes) -> None:
        """Raise if it holds a refusal, which says more than the status does."""


class _Bot(_Service):
    """A group bot. It refuses a message with HTTP 200, and a code in the body."""

    code_key: ClassVar[str] = "errcode"
    refusals: ClassVar[dict[int, str]]
    pauses: ClassVar[dict[int, float]]
    """The codes that mean "not now", and how long each lasts."""

    def _say(self, url: str, message: dict[str, Any]) -> None:
        if self._code(self._post(url, msgspec.json.encode(message))) != 0:
            raise DeliveryError("the answer is not a bot's; check the URL, and any proxy")

    def _check_body(self, body: bytes) -> None:
        code = self._code(body)
        if code in self.pauses:
            raise DeliveryError(f"code {code}: busy, or throttled", retry_in=self.pauses[code])
        if code:
            raise DeliveryError(f"code {code}: {self.refusals.get(code, 'the bot refused it')}")

    def _code(self, body: bytes) -> int | None:
        try:
            return int(msgspec.json.decode(body)[self.code_key])
        except (ValueError, TypeError, KeyError):
            return None


class Feishu(_Bot):
    """A Feishu or Lark group bot."""

    rates = ((1, 0.25), (90, MINUTE))
    code_key = "code"
    pauses: ClassVar = {11232: 10}
    refusals: ClassVar = {
        9499: "the bot could not read the message",
        19021: "wrong signature; check LANDWATCH_FEISHU_SECRET and this host's clock",
        19022: "this host is not on the bot's IP list; add it",
        19024: "the bot wants a keyword; make it landwatch",
    }

    def _check_body(self, body: bytes) -> None:
        # Only its words tell throttling from a bad message, which has the same code.
        if self._code(body) == 9499 and b"too many request" in body.lower():
            raise DeliveryError("code 9499: busy, or throttled", retry_in=10)
        super()._check_body(body)

    def _send(self, text: str, notification: Notification) -> None:
        message = {"msg_type": "text", "content": {"text": text}}
        if self._secret:
            now = str(int(time.time()))
            message |= {"timestamp": now, "sign": _signature(f"{now}\n{self._secret}", "")}
        self._say(self._url, message)


class DingTalk(_Bot):
    """A DingTalk group bot."""

    rates = ((18, MINUTE),)
    pauses: ClassVar = {-1: 0, **dict.fromkeys((130101, 410100, 660026), 10 * MINUTE)}
    refusals: ClassVar = {
        310000: "the bot's security settings refused it; check LANDWATCH_DINGTALK_SECRET, "
        "this host's clock, the keyword (make it landwatch) and the IP list",
        90030: "the organisation's quota of messages is used up",
    }

    def _send(self, text: str, notification: Notification) -> None:
        url = urlsplit(self._url)
        if self._secret:
            now = int(time.time() * 1000)
            sign = _signature(self._secret, f"{now}\n{self._secret}")
            url = url._replace(query=f"{url.query}&{urlencode({'timestamp': now, 'sign': sign})}")
        self._say(url.geturl(), {"msgtype": "text", "text": {"content": text}})


class WeCom(_Bot):
    """A WeCom group bot."""

    max_bytes = 2048
    rates = ((18, MINUTE),)
    pauses: ClassVar = {-1: 0, 45009: MINUTE}
    refusals: ClassVar = {93000: "no such bot; check LANDWATCH_WECOM_WEBHOOK_URL"}

    def _send(self, text: str, notification: Notification) -> None:
        self._say(self._url, {"msgtype": "text", "text": {"content": text}})


class Webhook(_Service):
    """The operator's own HTTP endpoint."""

    def _send(self, text: str, notification: Notification) -> None:
        message = {
            "version": 1,
            "status": "firing" if notification.firing else "resolved",
            "text": text,
            "total": notification.total,
            "alerts": notification.newest(),
        }
        body, headers = msgspec.json.encode(message), {}
        if self._secret:
            now = int(time.time())
            digest = hmac.digest(os.fsencode(self._secret), b"%d.%s" % (now, body), "sha256")
            headers["X-Landwatch-Timestamp"] = str(now)
            headers["X-Landwatch-Signature"] = f"sha256={digest.hex()}"
        self._post(self._url, body, headers)


class Command(Destination):
    """The operator's own shell command. Nothing from an alert reaches it but on stdin."""

    def __init__(self, command: str, timeout: float = COMMAND_TIMEOUT) -> None:
        self._command = command
        self._timeout = timeout

    def _send(self, text: str, notification: Notification) -> None:
        try:
            status = self._run(f"{text}\n".encode())
        except OSError as error:
            raise DeliveryError(f"cannot start it: {error.strerror}", retry_in=0) from None
        if status != 0:
            raise DeliveryError(f"it exited with status {status}; run it by hand to see why")

    def _run(self, stdin: bytes) -> int:
        with subprocess.Popen(
            ["/bin/sh", "-c", self._command],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={key: value for key, value in os.environ.items() if "LANDWATCH_" not in key},
            start_new_session=True,
        ) as process:
            try:
                process.communicate(stdin, self._timeout)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                raise DeliveryError(f"it was stopped after {self._timeout:g}s") from None
        return process.returncode


_SERVICES: dict[str, tuple[type[_Service], str | None]] = {
    "feishu": (Feishu, "LANDWATCH_FEISHU_SECRET"),
    "dingtalk": (DingTalk, "LANDWATCH_DINGTALK_SECRET"),
    "wecom": (WeCom, None),
    "webhook": (Webhook, "LANDWATCH_WEBHOOK_SECRET"),
}


def load_destinations() -> dict[str, Destination]:
    """Those that the environment configures. Raises UsageError for one that cannot work."""
    destinations: dict[str, Destination] = {}
    for name, (service, secret_variable) in _SERVICES.items():
        variable = DESTINATIONS[name]
        secret = secret_variable and read_secret(secret_variable)
        if url := read_secret(variable):
            destinations[name] = service(checked_url(url, variable), secret)
        elif secret:
            raise UsageError(f"{secret_variable} is set and {variable} is not; set that too")
    if command := read_secret(DESTINATIONS["command"]):
        destinations["command"] = Command(command)
    return destinations


def _signature(key: str, message: str) -> str:
    return base64.b64encode(hmac.digest(os.fsencode(key), os.fsencode(message), "sha256")).decode()
