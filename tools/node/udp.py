"""A node's UDP sockets. The pump reads and writes them."""

import asyncio
import contextlib
import socket
from collections.abc import Callable

from ..binding.pump import Pump
from .address import Address
from .routers import Routers

_BUFFER_BYTES = 4 << 20
_IP_PKTINFO, _IPV6_AUTOFLOWLABEL = 8, 70


def _prepare(sock: socket.socket) -> None:
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
    if sock.family == socket.AF_INET:
        sock.setsockopt(socket.IPPROTO_IP, _IP_PKTINFO, True)
        return
    sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, True)
    with contextlib.suppress(OSError):  # 6LoWPAN cannot compress a flow label: it may cost a frame
        sock.setsockopt(socket.IPPROTO_IPV6, _IPV6_AUTOFLOWLABEL, False)


class Udp:
    """For peers of an IP version that `address` lacks, the kernel chooses the source port."""

    def __init__(
        self, pump: Pump, address: Address, on_readable: Callable[[], None], *, gateway: bool
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._pump, self._on_readable = pump, on_readable
        self._sockets = address.listen(prepare=_prepare)
        for family in {socket.AF_INET, socket.AF_INET6} - {sock.family for sock in self._sockets}:
            with contextlib.suppress(OSError):  # the machine may have only one version
                self._sockets.append(socket.socket(family, socket.SOCK_DGRAM))
                _prepare(self._sockets[-1])
        self._in_use: list[socket.socket] = []
        self._use(self._sockets)
        self._routers = Routers(lambda more: self._use(self._sockets + more)) if gateway else None

    def flush(self) -> None:
        self._pump.flush()

    def counters(self) -> dict[str, int]:
        return {} if self._routers is None else {"routers": len(self._routers)}

    def close(self) -> None:
        self._use([])
        self._pump.flush()  # what is left counts as not sent
        for sock in self._sockets:
            sock.close()
        if self._routers is not None:
            self._routers.close()

    def _use(self, sockets: list[socket.socket]) -> None:
        for sock in self._in_use:
            self._loop.remove_reader(sock)
        self._in_use = sockets
        self._pump.use(sockets)
        for sock in sockets:
            self._loop.add_reader(sock, self._on_readable)
