"""Stand-ins for PagerDuty, Slack and a heartbeat service, on loopback."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ROUTING_KEY = "0123456789abcdef0123456789abcdef"


class Receiver:
    """Keeps the JSON of each request it accepted. Set `status` to make it refuse them.

    Statuses in `next_statuses` are answered first, once each.
    """

    def __init__(self):
        self.bodies = []
        self.refused = []
        self.status = 200
        self.next_statuses = []
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = (receiver.next_statuses or [receiver.status]).pop(0)
                status = status if receiver.is_valid(body) else 400
                (receiver.bodies if status < 300 else receiver.refused).append(body)
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(b"ok")

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hush-secret-path"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def is_valid(self, body):
        return True

    def close(self):
        self._server.shutdown()
        self._server.server_close()


class Slack(Receiver):
    def messages(self, *words):
        """The title and text of each message that has all of these words, oldest first."""
        attachments = (body["attachments"][0] for body in list(self.bodies))
        texts = (f"{each['title']}\n{each['text']}" for each in attachments)
        return [text for text in texts if all(word in text for word in words)]


class PagerDuty(Receiver):
    def is_valid(self, body):
        payload = body["payload"]
        return (
            body["routing_key"] == ROUTING_KEY
            and 0 < len(payload["summary"]) <= 1024
            and payload["source"]
            and payload["severity"] in ("critical", "error", "warning", "info")
        )

    def incidents(self, *words):
        """The latest trigger of each incident, if it has all of these words."""
        triggers = (body for body in list(self.bodies) if body["event_action"] == "trigger")
        latest = {body["dedup_key"]: body for body in triggers}.values()
        return [body for body in latest if all(word in json.dumps(body) for word in words)]

    def open_incidents(self, *words):
        actions = {body["dedup_key"]: body["event_action"] for body in list(self.bodies)}
        return [each for each in self.incidents(*words) if actions[each["dedup_key"]] == "trigger"]
