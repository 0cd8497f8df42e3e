"""HTTP requests to one forge. It follows no redirect and no link, so the token stays there."""

import json
import logging
import re
import ssl
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from landwatch import __version__
from landwatch.forges.answers import text
from landwatch.forges.interface import ForgeError, Usage
from landwatch.model.times import DAY, HOUR, MINUTE, format_duration
from landwatch.system.deadline import Deadline

TIMEOUT = 20.0
MAX_ANSWER_BYTES = 32 << 20
_LOOPBACK = re.compile(r"localhost|::1|127(\.\d+){3}")

logging.getLogger("httpx").setLevel(logging.WARNING)  # It logs every request.


class Client:
    """Lasts for one poll, and sends one request at a time."""

    def __init__(self, api: str, token: str | None, usage: Usage, deadline: Deadline) -> None:
        self.headers = httpx.Headers()
        """Of the latest answer."""
        self.was_refused_in_part = False
        """Whether the latest query had optional fields left out."""
        self._api = api
        self._token = token
        self._usage = usage
        self._deadline = deadline
        headers = {"User-Agent": f"landwatch/{__version__}", "Accept": "application/json"}
        self._http = httpx.Client(
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            verify=_trusted_roots(),
            trust_env=not _LOOPBACK.fullmatch(httpx.URL(api).host),
        )

    def close(self) -> None:
        self._http.close()

    def get(self, path: str, **query: str | int) -> Any:
        return self._send("GET", path, params=query)

    def query(self, query: str, variables: Mapping[str, Any], optional: str = "") -> Any:
        """The data of a GraphQL query. Any error fails it, but a refusal of `optional` fields."""
        answer = self._send("POST", "/graphql", json={"query": query, "variables": variables})
        self.was_refused_in_part = False
        for error in answer.get("errors") or ():
            kind, said = error.get("type") or "", self._quoted(error.get("message"))
            if kind.startswith("RATE_LIMIT"):
                raise self._rate_limited(200)
            if kind == "NOT_FOUND" and len(error.get("path") or ()) > 1:
                continue  # One pull request that was deleted.
            if kind == "NOT_FOUND":
                raise self._refusal(404, "")
            if kind == "FORBIDDEN" and "requestedReviewer" in (error.get("path") or ()):
                continue  # A team, which needs another permission and is not read anyway.
            if kind != "FORBIDDEN" or optional not in (error.get("path") or ()):
                how = "answered only in part" if answer.get("data") else "refused the query"
                raise ForgeError(f"it {how}: {said}", 403 if kind == "FORBIDDEN" else 200)
            self.was_refused_in_part = True
        return answer["data"]

    def _send(self, method: str, path: str, **content: Any) -> Any:
        timeout = min(TIMEOUT, self._deadline.remaining())
        self._usage.requests += 1
        body = bytearray()
        try:
            with self._http.stream(method, self._api + path, timeout=timeout, **content) as answer:
                for chunk in answer.iter_bytes():
                    self._deadline.remaining()
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise ForgeError(f"an answer was over {MAX_ANSWER_BYTES >> 20} MiB")
        except httpx.TimeoutException:
            waited = format_duration(max(timeout, 1))
            raise ForgeError(f"timed out: no answer within {waited}") from None
        except httpx.HTTPError as error:
            raise ForgeError(f"the connection failed: {self._quoted(error)}") from None
        self._note(answer.headers)
        try:
            decoded = json.loads(body)
        except (ValueError, RecursionError):
            decoded = None
        if answer.status_code != 200:
            said = decoded.get("message") or decoded.get("error") if type(decoded) is dict else ""
            raise self._refusal(answer.status_code, self._quoted(said))
        if decoded is None and body.strip() != b"null":
            raise ForgeError("its answer is not JSON; check `kind` and `url`, and any proxy")
        return decoded

    def _note(self, headers: httpx.Headers) -> None:
        self.headers = headers
        self._usage.clock_offset = self.now() - time.time()
        if (remaining := self._rate_limit("remaining")) is not None:
            self._usage.quota_remaining = remaining
            self._usage.quota = self._rate_limit("limit")
            self._usage.quota_period = HOUR if "x-ratelimit-limit" in headers else MINUTE

    def _refusal(self, status: int, said: str) -> ForgeError:
        is_limited = self._rate_limit("remaining") == 0 or "rate limit" in said.lower()
        if status == 429 or (status == 403 and (is_limited or self._retry_after())):
            return self._rate_limited(status)
        if 300 <= status < 400:
            moved_to = self._quoted(self.headers.get("location", "").partition("?")[0])
            cause = f"it redirects to {moved_to}; if it was renamed, run `git remote set-url`"
        elif status in (401, 403, 404) and not self._token:
            cause = "it is not found without a token; set `token_file` or `token_env`"
        else:
            cause = {
                401: "the token was refused; it is wrong, revoked or expired",
                403: f"the token lacks a permission: {said or 'run `landwatch doctor`'}",
                404: "the repository is not found; it was renamed, or the token cannot see it",
            }.get(status, "the forge failed" if status >= 500 else f"it refused: {said}")
        return ForgeError(f"{cause} (HTTP {status})", status, self._retry_after())

    def _rate_limited(self, status: int) -> ForgeError:
        reset = self._rate_limit("reset") if self._rate_limit("remaining") == 0 else None
        wait = self._retry_after() or (min(max(reset - self.now(), 1), DAY) if reset else MINUTE)
        return ForgeError(f"its rate limit was reached (HTTP {status})", status, wait)

    def _retry_after(self) -> float:
        written = self.headers.get("retry-after", "")
        seconds = int(written) if _is_number(written) else (_http_date(written) or 0) - self.now()
        return min(max(seconds, 0), DAY)

    def _rate_limit(self, name: str) -> int | None:
        headers = self.headers
        written = headers.get(f"x-ratelimit-{name}") or headers.get(f"ratelimit-{name}", "")
        return int(written) if _is_number(written) else None

    def now(self) -> float:
        """By the forge's clock, as of its latest answer."""
        return _http_date(self.headers.get("date", "")) or time.time()

    def _quoted(self, said: object) -> str:
        """A server may repeat the token in its complaint."""
        words = str(said or "")
        return text(words.replace(self._token, "TOKEN") if self._token else words, 300)


def _is_number(written: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,12}", written))


def _http_date(written: str) -> float | None:
    try:
        return parsedate_to_datetime(written).timestamp()
    except ValueError:
        return None


@cache
def _trusted_roots() -> ssl.SSLContext:
    """The system's, since a company's own forge often has the company's own authority."""
    return ssl.create_default_context()
