"""`--tunnel HOST:PORT=DEST`: a client sends each datagram of a local program as a message."""

import asyncio
import contextlib
import socket
from collections.abc import Callable
from typing import Self

from ....model.errors import NoAnswer, SphinxnetError
from ...address import DATAGRAM_MAX, Address
from ...tally import Tally
from ...udp import _prepare as prepare
from ..base import Limits, Send
from . import not_coap

WAITING_MAX = 1024
_PKTINFO_MAX = socket.CMSG_SPACE(20)
_INTERFACE = {socket.AF_INET: slice(0, 4), socket.AF_INET6: slice(16, 20)}
"""Its place in struct in_pktinfo and in6_pktinfo."""


class UdpTunnel:
    def __init__(
        self, address: Address, server: str, send: Send, limits: Limits, tally: Tally
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._address = address
        self._server = server
        self._send = send
        self._limits = limits
        self._tally = tally
        self._requests: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        """Binds the port. Until start(), datagrams wait there."""
        try:
            self._sockets = self._address.listen(prepare=prepare)
        except OSError as error:
            raise SphinxnetError(f"cannot listen on {self._address}: {error.strerror}") from error
        return self

    async def __aexit__(self, *_: object) -> None:
        self.stop()
        for sock in self._sockets:
            sock.close()

    def start(self) -> None:
        for sock in self._sockets:
            self._loop.add_reader(sock, self._read, sock)

    def stop(self) -> None:
        for task in self._requests:
            task.cancel()
        for sock in self._sockets:
            self._loop.remove_reader(sock)

    def _read(self, sock: socket.socket) -> None:
        try:
            data, [(level, kind, pktinfo)], _, source = sock.recvmsg(DATAGRAM_MAX, _PKTINFO_MAX)
        except OSError:
            return

        def answer(datagram: bytes) -> None:
            """From the address that was asked, as a connected socket takes no other. The routing
            table picks the interface."""
            local = bytearray(pktinfo)
            local[_INTERFACE[sock.family]] = bytes(4)
            sock.sendmsg([datagram], [(level, kind, local)], 0, source)

        if refusal := not_coap.refusal(data, self._tally):
            with contextlib.suppress(OSError):
                answer(refusal)
        elif len(data) > (limit := self._limits.message_size):
            self._tally.warn(
                "drop_tunnel_too_large",
                f"datagram too large: it has {len(data)} bytes, and the limit is {limit}",
            )
        elif len(self._requests) >= WAITING_MAX:
            self._tally.warn(
                "drop_tunnel_busy", f"datagram dropped: {WAITING_MAX} wait for their answers"
            )
        else:
            task = self._loop.create_task(self._carry(data, answer))
            self._requests.add(task)
            task.add_done_callback(self._requests.discard)

    async def _carry(self, data: bytes, answer: Callable[[bytes], None]) -> None:
        try:
            returned = b""
            with contextlib.suppress(NoAnswer):
                returned = await self._send(self._server, data)
            if returned:
                answer(returned)
                self._tally.counts["tunnel_answered"] += 1
            else:
                self._tally.warn(
                    "tunnel_unanswered",
                    f"{self._server} acknowledged a datagram without an answer: its service is "
                    "down, slow or silent, or the answer was too large",
                )
        except (SphinxnetError, OSError) as error:
            self._tally.warn("drop_tunnel_failed", f"datagram dropped: {error}")
