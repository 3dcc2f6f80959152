"""CoAP (RFC 7252) in the plain form: one source port for it, and warnings.

A service ties the blocks of a transfer, and the repeats of a request, to their source port. CoAP
can share one safely, as an acknowledgement names its request. No datagram is changed.
"""

import asyncio
import contextlib
import socket

from .address import DATAGRAM_MAX
from .tally import Tally

_CONFIRMABLE, _ACKNOWLEDGEMENT, _RESET = 0x4, 0x6, 0x7  # with the version, in the first four bits
_MESSAGE_ID = slice(2, 4)
_EXCHANGE_LIFETIME_S = 247
_LAST_METHOD = 7
_NOT_IDEMPOTENT = (2, 6)  # POST and PATCH
_OBSERVE, _BLOCKS = 6, {23, 27}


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


def is_empty_acknowledgement(answer: bytes, request: bytes) -> bool:
    """The response follows by itself, when the one answer has gone."""
    return acknowledges(answer, request) and answer[:2] == b"\x60\x00"


def warn_of_hazards(tally: Tally, request: bytes, answer: bytes = b"") -> None:
    """Tell the operator of CoAP that goes wrong when its datagrams travel unchanged."""
    options = _options(request)
    if options is None or request[0] >> 5 != 2 or not 1 <= request[1] <= _LAST_METHOD:
        return
    if is_empty_acknowledgement(answer, request):
        hazard = "a separate response is lost"
    elif (options | (_options(answer) or set())) & _BLOCKS:
        hazard = "blocks of two transfers can be mixed up"
    elif request[1] in _NOT_IDEMPOTENT:
        hazard = "a request that is repeated is carried out again"
    elif _OBSERVE in options:
        hazard = "notifications are lost"
    else:
        return
    tally.warn("plain_coap", f"CoAP in the plain form: {hazard}. Use coap:// at both ends")


def _options(data: bytes) -> set[int] | None:
    """Their numbers; None unless it is well-formed CoAP."""
    if len(data) < 4 or data[0] >> 6 != 1 or data[0] & 15 > 8:
        return None
    numbers, number, at = set(), 0, 4 + (data[0] & 15)
    while at < len(data) and data[at] != 0xFF:
        fields, at = [data[at] >> 4, data[at] & 15], at + 1
        if 15 in fields:
            return None
        for n, field in enumerate(fields):
            size, base = {13: (1, 13), 14: (2, 269)}.get(field, (0, field))
            fields[n], at = base + int.from_bytes(data[at : at + size]), at + size
        number, at = number + fields[0], at + fields[1]
        numbers.add(number)
    return numbers if at <= len(data) else None
