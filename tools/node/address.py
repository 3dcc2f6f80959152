"""A HOST:PORT as the command line gives it. A name stands for all of its addresses."""

import contextlib
import errno
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..model.endpoint import join_host_port, split_host_port
from ..model.errors import SphinxnetError

DATAGRAM_MAX = 0xFFFF
_ADDRESSES_MAX = 8
_ELSEWHERE = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


class Place(NamedTuple):
    """One address of a host, with the port."""

    family: int
    sockaddr: tuple[Any, ...]

    def open(self, kind: int = socket.SOCK_DGRAM) -> socket.socket:
        sock = socket.socket(self.family, kind | socket.SOCK_NONBLOCK)
        if self.family == socket.AF_INET6 and self.sockaddr[0] == "::":
            sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, True)
        return sock


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    places: tuple[Place, ...]

    @classmethod
    def resolve(cls, text: str) -> "Address":
        try:
            host, port = split_host_port(text)
        except ValueError as error:
            raise SphinxnetError(str(error)) from None
        if not host or not port:
            raise SphinxnetError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:5683 or [::1]:5683")
        return cls.of(host, port)

    @classmethod
    def of(cls, host: str, port: int) -> "Address":
        """Looks a name up, which may take seconds."""
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
        except (OSError, UnicodeError) as error:
            raise SphinxnetError(f"cannot look up {host!r}: {error}") from error
        places = dict.fromkeys(Place(family, sockaddr) for family, *_, sockaddr in found)
        return cls(host, port, tuple(places)[:_ADDRESSES_MAX])

    def with_ipv4(self) -> "Address":
        """Makes `[::]` stand for the addresses of both versions."""
        if self.host != "::":
            return self
        ipv4 = Place(socket.AF_INET, ("0.0.0.0", self.port))
        return Address(self.host, self.port, (*self.places, ipv4))

    def listen(
        self,
        kind: int = socket.SOCK_DGRAM,
        prepare: Callable[[socket.socket], None] = lambda _: None,
    ) -> list[socket.socket]:
        """A bound socket for each of the addresses that this machine has, or OSError."""
        bound: list[socket.socket] = []
        with contextlib.ExitStack() as undo:
            for place in self.places:
                try:
                    with contextlib.ExitStack() as undo_one:
                        sock = undo_one.enter_context(place.open(kind))
                        prepare(sock)
                        sock.bind(place.sockaddr)
                        undo.push(undo_one.pop_all())
                    bound.append(sock)
                except OSError as error:
                    if error.errno not in _ELSEWHERE or (place == self.places[-1] and not bound):
                        raise
            undo.pop_all()
        return bound

    def __str__(self) -> str:
        return join_host_port(self.host, self.port)
