"""aiocoap's endpoints, put together from its layers.

They get sockets and addresses ready-made. By itself, aiocoap would share a port with another
process, and refuse 127.0.0.1 or ::1 on a machine that has no other address of that version.
"""

import asyncio
import contextlib
import logging
import socket
from collections.abc import Callable
from typing import Any

from aiocoap import Context, Message
from aiocoap.messagemanager import MessageManager
from aiocoap.tokenmanager import TokenManager
from aiocoap.transports.udp6 import MessageInterfaceUDP6, UDP6EndpointAddress
from aiocoap.util import socknumbers
from aiocoap.util.asyncio.recvmsg import create_recvmsg_datagram_endpoint

from ...address import Place

_LOGGER = "sphinxnet-coap"
logging.getLogger(_LOGGER).setLevel(logging.CRITICAL)  # it would log single requests


Admit = Callable[[Message], bool]


class _Messages(MessageManager):  # type: ignore[misc]
    def __init__(self, tokens: TokenManager, admit: Admit) -> None:
        super().__init__(tokens)
        self._admit = admit

    def dispatch_message(self, message: Message) -> None:
        if self._admit(message):
            super().dispatch_message(message)


class _Datagrams(MessageInterfaceUDP6):  # type: ignore[misc]
    def datagram_msg_received(self, *datagram: Any) -> None:
        """An option that is not UTF-8, or a response just as its request ends, is only dropped."""
        with contextlib.suppress(UnicodeDecodeError, asyncio.InvalidStateError):
            super().datagram_msg_received(*datagram)


async def exchange(place: Place, request: Message) -> Message:
    """From a port of its own. Giving up also ends the request's repeats."""
    context, datagrams = await _open(None, None, lambda _: True)
    try:
        request.remote = UDP6EndpointAddress(_as_ipv6(place), datagrams)
        return await context.request(request).response
    finally:
        await asyncio.shield(context.shutdown())


async def server(site: object, place: Place, admit: Admit) -> Context:
    """`admit` sees each message first, and may tune it or have it dropped."""
    context, _ = await _open(site, place, admit)
    return context


def _as_ipv6(place: Place) -> tuple[Any, ...]:
    host, port, *scope = place.sockaddr
    return place.sockaddr if scope else (f"::ffff:{host}", port, 0, 0)


async def _open(site: object, place: Place | None, admit: Admit) -> tuple[Context, _Datagrams]:
    loop = asyncio.get_running_loop()
    context = Context(loop=loop, serversite=site, loggername=_LOGGER)
    with contextlib.ExitStack() as undo:
        sock = undo.enter_context(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM))
        only_ipv6 = bool(place and place.family == socket.AF_INET6)
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, only_ipv6)
        sock.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_RECVPKTINFO, True)
        # with these, a closed port fails a request at once
        sock.setsockopt(socket.IPPROTO_IPV6, socknumbers.IPV6_RECVERR, True)
        sock.setsockopt(socket.IPPROTO_IP, socknumbers.IP_RECVERR, True)
        if place:
            sock.bind(_as_ipv6(place))
        undo.pop_all()
    tokens = TokenManager(context)
    messages = tokens.token_interface = _Messages(tokens, admit)
    datagrams = messages.message_interface = _Datagrams(messages, context.log, loop)
    await create_recvmsg_datagram_endpoint(loop, lambda: datagrams, sock)
    context.request_interfaces.append(tokens)
    return context, datagrams
