"""`--forward HOST:PORT`: a server hands each message to a UDP service."""

import asyncio

from ...address import DATAGRAM_MAX, Address, Place
from ...tally import Tally
from ..base import Forwarder, Limits, NotTaken, cause
from ..candidates import Candidates
from . import not_coap
from .source_ports import SourcePorts


class UdpForwarder(Forwarder):
    """Each request has a source port of its own, so no answer can reach another sender."""

    def __init__(self, service: Address, limits: Limits, tally: Tally) -> None:
        super().__init__(service, limits, tally)
        self._candidates = Candidates(service)
        self._ports = SourcePorts()

    async def __aexit__(self, *_: object) -> None:
        self._candidates.close()

    async def _ask(self, message: bytes) -> bytes:
        if refusal := not_coap.refusal(message, self._tally):
            return refusal[: self._limits.message_size]
        try:
            return await self._candidates.ask(lambda place: self._exchange(place, message))
        except OSError as error:
            raise NotTaken(error.strerror or cause(error)) from None

    async def _exchange(self, place: Place, message: bytes) -> bytes:
        with self._ports.connect(place) as sock:
            sock.send(message)
            return await asyncio.get_running_loop().sock_recv(sock, DATAGRAM_MAX)
