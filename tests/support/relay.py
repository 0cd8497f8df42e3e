"""A relay inside the test's process, and the notifications that Alertmanager would send it."""

import json
import threading
from contextlib import contextmanager
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from landwatch.relay.app import relay_server
from landwatch.system.http.address import Address

TOKEN = "hush-token-0123456789"


def alert(subject="agent/login", *, status="firing", minute=0, **annotations):
    labels = {"alertname": "LandwatchUnmergedBranch", "severity": "warning", "repo": "app"}
    return {
        "status": status,
        "labels": labels | {"subject": subject},
        "annotations": {"description": f"{subject} is not in trunk", **annotations},
        "startsAt": f"2026-01-05T03:{minute:02}:00.123456789Z",
        "endsAt": "0001-01-01T00:00:00Z",
    }


def notification(*alerts, **more):
    return json.dumps({"version": "4", "alerts": alerts or [alert()], **more}).encode()


class Relay:
    def __init__(self, port):
        self.port = port

    def call(self, method, path, body=None, token=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=50)
        try:
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def send(self, destination, body=None, token=TOKEN):
        body = notification() if body is None else body
        return self.call("POST", f"/alerts/{destination}", body, token)

    def metric(self, name, label):
        families = text_string_to_metric_families(self.call("GET", "/metrics")[1])
        (value,) = (
            sample.value
            for family in families
            for sample in family.samples
            if sample.name == f"landwatch_relay_{name}" and label in sample.labels.values()
        )
        return value


@contextmanager
def relay_with(monkeypatch, variables):
    for name, value in {"LANDWATCH_RELAY_TOKEN": TOKEN, **variables}.items():
        monkeypatch.setenv(name, value)
    server = relay_server(Address("127.0.0.1", 0))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield Relay(server.address.port)
    finally:
        server.stop()
        thread.join()
