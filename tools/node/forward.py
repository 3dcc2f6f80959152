"""`--forward`: a server hands each message to a UDP service."""

import asyncio
import contextlib
import socket
import time

from ..model.errors import SphinxnetError
from . import coap
from .address import DATAGRAM_MAX, Address, Place
from .api import Unanswered
from .source_ports import SourcePorts
from .tally import Tally

_LOOK_UP_GAP_S = 10


class Forwarder:
    """Each request has a source port of its own, so no answer can reach another sender."""

    def __init__(self, service: Address, tally: Tally) -> None:
        self._service = service
        self._places = list(service.places)
        """One that has failed goes to the end."""
        self._looked_up_at = time.monotonic()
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
                    return await self._coap.ask(request)
                return await self._ask_any(request)
        except TimeoutError:
            self._tally.warn(
                "forward_slow", f"{self._service} did not answer within answer_ms, {within_ms} ms"
            )
        except OSError as error:
            self._tally.warn("forward_failed", f"cannot reach {self._service}: {error.strerror}")
        await self._look_up_again()
        raise Unanswered

    async def _ask_any(self, request: bytes) -> bytes:
        """An address that refuses the request has not carried it out, so the next one may."""
        *others, last = self._places
        for place in others:
            with contextlib.suppress(OSError):
                return await self._ask(place, request)
        return await self._ask(last, request)

    async def _ask(self, place: Place, request: bytes) -> bytes:
        with contextlib.ExitStack() as stack:
            try:
                sock = stack.enter_context(self._ports.connect(place))
                answer = await self._exchange(sock, request)
            except BaseException:
                self._places.sort(key=lambda other: other == place)
                raise
            if not self._coap and coap.acknowledges(answer, request):
                self._coap = coap.SharedPort(sock.dup())
                self._coap.claim(request)
            return answer

    @staticmethod
    async def _exchange(sock: socket.socket, request: bytes) -> bytes:
        sock.send(request)
        return await asyncio.get_running_loop().sock_recv(sock, DATAGRAM_MAX)

    async def _look_up_again(self) -> None:
        """A service in a container comes back under another address."""
        if time.monotonic() < self._looked_up_at + _LOOK_UP_GAP_S:
            return
        self._looked_up_at = time.monotonic()
        with contextlib.suppress(SphinxnetError):
            found = await asyncio.to_thread(Address.of, self._service.host, self._service.port)
            if set(found.places) != set(self._places):
                self._places = list(found.places)
                self.close()
