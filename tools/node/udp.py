"""A node's UDP sockets. The pump reads and writes them."""

import asyncio
import contextlib
import socket
from collections.abc import Callable

from ..binding.pump import Pump
from .address import Address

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

    def __init__(self, pump: Pump, address: Address, on_readable: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._pump = pump
        self._sockets = address.listen(prepare=_prepare)
        for family in {socket.AF_INET, socket.AF_INET6} - {sock.family for sock in self._sockets}:
            with contextlib.suppress(OSError):  # the machine may have only one version
                self._sockets.append(socket.socket(family, socket.SOCK_DGRAM))
                _prepare(self._sockets[-1])
        pump.use(self._sockets)
        for sock in self._sockets:
            self._loop.add_reader(sock, on_readable)

    def flush(self) -> None:
        self._pump.flush()

    def counters(self) -> dict[str, int]:
        return {}

    def close(self) -> None:
        self._pump.use([])
        self._pump.flush()  # what is left counts as not sent
        for sock in self._sockets:
            self._loop.remove_reader(sock)
            sock.close()
