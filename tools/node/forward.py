"""`--forward`: a server hands each message to a UDP service."""

import asyncio
import contextlib

from . import coap
from .address import DATAGRAM_MAX, Address
from .tally import Tally


class Forwarder:
    """Each request has a source port of its own, so no answer can reach another sender."""

    def __init__(self, service: Address, tally: Tally) -> None:
        self._service = service
        self._tally = tally
        self._coap: coap.SharedPort | None = None

    def close(self) -> None:
        if self._coap:
            self._coap.close()

    async def ask(self, request: bytes, within_ms: int) -> bytes | None:
        try:
            async with asyncio.timeout(within_ms / 1000):
                if self._coap and self._coap.claim(request):
                    return await self._coap.ask(request)
                return await self._ask_from_new_port(request)
        except TimeoutError:
            self._tally.warn(
                "forward_slow", f"{self._service} did not answer within answer_ms, {within_ms} ms"
            )
        except OSError as error:
            self._tally.warn("forward_failed", f"cannot reach {self._service}: {error.strerror}")
        return None

    async def _ask_from_new_port(self, request: bytes) -> bytes:
        with contextlib.ExitStack() as stack:
            sock = stack.enter_context(self._service.connect())
            sock.send(request)
            answer = await asyncio.get_running_loop().sock_recv(sock, DATAGRAM_MAX)
            if not self._coap and coap.acknowledges(answer, request):
                stack.pop_all()
                self._coap = coap.SharedPort(sock)
                self._coap.claim(request)
            return answer
