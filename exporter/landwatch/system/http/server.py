"""An HTTP server that slow, idle and malformed clients cannot hold up.

Waitress reads and writes every socket from one event loop, and gives a thread only to a complete
request. That leaves four ways to starve a scrape, and this module closes each: using up the
connections, sending many requests on one without reading the answers, queueing slow requests, and
sending a request that is slow to parse.

Waitress has no settings for these, so its classes are extended. They are not its public interface,
which is why pyproject.toml allows only the versions that have been tested.
"""

import logging
import re
import resource
import signal
import socket
from typing import Any
from wsgiref.types import WSGIApplication

from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser, ParsingError
from waitress.receiver import ChunkedReceiver
from waitress.server import TcpWSGIServer
from waitress.task import ThreadedTaskDispatcher, WSGITask
from waitress.utilities import BadRequest

from landwatch.system.http.address import Address, listen

MAX_CONNECTIONS = 128
MAX_HEADER_BYTES = 64 << 10
IDLE_SECONDS = 30
SCRAPE_THREADS = 2
MAX_BLANKS = 32
MAX_CHUNK_LINE_BYTES = 8 << 10

_REQUEST_LINE = re.compile(rb"[^ ]++ [^ ]++(?: HTTP/[0-9]\.[0-9])?")
# Line breaks count, since a header may be folded over several lines.
_LONG_BLANK = re.compile(rb"[ \t\r\n]{%d}" % (MAX_BLANKS + 1))


class _Parser(HTTPRequestParser):
    """Refuses what would take waitress quadratic time, during which no other thread could run."""

    def parse_header(self, header_plus: bytes) -> None:
        if not _REQUEST_LINE.fullmatch(header_plus.partition(b"\r\n")[0].rstrip()):
            raise ParsingError("The request line is not METHOD PATH HTTP/VERSION.")
        if _LONG_BLANK.search(header_plus):
            raise ParsingError(f"A header has over {MAX_BLANKS} spaces in a row.")
        try:
            super().parse_header(header_plus)
        except ValueError:
            raise ParsingError("The path or the Content-Length is not valid.") from None

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        body = self.body_rcv
        if (
            isinstance(body, ChunkedReceiver)
            and len(body.control_line) + len(body.trailer) > MAX_CHUNK_LINE_BYTES
        ):
            limit = f"{MAX_CHUNK_LINE_BYTES >> 10} KiB"
            self.error = BadRequest(f"A chunk's size line or the trailer is over {limit}.")
            self.completed = True
        return consumed


class _OnlyRequest(WSGITask):
    """Closes the connection after one answer."""

    def build_response_header(self) -> bytes:
        self.set_close_on_finish()
        return super().build_response_header()


class _Channel(HTTPChannel):
    parser_class = _Parser
    task_class = _OnlyRequest


class _Listener(TcpWSGIServer):
    channel_class = _Channel
    active_channels: dict[int, HTTPChannel]  # type: ignore[assignment]  # the stubs are wrong
    most_connections = MAX_CONNECTIONS
    scrapes: ThreadedTaskDispatcher

    def handle_accept(self) -> None:
        """Make room by dropping an old connection, if possible one that waits on its client."""
        super().handle_accept()
        channels = list(self.active_channels.values())
        if len(channels) > self.most_connections:
            min(channels[: len(channels) // 2], key=lambda c: bool(c.requests)).handle_close()

    def add_task(self, task: Any) -> None:
        is_scrape = getattr(task.requests[0], "path", "").startswith(("/metrics", "/-/"))
        (self.scrapes if is_scrape else self.task_dispatcher).add_task(task)


class Server:
    """Serves a WSGI application.

    It binds at once, so that a port in use is reported before anything else starts.
    """

    def __init__(
        self, app: WSGIApplication, address: Address, *, threads: int = 4, max_body: int = 1024
    ):
        bound = listen(address)
        self.address = Address(*bound.getsockname()[:2])
        self._stopping = False
        self._sockets: dict[int, Any] = {}
        # The rest of the descriptors are for git and the store.
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        most = min(MAX_CONNECTIONS, descriptors // 8) if descriptors > 0 else MAX_CONNECTIONS
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        self._listener = _Listener(
            app,
            self._sockets,
            _sock=bound,
            bind_socket=False,
            sockinfo=(bound.family, socket.SOCK_STREAM, bound.proto, bound.getsockname()),
            ident="landwatch",
            threads=threads,
            connection_limit=2 * most,
            channel_timeout=IDLE_SECONDS,
            max_request_header_size=MAX_HEADER_BYTES,
            max_request_body_size=max_body + 1,
            # An answer stays in memory, so a full disk cannot fail a scrape.
            outbuf_overflow=1 << 30,
            log_socket_errors=False,
        )
        self._listener.most_connections = most
        self._listener.scrapes = ThreadedTaskDispatcher()
        self._listener.scrapes.set_thread_count(SCRAPE_THREADS)

    def stop_on_signals(self) -> None:
        """Make SIGINT and SIGTERM end `run`. Call this from the main thread."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda _number, _frame: self.stop())

    def run(self) -> None:
        """Answer requests until `stop` is called, then let those in hand finish."""
        try:
            while not self._stopping:
                wasyncore.loop(timeout=0.25, map=self._sockets, use_poll=True, count=1)
        finally:
            self._listener.task_dispatcher.shutdown()
            self._listener.scrapes.shutdown()
            wasyncore.close_all(self._sockets)

    def stop(self) -> None:
        """Safe from any thread, and from a signal handler."""
        self._stopping = True
