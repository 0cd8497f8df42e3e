"""Where a server listens."""

import errno
import re
import socket
from ipaddress import ip_address

from msgspec import Struct

from landwatch.model.errors import LandwatchError, UsageError

_FORM = re.compile(r"(?:\[([0-9a-f:.]+(?:%\w+)?)\]|([\w.-]*)):([0-9]{1,5})", re.I | re.ASCII)
_ADVICE = {
    errno.EADDRINUSE: "the port is in use; stop what is using it, or choose another",
    errno.EADDRNOTAVAIL: "this machine has no such address; choose another",
    errno.EACCES: "that port needs privileges; choose one above 1023",
}


class Address(Struct, frozen=True):
    """A host and a port to listen on."""

    host: str
    """Empty for every interface."""
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def local(self) -> "Address":
        """The address at which this machine reaches a server that listens here."""
        wildcards = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}
        return Address(wildcards.get(self.host, self.host), self.port)

    @property
    def url(self) -> str:
        return f"http://{self.local}"


def parse_address(text: str, origin: str = "--web.listen-address") -> Address:
    match = _FORM.fullmatch(text.strip())
    if not match or int(match[3]) > 65535:
        raise UsageError(
            f"{origin}: {text[:80]!r} is not an address; write HOST:PORT, such as "
            "127.0.0.1:10418, [::1]:10418, or :10418 for every interface"
        )
    return Address((match[1] or match[2]).lower(), int(match[3]))


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.removesuffix(".").rpartition(".")[2] == "localhost"


def listen(address: Address, origin: str = "--web.listen-address") -> socket.socket:
    """Return a bound socket. `origin` is the setting that an error tells the user to change."""
    try:
        if address.host in ("", "::") and socket.has_dualstack_ipv6():
            return socket.create_server(
                ("", address.port), family=socket.AF_INET6, dualstack_ipv6=True
            )
        found = socket.getaddrinfo(address.host or "0.0.0.0", address.port, type=socket.SOCK_STREAM)
        # IPv4 first, since that is what most clients mean by "localhost".
        family, *_, place = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        return socket.create_server(place, family=family)
    except (socket.gaierror, UnicodeError):
        raise UsageError(
            f"{origin}: {address.host} is not a known host; write an IP address, such as 127.0.0.1"
        ) from None
    except OSError as error:
        advice = _ADVICE.get(error.errno or 0, f"{error.strerror}; choose another address")
        raise LandwatchError(f"cannot listen on {address}: {advice} with {origin}") from None
