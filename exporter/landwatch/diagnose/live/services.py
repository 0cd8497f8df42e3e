"""The HTTP interfaces of the exporter, Prometheus, Alertmanager and the relay."""

import re
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlencode

import msgspec
from msgspec import Struct
from prometheus_client.parser import text_string_to_metric_families

from landwatch.diagnose.live.routing import Routing
from landwatch.model.errors import LandwatchError
from landwatch.model.silences import Silence
from landwatch.model.text import without_credentials
from landwatch.system.http.client import UnreachableError, request
from landwatch.system.silences import active_silences

T = TypeVar("T")
Labels = dict[str, str]

NO_STACK = "no Prometheus and Alertmanager are known, so no alert would be sent"
NO_STACK_FIX = (
    "install both and run `landwatch up`, "
    "or name your own with --prometheus.url and --alertmanager.url"
)


class ServiceError(LandwatchError):
    """A server did not give the answer that was asked for. `link` names it."""

    def __init__(self, service: "Service", problem: str, fix: str) -> None:
        super().__init__(f"{service.title} at {service.shown_url} {problem}")
        self.link = service.name
        self.fix = fix


class Samples:
    """The samples in one scrape whose names match a prefix, which is a regular expression."""

    def __init__(self, text: str, prefix: str) -> None:
        lines = "\n".join(re.findall(f"^{prefix}.*", text, re.MULTILINE))
        self._all = [s for family in text_string_to_metric_families(lines) for s in family.samples]

    def by(self, name: str, label: str) -> dict[str, float]:
        """Like PromQL's `sum by (label) (name)`."""
        sums: dict[str, float] = {}
        for sample in self._all:
            if sample.name == name:
                key = sample.labels.get(label, "")
                sums[key] = sums.get(key, 0) + sample.value
        return sums

    def value(self, name: str) -> float | None:
        return self.by(name, "").get("")


class Service:
    """A server at a URL. Every call raises ServiceError when it fails."""

    name: ClassVar[str]
    title: ClassVar[str]
    metric_prefix: ClassVar[str]

    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self.shown_url = without_credentials(self.url)
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def samples(self) -> Samples:
        text = self._get("/metrics").decode(errors="replace")
        if not re.search(f"^{self.metric_prefix}", text, re.MULTILINE):
            raise self._wrong_server()
        try:
            return Samples(text, self.metric_prefix)
        except ValueError:
            raise self._wrong_server() from None

    def _json(self, path: str, shape: type[T], **query: str) -> T:
        try:
            return msgspec.json.decode(self._get(f"{path}?{urlencode(query)}"), type=shape)
        except ValueError:
            raise self._wrong_server() from None

    def _get(self, path: str) -> bytes:
        try:
            answer = request(self.url + path, headers=self._headers)
        except UnreachableError as error:
            fix = f"start it (`landwatch up` does), or correct --{self.name}.url"
            raise ServiceError(self, f"does not answer: {error}", fix) from None
        if answer.status in (401, 403):
            fix = (
                f"put the user and password in LANDWATCH_{self.name.upper()}_URL; for the "
                "exporter, set LANDWATCH_WEB_BEARER_TOKEN and use a host name that it allows"
            )
            raise ServiceError(self, f"refused the call with HTTP {answer.status}", fix)
        if answer.status >= 500:
            fix = "wait if it is starting, and otherwise read its log"
            raise ServiceError(self, f"answered HTTP {answer.status}", fix)
        if answer.status != 200:
            raise self._wrong_server()
        return answer.body

    def _wrong_server(self) -> ServiceError:
        return ServiceError(self, "answers like something else", f"correct --{self.name}.url")


class Exporter(Service):
    """A running `landwatch serve`. Only the metrics about its own health are parsed."""

    name, title = "exporter", "the exporter"
    metric_prefix = "landwatch_(?:last_|scan_interval|self_test|config|state|late_findings)"


class Relay(Service):
    """A running `landwatch relay`."""

    name, title, metric_prefix = "relay", "the relay", "landwatch_relay_"


class _Reply(Struct):
    data: dict[str, Any]


class Prometheus(Service):
    """A running Prometheus."""

    name, title = "prometheus", "Prometheus"

    def query(self, expression: str) -> list[tuple[Labels, float]]:
        found = self._data("query", "result", query=expression)
        return [(series["metric"], float(series["value"][1])) for series in found]

    def targets(self, job: str) -> list[dict[str, Any]]:
        targets = self._data("targets", "activeTargets", state="active")
        return [target for target in targets if target["labels"].get("job") == job]

    def rules(self) -> list[dict[str, Any]]:
        return [rule for group in self._data("rules", "groups") for rule in group["rules"]]

    def alertmanagers(self) -> list[dict[str, Any]]:
        return self._data("alertmanagers", "activeAlertmanagers")

    def _data(self, call: str, key: str, **query: str) -> list[dict[str, Any]]:
        if key not in (data := self._json(f"/api/v1/{call}", _Reply, **query).data):
            raise self._wrong_server()
        return data[key] or []


class _State(Struct):
    state: str


class FiringAlert(Struct):
    """An alert that Alertmanager has. It is suppressed when it is silenced or inhibited."""

    labels: Labels
    status: _State

    @property
    def suppressed(self) -> bool:
        return self.status.state == "suppressed"


class _ConfigText(Struct):
    original: str


class _Status(Struct):
    config: _ConfigText


class Alertmanager(Service):
    """A running Alertmanager."""

    name, title, metric_prefix = "alertmanager", "Alertmanager", "alertmanager_notification"

    def alerts(self, name: str, **labels: str) -> list[FiringAlert]:
        """Return the alerts that are firing with this name and these labels, silenced or not."""
        alerts = self._json("/api/v2/alerts", list[FiringAlert], filter=f'alertname="{name}"')
        return [alert for alert in alerts if labels.items() <= alert.labels.items()]

    def silences(self, labels: Labels) -> tuple[Silence, ...]:
        try:
            return active_silences(self.url, labels)
        except LandwatchError as error:
            problem = f"does not list its silences: {error}"
            raise ServiceError(self, problem, "read its log") from None

    def routing(self) -> Routing:
        return Routing(self._json("/api/v2/status", _Status).config.original)


class LiveStack(Struct, frozen=True, kw_only=True):
    """The servers whose addresses are known."""

    exporter: Exporter | None = None
    prometheus: Prometheus | None = None
    alertmanager: Alertmanager | None = None
    relay: Relay | None = None
