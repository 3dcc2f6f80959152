"""`--forward`: a server hands each message to a UDP service."""

import asyncio
import socket

from . import coap
from .address import DATAGRAM_MAX, Address, Place
from .api import Unanswered
from .candidates import Candidates
from .source_ports import SourcePorts
from .tally import Tally


class Forwarder:
    """Each request has a source port of its own, so no answer can reach another sender."""

    def __init__(self, service: Address, tally: Tally) -> None:
        self._service = service
        self._candidates = Candidates(service)
        self._tally = tally
        self._ports = SourcePorts()
        self._coap: coap.SharedPort | None = None

    def close(self) -> None:
        if self._coap:
            self._coap.close()
            self._coap = None

    async def ask(self, request: bytes, within_ms: int) -> bytes:
        """Raises Unanswered."""
        try:
            async with asyncio.timeout(within_ms / 1000):
                if self._coap and self._coap.claim(request):
                    answer = await self._coap.ask(request)
                else:
                    answer = await self._candidates.ask(lambda place: self._ask(place, request))
            coap.warn_of_hazards(self._tally, request, answer)
            return answer
        except TimeoutError:
            self._tally.warn(
                "forward_slow", f"{self._service} did not answer within answer_ms, {within_ms} ms"
            )
        except OSError as error:
            self._tally.warn("forward_failed", f"cannot reach {self._service}: {error.strerror}")
        if await self._candidates.look_up_again():
            self.close()
        raise Unanswered

    async def _ask(self, place: Place, request: bytes) -> bytes:
        with self._ports.connect(place) as sock:
            answer = await self._exchange(sock, request)
            if not self._coap and coap.acknowledges(answer, request):
                self._coap = coap.SharedPort(sock.dup())
                self._coap.claim(request)
            return answer

    @staticmethod
    async def _exchange(sock: socket.socket, request: bytes) -> bytes:
        sock.send(request)
        return await asyncio.get_running_loop().sock_recv(sock, DATAGRAM_MAX)
