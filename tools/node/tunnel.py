"""`--tunnel`: a client sends each datagram of a local program as a message."""

import asyncio
import socket
from typing import Any

from ..model.errors import SphinxnetError
from . import coap
from .address import DATAGRAM_MAX, Address
from .api import Node
from .tally import Tally

WAITING_MAX = 1024
_BUFFER_BYTES = 1 << 20


def _prepare(sock: socket.socket) -> None:
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _BUFFER_BYTES)


class Tunnel:
    def __init__(self, address: Address, server: str, node: Node, tally: Tally) -> None:
        try:
            self._sockets = address.listen(prepare=_prepare)
        except OSError as error:
            raise SphinxnetError(f"cannot listen on {address}: {error.strerror}") from error
        self._loop = asyncio.get_running_loop()
        self._server = server
        self._node = node
        self._tally = tally
        self._requests: set[asyncio.Task[None]] = set()

    def start(self) -> None:
        for sock in self._sockets:
            self._loop.add_reader(sock, self._read, sock)

    def stop(self) -> None:
        for task in self._requests:
            task.cancel()
        for sock in self._sockets:
            self._loop.remove_reader(sock)

    def close(self) -> None:
        self.stop()
        for sock in self._sockets:
            sock.close()

    def _read(self, sock: socket.socket) -> None:
        try:
            data, source = sock.recvfrom(DATAGRAM_MAX)
        except OSError:
            return
        if len(data) > (limit := self._node.message_size):
            self._tally.warn(
                "drop_tunnel_too_large",
                f"datagram too large: it has {len(data)} bytes, and the limit is {limit}",
            )
        elif len(self._requests) >= WAITING_MAX:
            self._tally.warn(
                "drop_tunnel_busy", f"datagram dropped: {WAITING_MAX} wait for their answers"
            )
        else:
            task = self._loop.create_task(self._carry(sock, data, source))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)

    async def _carry(self, sock: socket.socket, data: bytes, source: Any) -> None:
        try:
            answer = await self._node.send(self._server, data)
            coap.warn_of_hazards(self._tally, data, answer)
            if answer:
                sock.sendto(answer, source)
            if coap.is_empty_acknowledgement(answer, data):
                self._tally.counts["tunnel_unanswered"] += 1
            elif answer:
                self._tally.counts["tunnel_answered"] += 1
            else:
                self._tally.warn(
                    "tunnel_unanswered",
                    f"{self._server} acknowledged a datagram without an answer: its service is "
                    "down, slow or silent, or the answer was too large",
                )
        except (SphinxnetError, OSError) as error:
            self._tally.warn("drop_tunnel_failed", f"datagram dropped: {error}")
