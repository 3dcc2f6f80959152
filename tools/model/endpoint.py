"""A UDP endpoint, in the form that the directory and the engine use."""

from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import NamedTuple

_MAPPED = bytes(10) + b"\xff\xff"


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
        host, port = text, "0"
        if text.startswith("[") and "]:" in text:
            host, port = text[1:].split("]:", 1)
        elif text.count(":") == 1:
            host, port = text.split(":")
        if not port.isdecimal() or int(port) > 0xFFFF:
            raise ValueError(f"{port!r} is not a port")
        return cls.of(ip_address(host), int(port))

    @property
    def ip(self) -> IPv4Address | IPv6Address:
        address = IPv6Address(self.address)
        return address.ipv4_mapped or address

    def __str__(self) -> str:
        ip = self.ip
        return f"[{ip}]:{self.port}" if ip.version == 6 else f"{ip}:{self.port}"


NOWHERE = Endpoint(bytes(16), 0)
"""That of a sensor in rounds which has no address in the directory."""
