"""Stand-ins for the group bots. They enforce the services' rules with no code from landwatch."""

import base64
import hashlib
import hmac
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

KEY = "hush-url-key"
SECRET = "SEChush+signing/secret"


def sign(key, message):
    return base64.b64encode(hmac.new(key.encode(), message.encode(), hashlib.sha256).digest())


class StandIn:
    path = f"/hook/{KEY}"

    def __init__(self):
        self.texts = []
        self.refused = []
        self.calls = []
        self.answer = None
        """Set to (status, body) to give that answer to everything."""
        self.open = threading.Event()
        self.open.set()
        lock, stand_in = threading.Lock(), self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                stand_in.calls.append(time.monotonic())
                stand_in.open.wait()
                with lock:
                    status, answer = stand_in.answer or stand_in._judge(self, body)
                self.send_response(status)
                self.send_header("Location", self.path)
                self.end_headers()
                self.wfile.write(answer.encode())

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}{self.path}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def calls_within(self, seconds):
        return sum(time.monotonic() - call < seconds for call in self.calls)

    def _judge(self, request, body):
        assert request.headers["Content-Type"].startswith("application/json")
        query = {key: value for key, [value] in parse_qs(urlsplit(request.path).query).items()}
        message = json.loads(body)
        code = self.refusal(message, body, query, request.headers)
        if code:
            self.refused.append(code)
        else:
            self.texts.append(self.text(message))
        return self.reply(code, request.path)

    def text(self, message):
        return message["text"]["content"]

    def reply(self, code, path):
        return 200, json.dumps({"errcode": code, "errmsg": f"about {path}"})


class FeishuBot(StandIn):
    def refusal(self, message, body, query, headers):
        if message.get("msg_type") != "text" or len(body) > 20_000:
            return 9499
        stamp = message.get("timestamp", "0")
        signed = sign(f"{stamp}\n{SECRET}", "") == message.get("sign", "").encode()
        if not signed or abs(time.time() - int(stamp)) > 3600:
            return 19021
        return 11232 if self.calls_within(1) > 5 or self.calls_within(60) > 100 else 0

    def text(self, message):
        return message["content"]["text"]

    def reply(self, code, path):
        return 200, json.dumps({"code": code, "msg": f"about {path}"})


class DingTalkBot(StandIn):
    path = f"/robot/send?access_token={KEY}"

    def refusal(self, message, body, query, headers):
        if message.keys() != {"msgtype", "text"} or len(body) > 20_000:
            return 40035
        stamp = query.get("timestamp", "0")
        signed = sign(SECRET, f"{stamp}\n{SECRET}") == query.get("sign", "").encode()
        fresh = abs(time.time() * 1000 - int(stamp)) < 3_600_000
        if query["access_token"] != KEY or not signed or not fresh:
            return 310000
        return 130101 if self.calls_within(60) > 20 else 0


class WeComBot(StandIn):
    path = f"/cgi-bin/webhook/send?key={KEY}"

    def refusal(self, message, body, query, headers):
        if query != {"key": KEY}:
            return 93000
        if message["msgtype"] != "text" or len(self.text(message).encode()) > 2048:
            return 40058
        return 45009 if self.calls_within(60) > 20 else 0


class SignedWebhook(StandIn):
    def refusal(self, message, body, query, headers):
        self.last, self.headers = message, headers
        stamp = headers.get("X-Landwatch-Timestamp", "0")
        digest = hmac.new(SECRET.encode(), f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
        signed = headers.get("X-Landwatch-Signature") == f"sha256={digest}"
        return 0 if signed and abs(time.time() - int(stamp)) < 300 else 401

    def text(self, message):
        return message["text"]

    def reply(self, code, path):
        return code or 204, ""


STAND_INS = {
    "feishu": FeishuBot,
    "dingtalk": DingTalkBot,
    "wecom": WeComBot,
    "webhook": SignedWebhook,
}


def variables(name, stand_in, secret=SECRET):
    """The environment that points the relay at a stand-in."""
    prefix = f"LANDWATCH_{name.upper()}"
    url = f"{prefix}_URL" if name == "webhook" else f"{prefix}_WEBHOOK_URL"
    return {url: stand_in.url} | ({} if name == "wecom" else {f"{prefix}_SECRET": secret})
