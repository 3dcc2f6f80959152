"""UDP sockets for a test that stands in for a node."""

import asyncio
import contextlib
import socket
from collections.abc import Callable
from ipaddress import ip_address

from sphinxnet.model.endpoint import Endpoint

_FAMILIES = {4: socket.AF_INET, 6: socket.AF_INET6}
_READ_SIZE = 512  # more than any packet, so a longer datagram is still seen as too long
_BATCH = 32
_BUFFER_BYTES = 1 << 20
_IPV6_AUTOFLOWLABEL = 70


class Sockets:
    """Listens on the node's own endpoint. Nodes of the other IP version get a second socket."""

    def __init__(self, own: Endpoint, on_datagram: Callable[[Endpoint, bytes], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_datagram = on_datagram
        self._sockets: dict[int, socket.socket] = {}
        self._open(own.ip.version, own)

    def send(self, to: Endpoint, datagram: bytes) -> bool:
        ip = to.ip
        try:
            sock = self._sockets.get(ip.version) or self._open(ip.version, None)
            sock.sendto(datagram, (str(ip), to.port))
        except OSError:
            return False
        return True

    def close(self) -> None:
        while self._sockets:
            _, sock = self._sockets.popitem()
            self._loop.remove_reader(sock)
            sock.close()

    def _open(self, version: int, own: Endpoint | None) -> socket.socket:
        sock = socket.socket(_FAMILIES[version], socket.SOCK_DGRAM)
        try:
            sock.setblocking(False)
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)
            if version == 6:  # 6LoWPAN cannot compress a flow label, which may cost a frame
                with contextlib.suppress(OSError):
                    sock.setsockopt(socket.IPPROTO_IPV6, _IPV6_AUTOFLOWLABEL, False)
            if own:
                sock.bind((str(own.ip), own.port))
        except OSError:
            sock.close()
            raise
        self._sockets[version] = sock
        self._loop.add_reader(sock, self._read, sock)
        return sock

    def _read(self, sock: socket.socket) -> None:
        # a batch at a time, so that a flood leaves room for the engine's steps and the shell
        for _ in range(_BATCH):
            try:
                datagram, (host, port, *_) = sock.recvfrom(_READ_SIZE)
            except OSError:
                return
            self._on_datagram(Endpoint.of(ip_address(host), port), datagram)
