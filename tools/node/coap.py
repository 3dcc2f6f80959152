"""One source port for all of a CoAP service's confirmable requests (RFC 7252).

A service ties the blocks of a transfer, and the repeats of a request, to their source port. CoAP
can share one safely, as an acknowledgement names its request. No datagram is changed.
"""

import asyncio
import contextlib
import socket

from .address import DATAGRAM_MAX

_CONFIRMABLE, _ACKNOWLEDGEMENT, _RESET = 0x4, 0x6, 0x7  # with the version, in the first four bits
_MESSAGE_ID = slice(2, 4)
_EXCHANGE_LIFETIME_S = 247


def _is_request(data: bytes) -> bool:
    return len(data) >= 4 and data[0] >> 4 == _CONFIRMABLE and 1 <= data[1] <= 31


def acknowledges(answer: bytes, request: bytes) -> bool:
    return (
        _is_request(request)
        and answer[_MESSAGE_ID] == request[_MESSAGE_ID]
        and answer[0] >> 4 in (_ACKNOWLEDGEMENT, _RESET)
    )


class SharedPort:
    def __init__(self, sock: socket.socket) -> None:
        self._loop = asyncio.get_running_loop()
        self._socket = sock
        self._used: dict[bytes, tuple[bytes, float]] = {}
        """By message id: its request, and when the service forgets it."""
        self._waiting: dict[asyncio.Future[bytes], bytes] = {}
        self._loop.add_reader(sock, self._read)

    def close(self) -> None:
        self._loop.remove_reader(self._socket)
        self._socket.close()

    def claim(self, request: bytes) -> bool:
        """Reserve the message id. Under another request's, the service would repeat that answer."""
        if not _is_request(request):
            return False
        now = self._loop.time()
        owner, until = self._used.get(request[_MESSAGE_ID], (request, now))
        if owner != request and now < until:
            return False
        self._used[request[_MESSAGE_ID]] = request, now + _EXCHANGE_LIFETIME_S
        return True

    async def ask(self, request: bytes) -> bytes:
        self._socket.send(request)
        answer: asyncio.Future[bytes] = self._loop.create_future()
        self._waiting[answer] = request
        try:
            return await answer
        finally:
            del self._waiting[answer]

    def _read(self) -> None:
        # after an error, each request runs into its deadline
        with contextlib.suppress(OSError):
            datagram = self._socket.recv(DATAGRAM_MAX)
            for answer, request in self._waiting.items():
                if not answer.done() and acknowledges(datagram, request):
                    answer.set_result(datagram)
