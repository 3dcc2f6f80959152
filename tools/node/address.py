"""The HOST:PORT of a local program, as the command line gives it."""

import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..model.errors import SphinxnetError

DATAGRAM_MAX = 0xFFFF


@dataclass(frozen=True)
class Address:
    family: int
    sockaddr: tuple[Any, ...]

    @classmethod
    def resolve(cls, text: str) -> "Address":
        """A name is looked up once, and its first address counts."""
        host, _, port = text.rpartition(":")
        bracketed = host.startswith("[") and host.endswith("]")
        if bracketed:
            host = host[1:-1]
        if not host or (":" in host and not bracketed):
            raise SphinxnetError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:5683 or [::1]:5683")
        if not (port.isdecimal() and len(port) <= 5 and 1 <= int(port) <= 0xFFFF):
            raise SphinxnetError(f"{port!r} is not a port from 1 to 65535")
        try:
            family, *_, sockaddr = socket.getaddrinfo(host, int(port), type=socket.SOCK_DGRAM)[0]
        except (OSError, UnicodeError) as error:
            raise SphinxnetError(f"cannot look up {host!r}: {error}") from error
        return cls(family, sockaddr)

    def listen(self) -> socket.socket:
        return self._socket(socket.socket.bind)

    def connect(self) -> socket.socket:
        return self._socket(socket.socket.connect)

    def _socket(self, attach: Callable[[socket.socket, Any], None]) -> socket.socket:
        sock = socket.socket(self.family, socket.SOCK_DGRAM)
        try:
            sock.setblocking(False)
            if self.family == socket.AF_INET6 and self.sockaddr[0] == "::":
                sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
            attach(sock, self.sockaddr)
        except OSError:
            sock.close()
            raise
        return sock

    def __str__(self) -> str:
        host, port, *_ = self.sockaddr
        return f"[{host}]:{port}" if self.family == socket.AF_INET6 else f"{host}:{port}"
