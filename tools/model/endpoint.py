"""A UDP endpoint, in the form that the directory and the engine use."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

_MAPPED = bytes(10) + b"\xff\xff"


def split_host_port(text: str) -> tuple[str, int | None]:
    """Read `host:port`, `[v6]:port` or a host alone. Raises ValueError for a bad port."""
    if text.startswith("[") and "]:" in text:
        host, port = text[1:].split("]:", 1)
    elif text.count(":") == 1:
        host, port = text.split(":")
    else:
        return text, None
    if not (port.isdecimal() and len(port) <= 5 and 1 <= int(port) <= 0xFFFF):
        raise ValueError(f"{port!r} is not a port from 1 to 65535")
    return host, int(port)


def join_host_port(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Endpoint(NamedTuple):
    address: bytes
    """16 bytes of IPv6, with IPv4 mapped."""
    port: int

    @classmethod
    def of(cls, ip: IPv4Address | IPv6Address, port: int) -> "Endpoint":
        return cls(ip.packed if ip.version == 6 else _MAPPED + ip.packed, port)

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        """Read `a.b.c.d:port` or `[v6]:port`, or an address alone, which gives port 0."""
        host, port = split_host_port(text)
        return cls.of(ip_address(host), port or 0)

    @property
    def ip(self) -> IPv4Address | IPv6Address:
        address = IPv6Address(self.address)
        return address.ipv4_mapped or address

    def __str__(self) -> str:
        return join_host_port(str(self.ip), self.port)


NOWHERE = Endpoint(bytes(16), 0)
"""That of a sensor in rounds which has no address in the directory."""
