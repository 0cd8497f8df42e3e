import socket
import threading
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPResponse

import pytest

from landwatch.model.errors import LandwatchError, UsageError
from landwatch.system.http.address import Address, parse_address
from landwatch.system.http.server import MAX_CONNECTIONS, Server

LARGE = b"x" * (6 << 20)
RELEASED = threading.Event()


def app(environ, start_response):
    if environ["PATH_INFO"] == "/slow":
        RELEASED.wait()
    start_response("200 OK", [])
    return [LARGE if environ["PATH_INFO"] == "/metrics/large" else b"fine"]


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(address="127.0.0.1:0", **options):
            server = Server(app, parse_address(address), **options)
            thread = threading.Thread(target=server.run)
            thread.start()
            stack.callback(thread.join)
            stack.callback(server.stop)
            stack.callback(RELEASED.set)
            RELEASED.clear()
            return server.address

        yield start


def ask(address, method="GET", body=None):
    # Shorter than the server's idle timeout: waiting for other clients to expire is a failure.
    with closing(HTTPConnection(address.host, address.port, timeout=25)) as connection:
        connection.request(method, "/metrics", body)
        response = connection.getresponse()
        return response.status, response.read()


@pytest.mark.parametrize(
    ("text", "host", "port", "loopback", "url"),
    [
        ("127.0.0.1:10418", "127.0.0.1", 10418, True, "http://127.0.0.1:10418"),
        (" LocalHost:80\n", "localhost", 80, True, "http://localhost:80"),
        ("[::1]:9", "::1", 9, True, "http://[::1]:9"),
        (":9", "", 9, False, "http://127.0.0.1:9"),
        ("0.0.0.0:9", "0.0.0.0", 9, False, "http://127.0.0.1:9"),
        ("[::]:9", "::", 9, False, "http://[::1]:9"),
        ("localhost.example:9", "localhost.example", 9, False, "http://localhost.example:9"),
    ],
)
def test_addresses_are_read_as_prometheus_reads_them(text, host, port, loopback, url):
    address = parse_address(text)

    assert (address, address.is_loopback, address.url) == (Address(host, port), loopback, url)


@pytest.mark.parametrize(
    "text", ["", "10418", "localhost", "::1:9", "a:65536", "a:-1", "http://a:9", "a:9/", "a:\u0669"]
)
def test_a_bad_address_is_refused_with_examples(text):
    with pytest.raises(UsageError, match=r"--web.listen-address.*write HOST:PORT, such as"):
        parse_address(text)


def test_a_port_in_use_is_named_with_the_fix(start):
    taken = start()

    with pytest.raises(LandwatchError, match=f"{taken}: the port is in use.*--web.listen-address"):
        Server(app, taken)


def test_it_answers_on_ipv6_loopback_or_says_that_the_machine_has_none(start):
    if socket.has_dualstack_ipv6() and _has_ipv6_loopback():
        assert ask(start("[::1]:0")) == (200, b"fine")
    else:
        with pytest.raises(LandwatchError, match=r"cannot listen on \[::1\]:0"):
            start("[::1]:0")


def _has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize(
    ("sent", "clients"),
    [
        pytest.param(b"", 4 * MAX_CONNECTIONS, id="idle"),
        pytest.param(b"GET / HTTP/1.1\r\nHost: loc", 4 * MAX_CONNECTIONS, id="unfinished"),
        pytest.param(b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\n", 300, id="no body"),
        pytest.param(b"\x16\x03\x01\x00\xff\r\n\r\n", 300, id="malformed"),
        pytest.param(b"GET /metrics/large HTTP/1.1\r\n\r\n" * 50, 8, id="never reads"),
        pytest.param(b"GET /slow HTTP/1.1\r\n\r\n", 4 * MAX_CONNECTIONS, id="slow pages"),
    ],
)
def test_misbehaving_clients_do_not_hold_up_a_scrape(start, sent, clients):
    address = start()
    with ExitStack() as stack:
        for _ in range(clients):
            client = stack.enter_context(socket.create_connection((address.host, address.port)))
            client.sendall(sent)

        assert ask(address) == (200, b"fine")


GET = b"GET / HTTP/1.1\r\n"
CHUNKED = b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (GET + b"X:" + b" " * 60_000 + b"x", "over 32 spaces in a row"),
        (GET + b"X:" + b"\t " * 30_000 + b"\x01", "over 32 spaces in a row"),
        (GET + b"X:" + b"\r\n " * 20_000 + b"x", "over 32 spaces in a row"),
        (b"GET a://" + b"1" * 60_000 + b" x", "request line is not"),
        (b"GET http://[ HTTP/1.1", "path or the Content-Length"),
        (GET + b"Content-Length: " + b"1" * 60_000, "path or the Content-Length"),
        (CHUNKED + b"1" * 20_000, "size line or the trailer is over 8 KiB"),
        (CHUNKED + b"0\r\n" + b"x" * 20_000, "size line or the trailer is over 8 KiB"),
    ],
    ids=lambda value: repr(value[:24]),
)
def test_a_request_that_would_be_slow_to_parse_is_refused_with_the_cause(start, sent, reason):
    address = start(max_body=1 << 20)
    with socket.create_connection((address.host, address.port), timeout=25) as client:
        client.sendall(sent + b"\r\n\r\n")
        response = HTTPResponse(client)
        response.begin()

        assert response.status == 400
        assert reason in response.read().decode()


def test_a_long_cookie_and_a_chunked_body_are_accepted(start):
    address = start(max_body=1 << 20)
    with closing(HTTPConnection(address.host, address.port, timeout=25)) as connection:
        connection.request("POST", "/", iter([b"x" * 50_000] * 2), {"Cookie": "a=b; " * 10_000})

        assert connection.getresponse().status == 200


def test_a_body_is_accepted_up_to_the_limit(start):
    address = start(max_body=100)

    assert ask(address, "POST", b"x" * 100)[0] == 200
    assert ask(address, "POST", b"x" * 101)[0] == 413
